//! What each protocol makes of the default ranker, and what it costs, training included.

use anyhow::{Context, Result};
use ebbtide_eval::Protocol;
use serde_json::Value;

use super::CUT;
use super::rig::{Rig, run};
use super::table::Table;

pub fn measure(rig: &Rig, table: &mut Table) -> Result<()> {
    let data = rig.scratch("evaluations");
    run(rig.ebbtide(&data).arg("import").arg(&rig.log))?;
    for protocol in [Protocol::Replay, Protocol::CatchUp, Protocol::Discover] {
        let (name, metric) = (protocol.name(), protocol.metrics()[0]);
        let finished = run(rig.ebbtide(&data).args(["eval", name, "--cut", CUT, "--ranker", "default", "--json"]))?;
        let result: Value = serde_json::from_str(&finished.output)?;
        let figure = result["rankers"]["default"][metric.key].as_f64().context("no figure")?;
        table.figure(&format!("`eval {name}`, {} {figure:.3}", metric.title), finished);
    }
    Ok(())
}
