//! The project's chores. Run them with `cargo xtask`.

mod bench;
mod builtin;
mod log;
mod small;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(bench::Args),
    FitBuiltin(builtin::Args),
    SmallCases(small::measure::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => args.run(),
        Task::FitBuiltin(args) => args.run(),
        Task::SmallCases(args) => args.run(),
    }
}
