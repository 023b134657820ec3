//! Attention curves in place of the drop rule: a score fades with a post's age and is never cut off.

use std::sync::Arc;

use ebbtide_engine::{Candidate, Ranker, Scene};
use ebbtide_models::attention::Attention;

/// Keeps a post that shares nothing with the profile in order of freshness.
const LEAST_SIMILARITY: f32 = 0.01;
/// The power to which a similarity is raised to act as odds of engaging.
const SIMILARITY_POWER: f32 = 1.0;

/// Multiplies a similarity by the rate at which the reader engages with such posts at their age. Scores are logs.
pub struct Fading {
    inner: Arc<dyn Ranker>,
}

impl Fading {
    /// Fades the scores of `inner`, which lie between 0 and 1, by the model's curves.
    pub fn new(inner: Arc<dyn Ranker>) -> Self {
        Self { inner }
    }

    /// The `similarities` of a scene's candidates, faded by any curves.
    pub fn fade(scene: &Scene<'_>, similarities: &[f32], attention: &Attention) -> Vec<f32> {
        let curves = scene.reader_facts().map_or_else(|| attention.everyone(), |reader| attention.reader(reader.key));
        let fade = |(&Candidate { post, .. }, similarity): (&Candidate, &f32)| {
            let log_rate = curves.curve(&scene.annotation(post).topics).log_rate(scene.age_hours(post));
            SIMILARITY_POWER * (similarity + LEAST_SIMILARITY).ln() + log_rate
        };
        scene.candidates().iter().zip(similarities).map(fade).collect()
    }
}

impl Ranker for Fading {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        Self::fade(scene, &self.inner.score(scene), &scene.view.model.attention)
    }

    fn explain(&self, scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
        self.inner.explain(scene, shown)
    }
}
