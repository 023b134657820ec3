//! Latent Dirichlet allocation over author-pooled documents, and the topics of single posts.
//!
//! Training and inference are deterministic: the same input and seed give the same result on any number of threads.

mod corpus;
mod fit;

use serde::{Deserialize, Serialize};

use crate::kernels::{add_scaled, dot, vectorised};
use crate::sparse::{Vector, strongest};
use corpus::Corpus;

/// The most topics that a model has unless it is asked for more.
const MOST_AUTOMATIC_TOPICS: usize = 100;
/// Rows are padded with zeros to whole vectors of this many floats.
const LANES: usize = 16;
/// Marks a term that the model does not know.
const UNKNOWN: u32 = u32::MAX;
/// The Dirichlet prior on one post's topics. It is small because a post is about one or two things.
const POST_PRIOR: f32 = 0.01;
/// The share of a post from which a topic counts as one of its topics.
const MEMBERSHIP: f32 = 0.05;
const INFERENCE_SWEEPS: usize = 6;
const TOP_TERMS: usize = 16;

/// How a [`TopicModel`] is fitted.
#[derive(Debug, Clone, PartialEq)]
pub struct LdaSettings {
    /// The number of topics. By default it grows with the square root of the corpus, up to 100.
    pub topics: Option<usize>,
    /// Seeds the starting point.
    pub seed: u64,
    /// Passes over the corpus.
    pub sweeps: usize,
    /// The Dirichlet prior on a document's topics.
    pub document_prior: f32,
    /// The Dirichlet prior on a topic's terms.
    pub term_prior: f32,
}

impl Default for LdaSettings {
    fn default() -> Self {
        Self { topics: None, seed: 0, sweeps: 50, document_prior: 0.01, term_prior: 0.01 }
    }
}

/// Topics as distributions over terms. The default model has none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TopicModel {
    /// Each term's row of `probabilities`, or `UNKNOWN`.
    rows: Vec<u32>,
    /// P(term | topic), one padded row per known term.
    probabilities: Vec<f32>,
    shares: Vec<f32>,
    top_terms: Vec<Vector>,
}

impl TopicModel {
    /// Fits topics to `documents` of term ids below `vocabulary`, and numbers them from largest to smallest.
    ///
    /// To bound time and memory, only the 50,000 longest documents and the 40,000 commonest terms take part.
    pub fn fit(documents: &[Vec<u32>], vocabulary: usize, settings: &LdaSettings) -> Self {
        let corpus = Corpus::new(documents, vocabulary);
        let topics = settings.topics.unwrap_or_else(|| automatic_topic_count(&corpus));
        if topics == 0 || corpus.tokens == 0 {
            return Self::default();
        }
        let (probabilities, shares) = fit::topics(&corpus, topics, settings);
        let model = Self { rows: corpus.rows, probabilities, shares, top_terms: Vec::new() };
        Self { top_terms: model.most_relevant_terms(), ..model }
    }

    /// The number of topics.
    pub fn topic_count(&self) -> usize {
        self.shares.len()
    }

    /// Each topic's share of the training tokens.
    pub fn shares(&self) -> &[f32] {
        &self.shares
    }

    /// P(`term` | topic) for every topic, if the model knows the term.
    pub fn term_probabilities(&self, term: u32) -> Option<&[f32]> {
        self.padded_row(term).map(|row| &row[..self.topic_count()])
    }

    /// P(topic | `term`) for every topic, or nothing if the model does not know the term.
    pub fn topics_of_term(&self, term: u32) -> Vec<(u32, f32)> {
        let joint = self.term_probabilities(term).unwrap_or_default().iter().zip(&self.shares).map(|(a, b)| a * b);
        let total: f32 = joint.clone().sum();
        (0..).zip(joint.map(|joint| joint / total)).collect()
    }

