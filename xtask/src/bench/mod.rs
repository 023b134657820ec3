//! Times Ebbtide beside its peers, in one run on one machine.

mod ablation;
mod commands;
mod evaluations;
mod finalists;
mod import;
mod importers;
mod jetstream;
mod load;
mod memory;
mod requests;
mod rig;
mod routes;
mod scale;
mod scorer;
mod server;
mod table;
mod topics;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use rig::Rig;
use table::Table;

/// Where the Congress log is divided into training and testing.
const CUT: &str = "2020-07-01";

type Benchmark = fn(&Rig, &mut Table) -> Result<()>;

/// What runs when nothing is named.
const USUAL: &[(&str, Benchmark)] = &[
    ("import", import::race),
    ("requests", requests::measure),
    ("evaluations", evaluations::measure),
    ("scorer", scorer::race),
    ("topics", topics::race),
    ("jetstream", jetstream::measure),
    ("importers", importers::compare),
];
/// What takes too long or too much memory for that.
const ON_REQUEST: &[(&str, Benchmark)] = &[
    ("ablation", ablation::by_group),
    ("commands", commands::measure),
    ("scale", scale::whole),
    ("scale-tenth", scale::tenth),
];

/// Time Ebbtide and its peers side by side. The peers are installed from PyPI into target/bench
#[derive(clap::Args)]
pub struct Args {
    /// An event log in time order, packed or not
    log: PathBuf,
    /// Run only these
    #[arg(value_parser = PossibleValuesParser::new(USUAL.iter().chain(ON_REQUEST).map(|(name, _)| *name)))]
    only: Vec<String>,
    /// The program to time [default: a fresh release build]
    #[arg(long, env = "EBBTIDE_BIN")]
    program: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let rig = Rig::new(self.log, self.program)?;
        let named = USUAL.iter().chain(ON_REQUEST).filter(|(name, _)| self.only.iter().any(|only| only == name));
        let chosen: Vec<_> = if self.only.is_empty() { USUAL.iter().collect() } else { named.collect() };
        let mut table = Table::start();
        chosen.into_iter().try_for_each(|(_, benchmark)| benchmark(&rig, &mut table))
    }
}
