//! What can go wrong.

use crate::SinkError;
use crate::http::HttpError;

/// Why something could not be done on Bluesky.
#[derive(Debug, thiserror::Error)]
pub enum BlueskyError {
    /// A server failed or refused.
    #[error(transparent)]
    Http(#[from] HttpError),
    /// The store failed.
    #[error(transparent)]
    Sink(#[from] SinkError),
    /// A DID or handle leads nowhere.
    #[error("cannot find the account {account:?}: {cause}")]
    Account {
        /// The DID or handle.
        account: String,
        /// Why not.
        cause: String,
        /// Asking again later may help.
        passing: bool,
    },
    /// Anything else, in words for the operator.
    #[error("{0}")]
    Other(String),
}

impl BlueskyError {
    pub(super) fn account(account: &str, cause: impl ToString) -> Self {
        Self::Account { account: account.to_owned(), cause: cause.to_string(), passing: false }
    }

    /// Whether trying again later may help.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Http(error) => error.is_transient(),
            Self::Sink(_) => true,
            Self::Account { passing, .. } => *passing,
            Self::Other(_) => false,
        }
    }
}
