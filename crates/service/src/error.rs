//! What can go wrong.

use ebbtide_events::{InvalidEvent, Time};
use ebbtide_store::StoreError;

pub(crate) type Result<T, E = ServiceError> = std::result::Result<T, E>;

/// Why the service could not do something.
#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    /// The data folder failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// One event was unacceptable, so none of its batch was kept.
    #[error("event {number} of the batch: {cause}")]
    Invalid {
        /// Its place in the batch, from 1.
        number: usize,
        /// What is wrong with it.
        cause: InvalidEvent,
    },
    /// Training was asked to stop before the first post, and would have replaced the model by an empty one.
    #[error("all posts and engagements came at or after {0}, so the model stays as it is; name a later time")]
    TooEarly(Time),
    /// The caller asked for a ranker that does not exist or cannot be fitted.
    #[error("{0}")]
    Ranker(String),
}
