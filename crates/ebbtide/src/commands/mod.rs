//! The commands. Each has a file with its `Args`, whose comment is its help, and their `run`.

mod backup;
mod clean;
mod collect;
mod completions;
mod config;
mod connect;
mod demo;
mod eval;
mod export;
mod import;
mod man;
mod profile;
mod rank;
mod serve;
mod simulate;
mod stats;
mod token;
mod topics;
mod train;

use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    Demo(demo::Args),
    Connect(connect::Args),
    Import(import::Args),
    Train(train::Args),
    Rank(rank::Args),
    Profile(profile::Args),
    Topics(topics::Args),
    Serve(serve::Args),
    Token(token::Args),
    Config(config::Args),
    Stats(stats::Args),
    Eval(eval::Args),
    Collect(collect::Args),
    Clean(clean::Args),
    Export(export::Args),
    Backup(backup::Args),
    Completions(completions::Args),
    Man(man::Args),
    Simulate(simulate::Args),
}

impl Command {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        match self {
            Self::Demo(args) => args.run(global),
            Self::Connect(args) => args.run(global),
            Self::Import(args) => args.run(global),
            Self::Train(args) => args.run(global),
            Self::Rank(args) => args.run(global),
            Self::Profile(args) => args.run(global),
            Self::Topics(args) => args.run(global),
            Self::Serve(args) => args.run(global),
            Self::Token(args) => args.run(global),
            Self::Config(args) => args.run(),
            Self::Stats(args) => args.run(global),
            Self::Eval(args) => args.run(global),
            Self::Collect(args) => args.run(global),
            Self::Clean(args) => args.run(global),
            Self::Export(args) => args.run(global),
            Self::Backup(args) => args.run(global),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(global),
            Self::Simulate(args) => args.run(),
        }
    }
}
