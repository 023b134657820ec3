//! Fits LDA by expectation-maximisation on smoothed counts.
//!
//! A sweep re-estimates the documents' topic counts with the terms' held still, then the reverse. Either half is the
//! same dense loop over distinct (document, term) pairs, and no two rows share anything that is written.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use rayon::prelude::*;

use super::{LANES, LdaSettings, corpus::Corpus};
use crate::kernels::{add_scaled, dot, sum_lanes, vectorised};
use crate::sparse::Matrix;

/// A count that grew is pushed on by this part of its growth (Hien, Leplat and Gillis 2024), which saves most sweeps.
const MOMENTUM: f32 = 0.9;
/// Rows are read this many at a time, so that their cache misses overlap.
const BATCH: usize = 4;
/// A small corpus is fitted from several starts, because one start often merges two subjects and splits a third.
const MOST_STARTS: usize = 8;
/// Starts are added while distinct (document, term) pairs times padded topics, over all starts, stay within this.
const STARTS_BUDGET: usize = 16_000_000;

/// P(term | topic) in padded rows, and each topic's share of the tokens, with the largest topic first.
pub(super) fn topics(corpus: &Corpus, topics: usize, settings: &LdaSettings) -> (Vec<f32>, Vec<f32>) {
    let work = corpus.by_document.iter().map(Vec::len).sum::<usize>() * topics.next_multiple_of(LANES);
    let starts = (STARTS_BUDGET / work).clamp(1, MOST_STARTS);
    let mut rng = StdRng::seed_from_u64(settings.seed);
    let fit = |_| {
        let mut documents = Factor::random(&corpus.by_document, topics, settings.document_prior, &mut rng);
        let mut terms = Factor::random(&corpus.by_term, topics, settings.term_prior, &mut rng);
        for sweep in 1..=settings.sweeps {
            let momentum = if sweep < settings.sweeps { MOMENTUM } else { 0.0 };
            let scales = terms.topic_scales();
            documents.update(&terms, &scales, momentum);
            terms.update(&documents, &scales, momentum);
        }
        (if starts > 1 { log_likelihood(&documents, &terms) } else { 0.0 }, terms)
    };
    let (_, best) = (0..starts).map(fit).max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a start");
    best.into_topics()
}

fn log_likelihood(documents: &Factor, terms: &Factor) -> f64 {
    let scales = terms.topic_scales();
    let of_document = |(weights, occurrences): (&[f32], &Vec<(u32, f32)>)| -> f64 {
        let total: f32 = weights[..documents.topics].iter().sum();
        let mix: Vec<f32> = weights.iter().zip(&scales).map(|(weight, scale)| weight * scale / total).collect();
        occurrences.iter().map(|&(term, count)| f64::from(count * dot(&mix, terms.row(term)).ln())).sum()
    };
    documents.weights.chunks_exact(documents.width).zip(documents.occurrences).map(of_document).sum()
}

/// Expected topic counts for each document, or for each term.
struct Factor<'a> {
    /// For each row, the rows of the other factor that it occurs with, and how often.
    occurrences: &'a Matrix,
    topics: usize,
    width: usize,
    prior: f32,
    counts: Vec<f32>,
    /// The counts with prior and momentum added: what the next update reads.
    weights: Vec<f32>,
}

impl<'a> Factor<'a> {
    /// Spreads each row's tokens over the topics, unevenly enough to tell the topics apart.
    fn random(occurrences: &'a Matrix, topics: usize, prior: f32, rng: &mut StdRng) -> Self {
        let width = topics.next_multiple_of(LANES);
        let mut counts = vec![0.0; occurrences.len() * width];
        for (row, occurrences) in counts.chunks_exact_mut(width).zip(occurrences) {
            let mean = occurrences.iter().map(|&(_, count)| count).sum::<f32>() / topics as f32;
            row[..topics].fill_with(|| prior + mean * rng.random_range(0.1..1.9));
        }
        Self { occurrences, topics, width, prior, weights: counts.clone(), counts }
    }

