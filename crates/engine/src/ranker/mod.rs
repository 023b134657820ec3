//! The one interface that every ranker has.

mod learned;
mod rule;

pub use learned::Learned;
pub(crate) use learned::finalists;
pub use rule::Rule;

use crate::scene::Scene;

/// The score of a candidate that a ranker leaves out.
pub const DROPPED: f32 = f32::NEG_INFINITY;

/// Scores candidates. Implement it to try your own.
pub trait Ranker: Send + Sync {
    /// One score for each of the scene's candidates: finite and higher for better, or [`DROPPED`].
    fn score(&self, scene: &Scene<'_>) -> Vec<f32>;

    /// For each of the `shown` candidates, what raised its score, in plain words and strongest first.
    fn explain(&self, _scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
        vec![Vec::new(); shown.len()]
    }

    /// Whether a page shuffles equal scores. Otherwise the latest delivery goes first.
    fn shuffles_ties(&self) -> bool {
        false
    }
}
