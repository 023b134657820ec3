//! Intervals and tests. The unit of sampling is the reader, because one reader's cases are far from independent.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, Normal};

/// A corrected p-value below this is significant, and intervals hold the rest: 95%.
pub const LEVEL: f64 = 0.05;
const RESAMPLES: usize = 10_000;
/// Up to this many pairs the signed-rank distribution is counted out; beyond, it is near enough to normal.
const EXACT_PAIRS: usize = 50;

/// The percentile bootstrap interval of a mean. Each of `readers` is a sum of values and how many there were.
///
/// One reader says nothing of how readers differ, so with fewer than two both ends are NaN.
pub fn bootstrap(readers: &[(f64, f64)], seed: u64) -> [f64; 2] {
    if readers.len() < 2 {
        return [f64::NAN; 2];
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let resample = |_| {
        let drawn = readers.iter().map(|_| readers[rng.random_range(0..readers.len())]);
        let (sum, count) = drawn.fold((0.0, 0.0), |total, reader| (total.0 + reader.0, total.1 + reader.1));
        sum / count
    };
    let mut means: Vec<f64> = (0..RESAMPLES).map(resample).collect();
    means.sort_by(f64::total_cmp);
    let tail = (RESAMPLES as f64 * LEVEL / 2.0) as usize;
    [means[tail], means[RESAMPLES - 1 - tail]]
}

/// The outcome of Wilcoxon's signed-rank test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SignedRank {
    /// The two-sided p-value.
    pub p: f64,
    /// Whether the positive differences hold more than half of the ranks.
    pub leans_positive: bool,
}

/// Wilcoxon's signed-rank test on paired differences. Zeros are left out, and ties share their mean rank.
pub fn wilcoxon(differences: &[f64]) -> SignedRank {
    let mut differences: Vec<f64> = differences.iter().copied().filter(|&difference| difference != 0.0).collect();
    differences.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    // Ranks are doubled, so that the mean rank of a tie is a whole number.
    let mut ranks = Vec::new();
    for tie in differences.chunk_by(|a, b| a.abs() == b.abs()) {
        ranks.resize(ranks.len() + tie.len(), 2 * ranks.len() + tie.len() + 1);
    }
    let positive: usize = ranks.iter().zip(&differences).filter(|pair| *pair.1 > 0.0).map(|pair| pair.0).sum();
    let negative = ranks.iter().sum::<usize>() - positive;
    let smaller = positive.min(negative);
    let tail = if ranks.len() <= EXACT_PAIRS { exact_tail(&ranks, smaller) } else { normal_tail(&ranks, smaller) };
    SignedRank { p: (2.0 * tail).min(1.0), leans_positive: positive > negative }
}

/// The chance that a random subset of `ranks` adds up to `sum` or less.
fn exact_tail(ranks: &[usize], sum: usize) -> f64 {
    let mut subsets = vec![0.0; sum + 1];
    subsets[0] = 1.0;
    for &rank in ranks {
        for total in (rank..=sum).rev() {
            subsets[total] += subsets[total - rank];
        }
    }
    subsets.iter().sum::<f64>() / 2f64.powi(ranks.len() as i32)
}

fn normal_tail(ranks: &[usize], sum: usize) -> f64 {
    let mean = ranks.iter().sum::<usize>() as f64 / 2.0;
    let variance = ranks.iter().map(|&rank| (rank as f64).powi(2)).sum::<f64>() / 4.0;
    Normal::standard().cdf((sum as f64 - mean) / variance.sqrt())
}

/// Holm's correction of a family of p-values, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut corrected, mut largest) = (vec![0.0; p_values.len()], 0.0f64);
    for (place, test) in order.into_iter().enumerate() {
        largest = largest.max(p_values[test] * (p_values.len() - place) as f64);
        corrected[test] = largest.min(1.0);
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signed_rank_test_agrees_with_scipy() {
        let darwin = [6.0, 8.0, 14.0, 16.0, 23.0, 24.0, 28.0, 29.0, 41.0, -48.0, 49.0, 56.0, 60.0, -67.0, 75.0];
        assert_eq!(wilcoxon(&darwin), SignedRank { p: 0.041259765625, leans_positive: true });
        let with_ties: Vec<f64> = (0..100).map(|i| f64::from(i % 10 - 5)).collect();
        let test = wilcoxon(&with_ties);
        assert!((test.p - 0.0836742).abs() < 1e-6 && !test.leans_positive, "{test:?}");
        assert_eq!(wilcoxon(&[0.0, 0.0]).p, 1.0);
    }

    #[test]
    fn holm_never_lets_a_larger_p_value_overtake_a_smaller() {
        assert_eq!(holm(&[0.04, 0.01, 0.03, 0.6]), [0.09, 0.04, 0.09, 0.6]);
    }

    #[test]
    fn the_bootstrap_interval_is_near_the_normal_one() {
        let coin: Vec<_> = (0..100).map(|i| (f64::from(i % 2 * 3), 3.0)).collect();
        let [low, high] = bootstrap(&coin, 1);
        assert!((low - 0.402).abs() < 0.015 && (high - 0.598).abs() < 0.015, "{low} to {high}");
        assert!(bootstrap(&coin[..1], 1)[0].is_nan());
    }
}
