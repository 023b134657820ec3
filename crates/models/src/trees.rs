//! Boosted trees that correct a network's scores. The two err in different ways, so together they rank better.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::network::Lists;
use crate::network::lists::{loss_and_slopes, pack};

const TREES: usize = 220;
const DEPTH: usize = 5;
const LEAVES: usize = 1 << DEPTH;
const LEARNING_RATE: f32 = 0.08;
/// Each tree may split on one in this many of the features.
const FEATURE_THINNING: usize = 8;
const BINS: usize = 32;
const BINNING_SAMPLE: usize = 20_000;
/// Both are sums of the loss's curvature: the least that a branch holds, and what shrinks each leaf towards 0.
const LIGHTEST_BRANCH: f32 = 5.0;
const SHRINKAGE: f32 = 20.0;
/// A row with this slope is always sampled.
const SURE_SLOPE: f32 = 0.05;
/// The trees start from this share of the scores. Given all, they would find only noise left to learn.
const HEAD_START: f32 = 0.6;
/// Their result then counts for this much, and the scores as they were for the rest.
const SAY: f32 = 0.75;

/// The default corrects nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trees(Vec<Tree>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tree {
    /// Level by level from place 1. A row goes right if its feature is above the limit.
    splits: [(u16, i16); LEAVES],
    leaves: [f32; LEAVES],
}

/// One feature of every row.
struct Column {
    feature: u16,
    /// A row's bin is the number of these that it is above.
    limits: Vec<i16>,
    bins: Vec<u8>,
}

/// The slope and curvature of the loss, for one row or summed over many.
type Pull = [f32; 2];

impl Trees {
    /// Fits corrections to `scores`, which has one for each row of `lists`. The result does not depend on the threads.
    pub fn fit(lists: &Lists, scores: &[f32], seed: u64) -> Self {
        let columns: Vec<Column> = (0..lists.width()).into_par_iter().filter_map(|at| Column::of(lists, at)).collect();
        let mut scores: Vec<f32> = scores.iter().map(|score| HEAD_START * score).collect();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let grow = |_| {
            let drawn: Vec<&Column> = columns.sample(&mut random, columns.len().div_ceil(FEATURE_THINNING)).collect();
            let (rows, pulls) = sample_pulls(lists, &scores, &mut random);
            let tree = Tree::grow(&drawn.par_iter().map(|column| column.of_rows(&rows)).collect::<Vec<_>>(), &pulls);
            tree.add_to(&mut scores, &drawn);
            tree
        };
        Self((0..TREES).map(grow).collect())
    }

    /// Corrects one score for each of the consecutive `rows` of raw features.
    pub fn correct(&self, rows: &[f32], scores: &mut [f32]) {
        if self.0.is_empty() || scores.is_empty() {
            return;
        }
        let packed: Vec<i16> = rows.iter().copied().map(pack).collect();
        for (row, score) in packed.chunks_exact(rows.len() / scores.len()).zip(scores) {
            let own = HEAD_START * *score + self.0.iter().map(|tree| tree.value(row)).sum::<f32>();
            *score += SAY * (own - *score);
        }
    }
}

impl Tree {
    #[inline]
    fn leaf(&self, goes_right: impl Fn(usize) -> bool) -> f32 {
        self.leaves[(0..DEPTH).fold(1, |node, _| 2 * node + usize::from(goes_right(node))) - LEAVES]
    }

    #[inline]
    fn value(&self, row: &[i16]) -> f32 {
        self.leaf(|node| row[usize::from(self.splits[node].0)] > self.splits[node].1)
    }

    /// Adds each row's value, reading its `columns`: they are far smaller than the rows.
    fn add_to(&self, scores: &mut [f32], columns: &[&Column]) {
        let splits = self.splits.map(|(feature, limit)| {
            let column = columns.iter().find(|column| column.feature == feature);
            column.map(|column| (&column.bins[..], column.limits.partition_point(|&lower| lower < limit) as u8))
        });
        for (row, score) in scores.iter_mut().enumerate() {
            *score += self.leaf(|node| splits[node].is_some_and(|(bins, bin)| bins[row] > bin));
        }
    }

    fn grow(columns: &[Column], pulls: &[Pull]) -> Self {
        let (mut splits, mut nodes) = ([(0, i16::MAX); LEAVES], vec![0_u8; pulls.len()]);
        for width in (0..DEPTH).map(|level| 1 << level) {
            let offers: Vec<_> = columns.par_iter().map(|column| column.best_splits(&nodes, pulls)).collect();
            let choose = |node: usize| {
                let offered = columns.iter().zip(&offers).filter_map(|(column, offers)| Some((column, offers[node]?)));
                let (column, (_, bin)) = offered.max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
                splits[width + node] = (column.feature, column.limits[usize::from(bin)]);
                Some((&column.bins, bin))
            };
            let chosen: Vec<_> = (0..width).map(choose).collect();
            for (row, node) in nodes.iter_mut().enumerate() {
                *node = 2 * *node + u8::from(chosen[usize::from(*node)].is_some_and(|(bins, bin)| bins[row] > bin));
            }
        }
        let mut sums = [[0.0; 2]; LEAVES];
        nodes.iter().zip(pulls).for_each(|(&leaf, &pull)| add(&mut sums[usize::from(leaf)], pull));
        let leaves = sums.map(|[slope, curvature]| -LEARNING_RATE * slope / (curvature + SHRINKAGE));
        Self { splits, leaves }
    }
}

