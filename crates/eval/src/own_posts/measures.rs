//! Precision, recall, F1 and average precision of the top of a list.

/// The list lengths that the paper reports.
pub const LENGTHS: [usize; 4] = [5, 10, 15, 20];
/// The length of its headline figures.
pub const HEADLINE: usize = 15;

/// The top of one user's ranked pool.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranked {
    /// Each post's score, and whether it is the user's own.
    top: Vec<(f32, bool)>,
    own: usize,
    /// How many of the user's own posts scored exactly zero.
    unmatched: usize,
}

/// How good a list is. Each measure is from 0 to 1, but for the length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measures {
    /// The share of the list that is the user's own.
    pub precision: f64,
    /// The share of the user's own posts that is in the list.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// The mean precision at each of the user's own posts in the list.
    pub average_precision: f64,
    /// How many posts the list has.
    pub length: f64,
    /// The share of the user's own posts in which the method found nothing at all.
    pub unmatched: f64,
}

impl Ranked {
    /// Sorts `scored` posts, keeping the order of ties.
    pub(super) fn new(mut scored: Vec<(f32, bool)>) -> Self {
        let own = scored.iter().filter(|&&(_, own)| own).count();
        let unmatched = scored.iter().filter(|&&(score, own)| own && score == 0.0).count();
        // Adding zero turns a negative zero into the positive one that it should tie with.
        scored.sort_by(|a, b| (b.0 + 0.0).total_cmp(&(a.0 + 0.0)));
        Self { top: scored[..scored.len().min(LENGTHS[3])].to_vec(), own, unmatched }
    }

    /// Measures the first `length` posts, or `None` if the user has no test post.
    ///
    /// With a `threshold`, lower scores are left out and precision is over the posts that remain.
    pub fn at(&self, length: usize, threshold: Option<f32>) -> Option<Measures> {
        let passes = |(score, _): &&(f32, bool)| threshold.is_none_or(|least| *score >= least);
        let list: Vec<bool> = self.top.iter().take(length).filter(passes).map(|&(_, own)| own).collect();
        let hit_ranks = (1..).zip(&list).filter(|(_, own)| **own).map(|(rank, _)| f64::from(rank));
        let precisions: Vec<f64> = (1..).zip(hit_ranks).map(|(hits, rank)| f64::from(hits) / rank).collect();
        let hits = precisions.len() as f64;
        let precision = ratio(hits, if threshold.is_some() { list.len() } else { length } as f64);
        let recall = ratio(hits, self.own as f64);
        (self.own > 0).then(|| Measures {
            precision,
            recall,
            f1: ratio(2.0 * precision * recall, precision + recall),
            average_precision: ratio(precisions.iter().sum(), hits),
            length: list.len() as f64,
            unmatched: self.unmatched as f64 / self.own as f64,
        })
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Measures {
    /// The mean over users' lists of [`Ranked::at`].
    pub fn of<'a>(lists: impl IntoIterator<Item = &'a Ranked>, length: usize, threshold: Option<f32>) -> Self {
        let all: Vec<Self> = lists.into_iter().filter_map(|list| list.at(length, threshold)).collect();
        let mean = |measure: fn(&Self) -> f64| ratio(all.iter().map(measure).sum(), all.len() as f64);
        Self {
            precision: mean(|one| one.precision),
            recall: mean(|one| one.recall),
            f1: mean(|one| one.f1),
            average_precision: mean(|one| one.average_precision),
            length: mean(|one| one.length),
            unmatched: mean(|one| one.unmatched),
        }
    }

    /// Precision, recall, F1 and average precision, in that order.
    pub fn published(&self) -> [f64; 4] {
        [self.precision, self.recall, self.f1, self.average_precision]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> Ranked {
        let own = [true, false, true, false, false, true, true];
        Ranked::new([0.9, 0.8, 0.45, 0.3, 0.2, 0.1, 0.0].into_iter().zip(own).rev().collect())
    }

    #[test]
    fn measures_match_the_worked_example() {
        let measured = example().at(5, None).unwrap().published();
        assert!(measured.iter().zip([0.4, 0.5, 0.444444, 0.833333]).all(|(a, b)| (a - b).abs() < 1e-6), "{measured:?}");
    }

    #[test]
    fn a_threshold_shortens_the_list_and_equality_passes() {
        let Measures { precision, length, unmatched, .. } = example().at(5, Some(0.45)).unwrap();
        assert_eq!((precision, length, unmatched), (2.0 / 3.0, 3.0, 0.25));
        assert_eq!(example().at(5, Some(1.0)).unwrap().published(), [0.0; 4]);
    }
}
