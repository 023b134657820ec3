mod bluesky;
mod mastodon;
mod prompt;

use crate::global::Global;

/// Connect Ebbtide to a network
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    source: Source,
}

#[derive(clap::Subcommand)]
enum Source {
    Mastodon(mastodon::Args),
    Bluesky(bluesky::Args),
}

impl Args {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        match self.source {
            Source::Mastodon(args) => args.run(global),
            Source::Bluesky(args) => args.run(global),
        }
    }
}
