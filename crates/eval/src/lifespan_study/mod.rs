//! The study of Casimiro (2015) on any log, and attention curves in place of its drop rule.

mod cleaned;
mod curves;
mod grid;
mod hypotheses;
mod pilot;
mod report;

use ebbtide_engine::Engine;
use serde::Serialize;

pub use cleaned::{Funnel, clean_events, cleaned_engine, cleaned_topics};
pub use pilot::Pilot;

use crate::{NoCases, Summary, Trial};
use curves::Curves;
use hypotheses::Hypothesis;

/// Every figure of the study.
#[derive(Serialize)]
pub struct Study {
    /// A ranker for each system and variant, named as in `lda+topic-lifespan@0.1`.
    #[serde(flatten)]
    grid: Summary,
    hypotheses: Vec<Hypothesis>,
    pilot: Pilot,
    curves: Curves,
}

impl Study {
    /// How often [`run`](Self::run) goes through the trial's moments.
    pub const PASSES: usize = 2;

    /// Runs the grid and the curves on a replay trial. The engine's model must have been fitted before the cut.
    ///
    /// The pilot is run apart because it reads hashtags, which cleaning removes.
    pub fn run(
        engine: &Engine,
        trial: &Trial,
        pilot: Pilot,
        seed: u64,
        case_done: &(dyn Fn() + Sync),
    ) -> Result<Self, NoCases> {
        let grid = Summary::new(&grid::evaluate(engine, trial, seed, case_done)?, engine.history(), seed);
        let curves = Curves::run(engine, trial, seed, case_done)?;
        Ok(Self { hypotheses: hypotheses::test(&grid), grid, pilot, curves })
    }
}
