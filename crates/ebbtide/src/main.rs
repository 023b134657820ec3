//! The `ebbtide` command: flags and glue around the libraries, one file a command.
//!
//! Results go to standard output. Progress, messages and logs go to standard error.

mod browser;
mod commands;
mod global;
mod logging;
mod reader;
mod recipe;
mod settings;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::global::Global;
use crate::logging::Logging;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A self-hosted timeline ranker for microblogs: what should I read now, and what did I miss?
#[derive(Parser)]
#[command(name = "ebbtide", version, after_help = "New here? `ebbtide demo` needs no network and no account.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
    #[command(flatten)]
    logging: Logging,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    cli.logging.start();
    match cli.command.run(&cli.global) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Whether whoever read our output has had enough, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
