//! The default ranker: a cheap network picks finalists, a larger one orders them, and the reader's controls steer.

use bytemuck::cast_slice;

use super::{Ranker, best_first};
use crate::features::Row;
use crate::model::Scorer;
use crate::query::Question;
use crate::reasons;
use crate::scene::Scene;
use crate::steering::Steering;

/// How many candidates are scored in full. Without recency to go on, the first stage is less sure in a catch-up.
const FINALISTS: usize = 72;
const CATCH_UP_FINALISTS: usize = 200;

/// The ranker called `default`. It uses the engine's model, and the built-in scorers until there is a better one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Learned;

impl Learned {
    pub(crate) fn score_with(scorer: &Scorer, scene: &Scene<'_>) -> Vec<f32> {
        if scene.candidates().is_empty() {
            return Vec::new();
        }
        let signals = scene.signals();
        let nudges = Steering::new(scene).nudges(scene);
        let mut scores = scorer.first.score(cast_slice(&signals.glances));
        scores.iter_mut().zip(&nudges).for_each(|(score, nudge)| *score += nudge);

        let finalists = finalists(&scores, scene.question);
        let mut rows = Vec::with_capacity(finalists.len() * Row::width(scene.question));
        finalists.iter().for_each(|&place| rows.extend_from_slice(signals.row(scene, place).values(scene.question)));
        let mut full = scorer.score_in_full(&rows);
        full.iter_mut().zip(&finalists).for_each(|(score, &place)| *score += nudges[place]);

        // The others keep their order, below every finalist.
        let last = *finalists.last().expect("there are candidates");
        let shift = full.iter().copied().fold(f32::MAX, f32::min) - scores[last] - 1.0;
        scores.iter_mut().for_each(|score| *score += shift);
        finalists.into_iter().zip(full).for_each(|(place, score)| scores[place] = score);
        scores
    }
}

impl Ranker for Learned {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        Self::score_with(scene.view.model.scorer(scene.question), scene)
    }

    fn explain(&self, scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
        reasons::explain(scene, shown)
    }
}

/// The places of the best scores, best first.
pub(crate) fn finalists(scores: &[f32], question: Question) -> Vec<usize> {
    let count = if question == Question::CatchUp { CATCH_UP_FINALISTS } else { FINALISTS };
    best_first(scores.iter().copied(), count)
}