impl Column {
    /// `None` if the feature hardly varies.
    fn of(lists: &Lists, feature: usize) -> Option<Self> {
        let rows = (0..lists.len()).flat_map(|index| lists.get(index).0.chunks_exact(lists.width()));
        let values: Vec<i16> = rows.map(|row| row[feature]).collect();
        let mut sample: Vec<i16> = values.iter().copied().step_by(values.len() / BINNING_SAMPLE + 1).collect();
        sample.sort_unstable();
        let greatest = *sample.last()?;
        let mut limits: Vec<i16> = (0..BINS - 1).map(|bin| sample[(bin + 1) * (sample.len() - 1) / BINS]).collect();
        limits.dedup();
        limits.retain(|&limit| limit < greatest);
        let bins = values.iter().map(|&value| limits.partition_point(|&limit| limit < value) as u8).collect();
        (!limits.is_empty()).then_some(Self { feature: feature as u16, limits, bins })
    }

    fn of_rows(&self, rows: &[u32]) -> Self {
        let bins = rows.iter().map(|&row| self.bins[row as usize]).collect();
        Self { feature: self.feature, limits: self.limits.clone(), bins }
    }

    /// For each node of a level: what the best split gains, and the last bin that it sends left.
    fn best_splits(&self, nodes: &[u8], pulls: &[Pull]) -> [Option<(f32, u8)>; LEAVES / 2] {
        let mut tallies = [[[0.0; 2]; BINS]; LEAVES / 2];
        for ((&node, &bin), &pull) in nodes.iter().zip(&self.bins).zip(pulls) {
            add(&mut tallies[usize::from(node) % (LEAVES / 2)][usize::from(bin) % BINS], pull);
        }
        let worth = |[slope, curvature]: Pull| slope * slope / (curvature + SHRINKAGE);
        tallies.map(|bins| {
            let (mut left, mut all) = ([0.0; 2], [0.0; 2]);
            bins.iter().for_each(|&pull| add(&mut all, pull));
            let splits = (0..).zip(&bins[..self.limits.len()]).filter_map(|(bin, &pull)| {
                add(&mut left, pull);
                let right = [all[0] - left[0], all[1] - left[1]];
                let gain = worth(left) + worth(right) - worth(all);
                (gain > 0.0 && left[1].min(right[1]) >= LIGHTEST_BRANCH).then_some((gain, bin))
            });
            splits.max_by(|a, b| a.0.total_cmp(&b.0))
        })
    }
}

/// Some rows and their pulls. Most rows hardly pull, so a sample of those stands for them all.
fn sample_pulls(lists: &Lists, scores: &[f32], random: &mut Xoshiro256PlusPlus) -> (Vec<u32>, Vec<Pull>) {
    let mut slopes = scores.to_vec();
    let mut rest = &mut slopes[..];
    for (_, outcomes) in (0..lists.len()).map(|index| lists.get(index)) {
        loss_and_slopes(rest.split_off_mut(..outcomes.len()).expect("each row has a score"), outcomes);
    }
    let drawn = (0..).zip(slopes).filter(|(_, slope)| slope.abs() > SURE_SLOPE * random.random::<f32>());
    let pull = |slope: f32| {
        let weighted = slope.abs().max(SURE_SLOPE);
        [weighted.copysign(slope), weighted * (1.0 - slope.abs())]
    };
    drawn.map(|(row, slope)| (row, pull(slope))).unzip()
}

#[inline]
fn add(sum: &mut Pull, pull: Pull) {
    *sum = [sum[0] + pull[0], sum[1] + pull[1]];
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::tests::planted;

    #[test]
    fn they_learn_what_the_scores_missed() {
        let (training, _) = planted(1, 4000);
        let trees = Trees::fit(&training, &[0.0; 40_000], 1);
        let is_first = |(rows, best): &&(Vec<f32>, usize)| {
            let mut scores = [0.0; 10];
            trees.correct(rows, &mut scores);
            scores.iter().filter(|&&score| score >= scores[*best]).count() == 1
        };
        // Chance is a tenth.
        assert!(planted(2, 200).1.iter().filter(is_first).count() > 60);
    }

    #[test]
    fn with_nothing_to_learn_from_they_keep_the_order() {
        for trees in [Trees::default(), Trees::fit(&Lists::new(2), &[], 1)] {
            let mut scores = [1.0, -2.0, 3.0];
            trees.correct(&[0.5; 6], &mut scores);
            assert!(scores[1] < scores[0] && scores[0] < scores[2]);
        }
    }
}
