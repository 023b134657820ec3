//! Each importer's time for a byte, against the native import's.

mod inputs;

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;

use self::inputs::{INPUTS, write_parquet};
use super::rig::{Rig, run};
use super::table::Table;

const RUNS: usize = 5;

pub fn compare(rig: &Rig, table: &mut Table) -> Result<()> {
    // Written out again, since the log may be packed.
    let (plain, mut lines) = (rig.scratch("events.jsonl"), Vec::new());
    for event in crate::log::read(&rig.log)? {
        writeln!(lines, "{}", event.to_json())?;
    }
    fs::write(&plain, lines)?;
    let native = seconds_per_byte(rig, &plain)?;
    table.figure("Import of the log", format_args!("{:.0} MB/s", 1e-6 / native));
    let mut measure = |name: &str, write: &dyn Fn(&Path) -> Result<()>| {
        let file = rig.scratch(name);
        write(&file)?;
        let seconds = seconds_per_byte(rig, &file)?;
        let figure = format!("{:.0} MB/s, {:.1} times the log's time for a byte", 1e-6 / seconds, seconds / native);
        table.figure(&format!("Import of {name}"), figure);
        anyhow::Ok(fs::remove_file(file)?)
    };
    INPUTS.iter().try_for_each(|input| measure(input.0, &|file| input.write(file)))?;
    measure("posts.parquet", &|file| write_parquet(file, true))?;
    measure("likes.parquet", &|file| write_parquet(file, false))
}

/// The median of several runs, since the disk makes single ones differ by half.
fn seconds_per_byte(rig: &Rig, file: &Path) -> Result<f64> {
    let data = rig.scratch("importers");
    let once = |_| {
        let seconds = run(rig.ebbtide(&data).args(["import", "--timezone", "UTC"]).arg(file))?.seconds;
        fs::remove_dir_all(&data)?;
        Ok(seconds)
    };
    let mut seconds = (0..RUNS).map(once).collect::<Result<Vec<f64>>>()?;
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[RUNS / 2] / file.metadata()?.len() as f64)
}
