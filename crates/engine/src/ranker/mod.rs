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

/// The places of the `count` best scores, best first. Of equal scores, the earlier comes first.
pub(crate) fn best_first(scores: impl Iterator<Item = f32>, count: usize) -> Vec<usize> {
    // Integers sort several times as fast as floats that are looked up. These fall as the scores rise.
    let falling = |bits: u32| if bits >> 31 == 1 { bits } else { !bits & u32::MAX >> 1 };
    let mut keys: Vec<u64> =
        scores.zip(0..).map(|(score, place)| u64::from(falling(score.to_bits())) << 32 | place).collect();
    if keys.len() > count {
        keys.select_nth_unstable(count);
        keys.truncate(count);
    }
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32 as usize).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_best_come_first_whatever_their_signs() {
        let scores = [-0.5, 2.0, -3.0, 0.0, 2.0, f32::MAX, 0.25];
        assert_eq!(super::best_first(scores.into_iter(), usize::MAX), [5, 1, 4, 6, 3, 0, 2]);
        assert_eq!(super::best_first(scores.into_iter(), 2), [5, 1]);
    }
}