    /// The `n` terms, 16 at most, that best describe `topic`, best first, with their relevance.
    pub fn top_terms(&self, topic: u32, n: usize) -> &[(u32, f32)] {
        self.top_terms.get(topic as usize).map_or(&[], |terms| &terms[..n.min(terms.len())])
    }

    /// The topics of a post with their shares of it, largest first: the largest, and any other that has a twentieth.
    ///
    /// A post with no known term has no topics.
    pub fn infer(&self, terms: &[u32]) -> Vec<(u32, f32)> {
        let rows: Vec<&[f32]> = terms.iter().filter_map(|&term| self.padded_row(term)).collect();
        if rows.is_empty() {
            return Vec::new();
        }
        let counts = vectorised(
            #[inline(always)]
            || topic_counts(&rows),
        );
        let counts = &counts[..self.topic_count()];
        let total: f32 = counts.iter().sum();
        let least = counts.iter().copied().fold(0.0, f32::max).min(MEMBERSHIP * total);
        let members = (0..).zip(counts).filter(|&(_, &count)| count >= least);
        strongest(members.map(|(topic, count)| (topic, count / total)).collect(), usize::MAX)
    }

    /// Relevance is P(term | topic) times the root of P(topic | term), so that a word of every topic names none.
    fn most_relevant_terms(&self) -> Vec<Vector> {
        let mut lists = vec![Vector::new(); self.topic_count()];
        for term in 0..self.rows.len() as u32 {
            let likelihoods = self.term_probabilities(term).unwrap_or_default();
            for ((list, likelihood), (_, share)) in lists.iter_mut().zip(likelihoods).zip(self.topics_of_term(term)) {
                list.push((term, likelihood * share.sqrt()));
            }
        }
        lists.into_iter().map(|list| strongest(list, TOP_TERMS).as_slice().into()).collect()
    }

    fn padded_row(&self, term: u32) -> Option<&[f32]> {
        let row = *self.rows.get(term as usize).filter(|&&row| row != UNKNOWN)? as usize;
        let width = self.topic_count().next_multiple_of(LANES);
        Some(&self.probabilities[row * width..][..width])
    }
}

/// About 15 topics from 2,000 posts on and 100 for half a million, and never more than there are documents.
fn automatic_topic_count(corpus: &Corpus) -> usize {
    let root = (corpus.tokens as f64).sqrt();
    // Even a small timeline has a dozen subjects, and too few topics mix their lifespans.
    let by_size = (root / 22.0).max((root / 10.0).min(16.0)).ceil() as usize;
    by_size.min(corpus.by_document.len()).min(MOST_AUTOMATIC_TOPICS)
}

/// A post's expected tokens per topic, plus the prior, given each token's row of P(term | topic).
///
/// This is CVB0 (Asuncion et al. 2009): a collapsed Gibbs sweep that keeps each token's distribution in place of a draw.
#[inline(always)]
fn topic_counts(rows: &[&[f32]]) -> Vec<f32> {
    let width = rows[0].len();
    let ones = vec![1.0; width];
    let mut counts = vec![POST_PRIOR; width];
    let mut assignments = vec![0.0; rows.len() * width];
    // Every token starts from its term alone, so that the first tokens do not decide for the rest.
    for (row, assignment) in rows.iter().zip(assignments.chunks_exact_mut(width)) {
        add_scaled(assignment, 1.0 / dot(row, &ones), row);
        add_scaled(&mut counts, 1.0, assignment);
    }
    for _ in 0..INFERENCE_SWEEPS {
        for (row, assignment) in rows.iter().zip(assignments.chunks_exact_mut(width)) {
            add_scaled(&mut counts, -1.0, assignment);
            let scale = 1.0 / dot(&counts, row);
            for ((share, count), probability) in assignment.iter_mut().zip(&mut counts).zip(*row) {
                *share = *count * probability * scale;
                *count += *share;
            }
        }
    }
    counts
}

#[cfg(test)]
mod tests;
