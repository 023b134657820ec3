//! Ranking metrics. A tie scores its expected value, and a dropped post scores 0.

use std::ops::RangeInclusive;

use ebbtide_engine::DROPPED;

/// Where one candidate stands in a ranking: the ranks, from 1, that it shares with equal scores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing(Option<RangeInclusive<usize>>);

impl Standing {
    /// The standing of a post that was dropped or never retrieved.
    pub const MISSED: Self = Self(None);

    /// The standing of the candidate at `place` among `scores`.
    pub fn of(scores: &[f32], place: usize) -> Self {
        let own = scores[place];
        let (above, level) = scores.iter().fold((0, 0), |(above, level), &score| {
            (above + usize::from(score > own), level + usize::from(score == own))
        });
        Self((own > DROPPED).then_some(above + 1..=above + level))
    }

    /// One over the rank.
    pub fn reciprocal_rank(&self) -> f64 {
        self.expected(usize::MAX, |rank| 1.0 / rank as f64)
    }

    /// The chance of being among the first `count`.
    pub fn success(&self, count: usize) -> f64 {
        self.expected(count, |_| 1.0)
    }

    fn expected(&self, last_rank: usize, value: impl Fn(usize) -> f64) -> f64 {
        self.0.clone().map_or(0.0, |ranks| {
            let tied = (ranks.end() + 1 - ranks.start()) as f64;
            ranks.take_while(|&rank| rank <= last_rank).fold(0.0, |sum, rank| sum + value(rank)) / tied
        })
    }
}

/// Normalised discounted cumulative gain over the first `count`, given the standing of every relevant post.
pub fn ndcg(relevant: &[Standing], count: usize) -> f64 {
    let gain = |rank: usize| 1.0 / (rank as f64 + 1.0).log2();
    let ideal: f64 = (1..=relevant.len().min(count)).map(gain).sum();
    relevant.iter().map(|standing| standing.expected(count, gain)).sum::<f64>() / ideal
}

/// The share of the relevant posts that are among the first `count`.
pub fn recall(relevant: &[Standing], count: usize) -> f64 {
    relevant.iter().map(|standing| standing.success(count)).sum::<f64>() / relevant.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn close(found: f64, expected: f64) -> bool {
        (found - expected).abs() < 1e-6
    }

    #[test]
    fn a_tie_scores_its_expected_value() {
        let standing = Standing::of(&[9.0, 8.0, 7.0, 5.0, 5.0, 5.0, 5.0, 1.0], 4);
        assert!(close(standing.reciprocal_rank(), 0.189881));
        assert_eq!((standing.success(5), standing.success(10)), (0.5, 1.0));
    }

    #[test]
    fn a_dropped_post_scores_nothing() {
        let standing = Standing::of(&[DROPPED], 0);
        assert_eq!((standing.reciprocal_rank(), standing.success(10)), (0.0, 0.0));
    }

    #[test]
    fn gain_is_discounted_by_rank_and_cut_off() {
        let scores = [4.0, 3.0, 2.0, 1.0];
        let relevant = [Standing::of(&scores, 1), Standing::of(&scores, 3)];
        assert!(close(ndcg(&relevant, 3), 0.630930 / 1.630930));
        assert_eq!(recall(&relevant, 3), 0.5);
    }
}
