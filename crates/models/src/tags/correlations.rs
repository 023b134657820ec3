//! Which tags go together, and the profiles that follow from it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sparse::{self, Matrix, Vector};

/// How many related tags each tag keeps.
const NEIGHBOURS: usize = 50;

/// How many users hold each tag, and how strongly it goes with the others. The default has no tags.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Correlations {
    users: usize,
    holders: Vector,
    /// For each entry of `holders`, its row of the correlation matrix without the unit diagonal.
    related: Matrix,
}

/// For each tag that someone holds, in order: the tag, and how many of its holders hold each tag, itself included.
fn co_holders(users: &[Vector]) -> Vec<(u32, Vector)> {
    let mut holdings: Vec<(u32, &Vector)> =
        users.iter().flat_map(|tags| sparse::indices(tags).map(move |tag| (tag, tags))).collect();
    holdings.sort_unstable_by_key(|&(tag, _)| tag);
    let count = |holders: &[(u32, &Vector)]| sparse::counts(holders.iter().flat_map(|(_, tags)| sparse::indices(tags)));
    holdings.par_chunk_by(|a, b| a.0 == b.0).map(|holders| (holders[0].0, count(holders))).collect()
}

impl Correlations {
    /// The probability correlation `P(i|j) * P(j|i)` among the tags of `users`.
    pub fn probability(users: &[Vector]) -> Self {
        Self::from_counts(users, |both, first, second| both * both / (first * second))
    }

    /// Correlates two tags by a `measure` of how many users hold both, the first and the second.
    pub fn from_counts(users: &[Vector], measure: impl Fn(f32, f32, f32) -> f32 + Sync) -> Self {
        let together = co_holders(users);
        let holders: Vector = together.iter().map(|(tag, row)| (*tag, sparse::get(row, *tag))).collect();
        let correlate = |(tag, row): &(u32, Vector)| {
            let (own, others) = (sparse::get(row, *tag), row.iter().filter(|(other, _)| other != tag));
            prune(others.map(|&(other, both)| (other, measure(both, own, sparse::get(&holders, other)))).collect())
        };
        Self { users: users.len(), related: together.par_iter().map(correlate).collect(), holders }
    }

    /// The same tags, with each one's related tags worked out again by `row`.
    pub fn with_rows(&self, row: impl Fn(u32) -> Vector + Sync) -> Self {
        let related = self.holders.par_iter().map(|&(tag, _)| prune(row(tag))).collect();
        Self { users: self.users, holders: self.holders.clone(), related }
    }

    /// Every tag that someone holds, with the number of its holders.
    pub fn holders(&self) -> &[(u32, f32)] {
        &self.holders
    }

    /// The other tags that go with `tag`, and how strongly, from 0 to 1.
    pub fn related(&self, tag: u32) -> &[(u32, f32)] {
        self.holders.binary_search_by_key(&tag, |holder| holder.0).map_or(&[], |place| &self.related[place])
    }

    /// How telling a tag is: `ln(1 + users / holders)`.
    pub fn rarity(&self, tag: u32) -> f32 {
        (self.users.max(1) as f32 / sparse::get(&self.holders, tag).max(1.0)).ln_1p()
    }

    /// A user's row of the user-tag matrix: each `base` weight, raised by the support of their other tags, by rarity.
    pub fn weigh(&self, base: &[(u32, f32)]) -> Vector {
        let weigh = |&(tag, weight): &(u32, f32)| {
            let support = sparse::dot(base, self.related(tag)) / base.len() as f32;
            (tag, (weight + support) * self.rarity(tag))
        };
        base.iter().map(weigh).collect()
    }

    /// A row of the user-tag matrix times the correlation matrix, which brings in tags that the user does not hold.
    pub fn spread(&self, weights: &[(u32, f32)]) -> Vector {
        let lent = weights.iter().flat_map(|&(tag, weight)| {
            self.related(tag).iter().map(move |&(other, correlation)| (other, weight * correlation))
        });
        sparse::sum(weights.iter().copied().chain(lent))
    }

    /// A post as a unit vector, equal on each tag among its `words`.
    pub fn post_vector(&self, words: &[u32]) -> Vector {
        let tags = sparse::counts(words.iter().copied().filter(|&word| sparse::get(&self.holders, word) > 0.0));
        sparse::unit(sparse::indices(&tags).map(|tag| (tag, 1.0)).collect())
    }
}

fn prune(row: Vector) -> Vector {
    sparse::sum(sparse::strongest(row, NEIGHBOURS))
}
