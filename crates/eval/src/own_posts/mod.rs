//! The protocol of Ma et al. 2019: can a method pick a user's own posts out of a pool, from their text alone?

mod folds;
mod measures;
mod standings;

use ebbtide_baselines::tags::{CONTENT, Corpus, LINEAR_SVM, PUBLISHED, System};
use ebbtide_engine::History;
use ebbtide_report::Cell;

pub use folds::{FOLDS, Folds};
pub(crate) use measures::{HEADLINE, LENGTHS, Measures, Ranked};
pub(crate) use standings::Lists;
pub use standings::Standings;

/// Why the protocol cannot run.
#[derive(Debug, thiserror::Error)]
pub enum OwnPostsError {
    /// A name is not among [`systems`].
    #[error("{0:?} does not run under own-posts; choose from {names}", names = systems().map(|system| system.name).collect::<Vec<_>>().join(", "))]
    UnknownRanker(String),
    /// There is nobody to tell apart.
    #[error(
        "own-posts needs two users who have each written 50 posts of 4 words or more, and there are {0}; import more posts"
    )]
    TooFewUsers(usize),
}

/// Every method that runs under this protocol.
pub fn systems() -> impl Iterator<Item = System> {
    PUBLISHED.into_iter().chain([LINEAR_SVM, CONTENT])
}

/// The method with this name.
pub fn system_named(name: &str) -> Result<System, OwnPostsError> {
    let found = systems().find(|system| system.name.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| OwnPostsError::UnknownRanker(name.to_owned()))
}

/// The users who have written enough, and their posts.
pub fn corpus(history: &History) -> Result<Corpus, OwnPostsError> {
    let corpus = Corpus::of_writers(history);
    if corpus.members.len() < 2 { Err(OwnPostsError::TooFewUsers(corpus.members.len())) } else { Ok(corpus) }
}

pub(crate) fn figure(value: f64) -> Cell {
    Cell::Number(value, 3)
}

#[cfg(test)]
mod tests;
