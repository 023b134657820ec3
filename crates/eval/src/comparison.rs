//! Whether one ranker beats another on the protocol's headline metric.

use ebbtide_report::Cell;
use serde::Serialize;

use crate::readers::ReaderTotals;
use crate::significance::{LEVEL, bootstrap, holm, wilcoxon};
use crate::summary::{DECIMALS, Summary};

/// What a difference is a mean over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Averaging {
    /// Cases, as the protocols' own figures are.
    Cases,
    /// Readers, each with their mean over all their engagements, as Casimiro (2015) counts misses.
    Readers,
}

/// A paired comparison, one of a family.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The ranker in question.
    pub ranker: String,
    /// The one it is held against.
    pub against: String,
    /// The first's mean less the second's.
    pub difference: f64,
    /// The 95% interval of the difference, from resampling readers.
    pub interval: [f64; 2],
    /// The two-sided p-value of Wilcoxon's signed-rank test on readers' means.
    pub p: f64,
    /// The same after Holm's correction for the family.
    pub corrected_p: f64,
    /// `better` or `worse` if the test is significant and the difference agrees with it, else `unclear`.
    pub outcome: &'static str,
}

impl Summary {
    /// Compares each pair of rankers, given by their places, and corrects for there being several.
    pub fn compare(&self, pairs: &[(usize, usize)], averaging: Averaging) -> Vec<Comparison> {
        let differences = |&(first, second): &(usize, usize)| -> Vec<(f64, f64)> {
            let of_reader = |reader: &ReaderTotals| {
                let sum = reader.sums[first][0] - reader.sums[second][0];
                match averaging {
                    Averaging::Cases => (reader.cases > 0).then_some((sum, reader.cases as f64)),
                    Averaging::Readers => Some((sum / reader.engagements as f64, 1.0)),
                }
            };
            self.by_reader.iter().filter_map(of_reader).collect()
        };
        let differences: Vec<_> = pairs.iter().map(differences).collect();
        let means = |readers: &Vec<(f64, f64)>| readers.iter().map(|(sum, count)| sum / count).collect::<Vec<_>>();
        let tests: Vec<_> = differences.iter().map(|readers| wilcoxon(&means(readers))).collect();
        let corrected = holm(&tests.iter().map(|test| test.p).collect::<Vec<_>>());
        let comparison = |place: usize| {
            let ((first, second), readers, test) = (pairs[place], &differences[place], tests[place]);
            let difference =
                readers.iter().map(|pair| pair.0).sum::<f64>() / readers.iter().map(|pair| pair.1).sum::<f64>();
            let interval = bootstrap(readers, self.seed);
            // The test weighs readers alike and a mean over cases does not, so there the interval must agree too.
            let [low, high] = if averaging == Averaging::Cases { interval } else { [difference; 2] };
            Comparison {
                ranker: self.rankers[first].name.clone(),
                against: self.rankers[second].name.clone(),
                difference,
                interval,
                p: test.p,
                corrected_p: corrected[place],
                outcome: match (corrected[place] < LEVEL, test.leans_positive) {
                    (true, true) if low > 0.0 => Comparison::BETTER,
                    (true, false) if high < 0.0 => Comparison::WORSE,
                    _ => "unclear",
                },
            }
        };
        (0..pairs.len()).map(comparison).collect()
    }
}

impl Comparison {
    pub(crate) const BETTER: &str = "better";
    pub(crate) const WORSE: &str = "worse";
    /// The titles of [`cells`](Self::cells).
    pub(crate) const COLUMNS: [&str; 2] = ["Difference [95%]", "p (Holm)"];

    /// A title, the [`cells`](Self::cells) and the outcome.
    pub(crate) fn row(&self, title: &str) -> [Cell; 4] {
        let [difference, p] = self.cells();
        [title.into(), difference, p, self.outcome.into()]
    }

    pub(crate) fn cells(&self) -> [Cell; 2] {
        let p = if self.corrected_p < 1e-4 { "<0.0001".to_owned() } else { format!("{:.4}", self.corrected_p) };
        [Cell::Interval(self.difference, self.interval, DECIMALS), p.into()]
    }
}
