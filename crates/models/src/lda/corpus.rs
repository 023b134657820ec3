//! The counts of terms in documents, laid out for reading both ways.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::UNKNOWN;
use crate::sparse::{self, Matrix};

const MOST_DOCUMENTS: usize = 50_000;
const MOST_TERMS: usize = 40_000;

pub(super) struct Corpus {
    /// Each term's row of `by_term`, or `UNKNOWN`. Common terms come first, which keeps them together in the cache.
    pub rows: Vec<u32>,
    pub by_document: Matrix,
    pub by_term: Matrix,
    pub tokens: usize,
}

impl Corpus {
    pub fn new(documents: &[Vec<u32>], vocabulary: usize) -> Self {
        let mut documents: Vec<&Vec<u32>> = documents.iter().filter(|document| !document.is_empty()).collect();
        documents.sort_by_key(|document| Reverse(document.len()));
        documents.truncate(MOST_DOCUMENTS);

        let mut frequencies = vec![0usize; vocabulary];
        for &term in documents.iter().copied().flatten() {
            frequencies[term as usize] += 1;
        }
        let mut terms: Vec<usize> = (0..vocabulary).filter(|&term| frequencies[term] > 0).collect();
        terms.sort_by_key(|&term| Reverse(frequencies[term]));
        terms.truncate(MOST_TERMS);
        let mut rows = vec![UNKNOWN; vocabulary];
        for (row, &term) in (0..).zip(&terms) {
            rows[term] = row;
        }

        let count = |document: &&Vec<u32>| {
            sparse::counts(document.iter().map(|&term| rows[term as usize]).filter(|&row| row != UNKNOWN))
        };
        let by_document: Matrix = documents.par_iter().map(count).collect();
        let by_term = sparse::transpose(&by_document, terms.len());
        Self { rows, by_document, by_term, tokens: terms.iter().map(|&term| frequencies[term]).sum() }
    }
}
