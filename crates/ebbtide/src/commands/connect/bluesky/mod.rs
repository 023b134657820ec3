mod listing;
mod preview;
mod setup;

use anyhow::{Context, Result};
use ebbtide_connectors::bluesky::Settings;
use ebbtide_connectors::bluesky::publish::{Feed, published};
use ebbtide_store::Store;

use crate::global::Global;
use crate::terminal;

/// Run two Bluesky feeds: now and catch-up
///
/// Run `setup`, start `ebbtide serve` behind an HTTPS proxy, and then `publish`.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    step: Step,
}

#[derive(clap::Subcommand)]
enum Step {
    Setup(Box<setup::Args>),
    Publish(listing::Publish),
    Unpublish(listing::Unpublish),
    Preview(preview::Args),
    /// Stop serving feeds and following the network. What is stored stays
    Remove,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FeedName {
    /// What should I read now?
    Now,
    /// What did I miss?
    CatchUp,
}

impl From<FeedName> for Feed {
    fn from(name: FeedName) -> Self {
        match name {
            FeedName::Now => Self::Now,
            FeedName::CatchUp => Self::CatchUp,
        }
    }
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        match self.step {
            Step::Setup(args) => args.run(global),
            Step::Publish(args) => tokio::runtime::Runtime::new()?.block_on(args.run(global)),
            Step::Unpublish(args) => tokio::runtime::Runtime::new()?.block_on(args.run(global)),
            Step::Preview(args) => args.run(global),
            Step::Remove => remove(global),
        }
    }
}

fn remove(global: &Global) -> Result<()> {
    let (store, _) = open(global)?;
    for uri in published(&store)? {
        terminal::note(format_args!("warning: {uri} is still published, and its readers will get errors"));
    }
    Settings::remove(&store)?;
    terminal::note("The feeds are off from the next start of `ebbtide serve`.");
    Ok(())
}

/// The store and its feed's settings, for a command that needs a feed.
fn open(global: &Global) -> Result<(Store, Settings)> {
    let folder = global.data_folder()?;
    let missing = || format!("{} has no feed; run `ebbtide connect bluesky setup HOSTNAME` first", folder.display());
    let store = Store::exists(&folder).then(|| global.writable_store()).with_context(missing)??;
    let settings = Settings::load(&store)?.with_context(missing)?;
    Ok((store, settings))
}
