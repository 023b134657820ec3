//! What each group of features adds to the second stage. `eval --without` answers for one group, through both stages.

use anyhow::Result;
use ebbtide_engine::{Group, Scorer};
use ebbtide_eval::Protocol;
use rayon::prelude::*;

use super::finalists::{Finalists, measure};
use super::rig::Rig;
use super::table::Table;

/// Figures are means over this many networks, because a seed alone moves them by about 0.002.
const SEEDS: u64 = 2;

pub fn by_group(rig: &Rig, table: &mut Table) -> Result<()> {
    let finalists = Finalists::new(&rig.log)?;
    for protocol in [Protocol::Replay, Protocol::CatchUp] {
        let [training, held_back] = finalists.lists(protocol);
        let without = |group: Option<Group>| {
            let mut lists = training.clone();
            lists.blank(group.into_iter().flat_map(Group::columns));
            let figure = |seed| measure(protocol, &Scorer::fit_second(&lists, None, seed), &held_back);
            (1..=SEEDS).into_par_iter().map(figure).sum::<f64>() / SEEDS as f64
        };
        let (whole, work) = (without(None), format!("{} {}", protocol.name(), protocol.metrics()[0].title));
        table.figure(&format!("{work} among finalists"), format!("{whole:.3}"));
        for (group, name) in Group::ALL {
            table.figure(&format!("{work} without {name}"), format!("{:+.3}", without(Some(group)) - whole));
        }
    }
    Ok(())
}
