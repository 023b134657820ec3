//! Fitting the scorer, against LightGBM's LambdaMART on the same rows. Each side has one thread.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use ebbtide_engine::cases::{first_engagements, replay};
use ebbtide_engine::{Engine, Examples, History, Question, Scorer, TrainSettings};
use ebbtide_eval::default_cut;
use ebbtide_eval::metrics::Standing;
use ebbtide_events::Time;
use ebbtide_models::network::{Lists, Outcome};

use super::rig::Rig;
use super::table::Table;

pub fn race(rig: &Rig, table: &mut Table) -> Result<()> {
    let (training, held_back) = lists(crate::log::read(&rig.log)?.into_iter().collect())?;
    let start = Instant::now();
    let network = Scorer::fit_second(&training, None, 1);
    let seconds = start.elapsed().as_secs_f64();
    let reciprocal_rank = |(scores, outcomes): (Vec<f32>, &[Outcome])| {
        let chosen = outcomes.iter().position(|&outcome| outcome == Outcome::Chosen);
        chosen.map_or(0.0, |place| Standing::of(&scores, place).reciprocal_rank())
    };
    let mrr = network.score_lists(&held_back).map(reciprocal_rank).sum::<f64>() / held_back.len() as f64;

    let files = [write(&training, &rig.scratch("training"))?, write(&held_back, &rig.scratch("held-back"))?];
    let peer = rig.peer("lambdamart.py", files.into_iter().chain([training.width().to_string().into()]))?;
    let [peer_seconds, peer_mrr] =
        ["seconds", "mrr"].map(|figure| peer[figure].as_f64().context("a figure is missing"));
    let work = format!("Scorer training, MRR {mrr:.3} among finalists");
    table.race(&work, seconds, &format!("LightGBM, MRR {:.3}", peer_mrr?), peer_seconds?);
    Ok(())
}

/// The second stage's lists from before the default cut, and all finalists after it.
fn lists(history: History) -> Result<(Lists, Lists)> {
    let cut = default_cut(&history, Time::MAX).context("the log has no engagements")?;
    let mut engine = Engine::new(history, Arc::default());
    engine.train(&TrainSettings { until: cut, questions: vec![], ..TrainSettings::default() }, &|_| {});
    let cases = |span| replay(engine.history(), &first_engagements(engine.history(), span));
    let (examples, first) =
        (Examples { view: engine.view(), without: &[], seed: 1 }, &engine.model().scorer(Question::Now).first);
    Ok((examples.second_stage(&cases(Time::MIN..cut), first), examples.all_finalists(&cases(cut..Time::MAX), first)))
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
