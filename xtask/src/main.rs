//! The project's chores. Run them with `cargo xtask`.

mod builtin;
mod log;
mod small;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    FitBuiltin(builtin::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::FitBuiltin(args) => args.run(),
    }
}
