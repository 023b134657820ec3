//! Attention curves in place of the drop rule: a score fades with a post's age and is never cut off.

use std::sync::Arc;

use ebbtide_engine::{Candidate, Ranker, Scene};
use ebbtide_events::Time;
use ebbtide_models::attention::Attention;

/// Keeps a post that shares nothing with the profile in order of freshness.
const LEAST_SIMILARITY: f32 = 0.01;
/// The power to which a similarity is raised to act as odds of engaging. It did best on the development period.
const SIMILARITY_POWER: f32 = 0.5;

/// From when a curve runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// From when the post was written.
    Written,
    /// From its latest delivery.
    LatestDelivery,
    /// Each delivery is a new chance to be read, so each starts a curve and their rates add up.
    EveryDelivery,
}

/// Multiplies a similarity by the rate at which the reader engages with such posts at their age. Scores are logs.
pub struct Fading {
    inner: Arc<dyn Ranker>,
    /// `None` where the model's own are the ones wanted.
    attention: Option<Attention>,
    clock: Clock,
}

impl Fading {
    /// Fades the scores of `inner`, which lie between 0 and 1, by the model's curves from every delivery.
    pub fn new(inner: Arc<dyn Ranker>) -> Self {
        Self { inner, attention: None, clock: Clock::EveryDelivery }
    }

    /// The same with other curves or another clock, to see what each is worth.
    pub fn with_curves(inner: Arc<dyn Ranker>, attention: Attention, clock: Clock) -> Self {
        Self { inner, attention: Some(attention), clock }
    }
}

impl Ranker for Fading {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        let attention = self.attention.as_ref().unwrap_or(&scene.view.model.attention);
        let curves = scene.reader_facts().map_or_else(|| attention.everyone(), |reader| attention.reader(reader.key));
        let fade = |(candidate, similarity): (&Candidate, f32)| {
            let curve = curves.curve(scene.annotation(candidate.post).topics());
            let since = |start: Time| curve.log_rate((scene.at - start).hours() as f32);
            let log_rate = match (self.clock, candidate.deliveries) {
                (Clock::Written, _) => since(scene.post(candidate.post).written),
                (Clock::LatestDelivery, _) | (Clock::EveryDelivery, ..=1) => since(candidate.delivered),
                // A candidate keeps the times of its first and latest deliveries; those between count as the first.
                (Clock::EveryDelivery, count) => {
                    let (latest, first) = (since(candidate.delivered), since(candidate.first_delivered));
                    latest + ((count - 1) as f32 * (first - latest).exp()).ln_1p()
                }
            };
            SIMILARITY_POWER * (similarity + LEAST_SIMILARITY).ln() + log_rate
        };
        scene.candidates().iter().zip(self.inner.score(scene)).map(fade).collect()
    }

    fn explain(&self, scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
        self.inner.explain(scene, shown)
    }
}
