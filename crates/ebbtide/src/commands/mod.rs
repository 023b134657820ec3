//! The commands. Each has a file with its `Args`, whose comment is its help, and their `run`.

mod completions;
mod man;

use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        match self {
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(global),
        }
    }
}
