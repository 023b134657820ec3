//! A durable import of the log, against Python with SQLite.

use std::fs::File;

use anyhow::{Context, Result};

use super::rig::{Rig, run};
use super::table::Table;

pub fn race(rig: &Rig, table: &mut Table) -> Result<()> {
    // Both sides read the same unpacked file.
    let mut plain = rig.log.clone();
    if plain.extension().is_some_and(|extension| extension == "zst") {
        plain = rig.scratch("log.jsonl");
        zstd::stream::copy_decode(File::open(&rig.log)?, File::create(&plain)?)?;
    }
    let ours = run(rig.ebbtide(&rig.scratch("import")).arg("import").arg(&plain))?;
    let peer = rig.peer("sqlite_import.py", [&plain, &rig.scratch("peer.db")])?;
    table.race("Durable import", ours.seconds, "Python with SQLite", peer["seconds"].as_f64().context("no time")?);
    table.figure("The same, with peak memory", ours);
    Ok(())
}
