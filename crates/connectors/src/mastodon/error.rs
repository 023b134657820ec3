//! What can go wrong, in words that name the remedy.

use crate::SinkError;
use crate::http::HttpError;

pub(super) type Result<T, E = MastodonError> = std::result::Result<T, E>;

/// Why something could not be done on Mastodon.
#[derive(Debug, thiserror::Error)]
pub enum MastodonError {
    /// What was typed names no server.
    #[error("{0:?} is not a server; write it like mastodon.social or @you@mastodon.social")]
    BadServer(String),
    /// The token would travel unencrypted.
    #[error("{0} is plain HTTP, which would expose the account's token; use https://")]
    Unencrypted(String),
    /// The host answers, but not with this API.
    #[error("{0}; give the host at which you sign in to Mastodon")]
    NotMastodon(HttpError),
    /// What was given cannot be a token.
    #[error("that is not an access token, which is one word of letters, digits and punctuation")]
    NotAToken,
    /// The token is wrong, revoked or lacks a scope.
    #[error("the server refused the token ({0}); connect the account again")]
    Refused(HttpError),
    /// The sign-in's code is wrong, used or too old.
    #[error("the server refused the sign-in code ({0}); start the sign-in again")]
    BadCode(HttpError),
    /// Another server has already vouched for this address.
    #[error("{0} is already connected through another server; disconnect it first")]
    Taken(String),
    /// The store turns this user away.
    #[error("{0} was erased from this store with `forget`, which is permanent; use another data folder")]
    Forgotten(String),
    /// The home timeline is incomplete for now.
    #[error("the server is rebuilding the home timeline")]
    Rebuilding,
    /// A list goes on past the limit.
    #[error("{0} has more than {1} pages")]
    Endless(String, u32),
    /// The reader's server does not have the post.
    #[error("your server cannot find this post, or does not allow that for it")]
    UnknownPost,
    /// The token may not write, or the post's author forbids the action.
    #[error("your server does not allow that ({0}); the token may lack the scope to write")]
    NotAllowed(HttpError),
    /// A request failed.
    #[error(transparent)]
    Http(#[from] HttpError),
    /// The store failed.
    #[error(transparent)]
    Sink(#[from] SinkError),
}

impl MastodonError {
    /// The server answered with one of these status codes.
    pub fn is_status(&self, codes: &[u16]) -> bool {
        let (Self::Http(error) | Self::Refused(error)) = self else { return false };
        error.status().is_some_and(|status| codes.contains(&status.as_u16()))
    }

    /// Trying again soon may work.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Http(error) => error.is_transient(),
            other => matches!(other, Self::Rebuilding | Self::Sink(_)),
        }
    }
}

/// Turns "this server has no such endpoint, or no such thing" into `None`.
pub(super) fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_status(&[404, 405, 410, 501]) => Ok(None),
        other => other.map(Some),
    }
}
