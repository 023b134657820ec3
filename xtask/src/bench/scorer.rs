//! Fitting the scorer, against LightGBM's LambdaMART on the same rows. Each side has one thread.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use ebbtide_engine::Scorer;
use ebbtide_eval::Protocol;
use ebbtide_models::network::{Lists, Outcome};

use super::finalists::{Finalists, measure};
use super::rig::Rig;
use super::table::Table;

pub fn race(rig: &Rig, table: &mut Table) -> Result<()> {
    let [training, held_back] = Finalists::new(&rig.log)?.lists(Protocol::Replay);
    let start = Instant::now();
    let network = Scorer::fit_second(&training, None, 1);
    let seconds = start.elapsed().as_secs_f64();
    let mrr = measure(Protocol::Replay, &network, &held_back);

    let files = [write(&training, &rig.scratch("training"))?, write(&held_back, &rig.scratch("held-back"))?];
    let peer = rig.peer("lambdamart.py", files.into_iter().chain([training.width().to_string().into()]))?;
    let [peer_seconds, peer_mrr] =
        ["seconds", "mrr"].map(|figure| peer[figure].as_f64().context("a figure is missing"));
    let work = format!("Scorer training, MRR {mrr:.3} among finalists");
    table.race(&work, seconds, &format!("LightGBM, MRR {:.3}", peer_mrr?), peer_seconds?);
    Ok(())
}

/// Little-endian floats. Each row is its list's number, 1 if it was chosen, and its features.
fn write(lists: &Lists, path: &Path) -> Result<PathBuf> {
    let mut file = BufWriter::new(File::create(path)?);
    for (number, (mut values, outcomes)) in lists.iter().enumerate() {
        for &outcome in outcomes {
            let heading = [number as f32, f32::from(u8::from(outcome == Outcome::Chosen))];
            let mut row = heading.into_iter().chain(values.by_ref().take(lists.width()));
            row.try_for_each(|value| file.write_all(&value.to_le_bytes()))?;
        }
    }
    file.flush()?;
    Ok(path.into())
}
