//! Tag profiles by LeALpc: label expansion and label probability correlation (Ma et al. 2019).
//!
//! A tag is a term id. A user starts from a few [initial tags](initial_tags). A random [`walk`] over their posts
//! [adds](expand) the words most central to them. [`Correlations`] between the tags of all users then spread each
//! user's weights to related tags.
//!
//! The paper's equations are not available, so the formulas here are reconstructions from its prose.

mod correlations;
mod initial;
mod walk;

pub use correlations::Correlations;
pub use initial::{initial_tags, inverse_frequencies};
pub use walk::{TaggedPost, expand, walk};

/// The paper's tuned parameters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TagSettings {
    /// How far a post's weight follows its recency (1) and not its popularity (0).
    pub alpha: f64,
    /// How many words are added to each user's tags: the paper's Q.
    pub added: usize,
}

impl Default for TagSettings {
    fn default() -> Self {
        Self { alpha: 0.7, added: 8 }
    }
}

/// The score from which the paper recommends a post: its mu.
pub const THRESHOLD: f32 = 0.45;

#[cfg(test)]
mod tests;