    /// What turns each column of weights into a distribution; zero for the padding.
    fn topic_scales(&self) -> Vec<f32> {
        let mut scales = self.column_sums(&self.weights);
        scales[..self.topics].iter_mut().for_each(|total| *total = total.recip());
        scales[self.topics..].fill(0.0);
        scales
    }

    fn column_sums(&self, rows: &[f32]) -> Vec<f32> {
        let mut sums = vec![0.0; self.width];
        vectorised(
            #[inline(always)]
            || {
                for row in rows.chunks_exact(self.width) {
                    add_scaled(&mut sums, 1.0, row);
                }
            },
        );
        sums
    }

    fn update(&mut self, other: &Factor, scales: &[f32], momentum: f32) {
        let (width, prior) = (self.width, self.prior);
        let rows = self.weights.par_chunks_exact_mut(width).zip(self.counts.par_chunks_exact_mut(width));
        rows.zip(self.occurrences).for_each_init(
            || vec![0.0; width],
            |pull, ((weights, counts), occurrences)| {
                vectorised(
                    #[inline(always)]
                    || {
                        weights.iter_mut().zip(scales).for_each(|(weight, scale)| *weight *= scale);
                        other.pull_on(weights, occurrences, pull);
                        for ((weight, count), pull) in weights.iter_mut().zip(counts).zip(&*pull) {
                            let expected = *weight * pull;
                            *weight = prior + expected + momentum * (expected - *count).max(0.0);
                            *count = expected;
                        }
                    },
                )
            },
        );
    }

    /// Sets `pull` so that `weights * pull` is the expected topic counts of a row of the other factor.
    #[inline(always)]
    fn pull_on(&self, weights: &[f32], occurrences: &[(u32, f32)], pull: &mut [f32]) {
        pull.fill(0.0);
        let (batches, rest) = occurrences.as_chunks::<BATCH>();
        for batch in batches {
            let rows = batch.map(|(row, _)| self.row(row).as_chunks::<LANES>().0);
            let mut sums = [[0.0; LANES]; BATCH];
            for (block, weights) in weights.as_chunks::<LANES>().0.iter().enumerate() {
                for place in 0..BATCH {
                    let row = rows[place][block];
                    for lane in 0..LANES {
                        sums[place][lane] += weights[lane] * row[lane];
                    }
                }
            }
            // If the compiler sees how the lanes are added up, it vectorises the loop above only two wide.
            let sums = std::hint::black_box(sums);
            let scales: [f32; BATCH] = std::array::from_fn(|place| batch[place].1 / sum_lanes(&sums[place]));
            for (block, pull) in pull.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let mut total = *pull;
                for place in 0..BATCH {
                    let row = rows[place][block];
                    for lane in 0..LANES {
                        total[lane] += scales[place] * row[lane];
                    }
                }
                *pull = total;
            }
        }
        for &(row, count) in rest {
            let row = self.row(row);
            add_scaled(pull, count / dot(weights, row), row);
        }
    }

    #[inline(always)]
    fn row(&self, row: u32) -> &[f32] {
        &self.weights[row as usize * self.width..][..self.width]
    }

    fn into_topics(self) -> (Vec<f32>, Vec<f32>) {
        let (scales, sizes) = (self.topic_scales(), self.column_sums(&self.counts));
        let mut order: Vec<usize> = (0..self.topics).collect();
        order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        let mut probabilities = vec![0.0; self.weights.len()];
        for (row, weights) in probabilities.chunks_exact_mut(self.width).zip(self.weights.chunks_exact(self.width)) {
            for (probability, &topic) in row.iter_mut().zip(&order) {
                *probability = weights[topic] * scales[topic];
            }
        }
        let tokens: f32 = sizes.iter().sum();
        (probabilities, order.iter().map(|&topic| sizes[topic] / tokens).collect())
    }
}
