//! Why a request failed. Messages name the address without its query, which may hold secrets.

use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;
use url::Url;

/// A failure, and where it happened.
#[derive(Debug, thiserror::Error)]
#[error("{address} {failure}")]
pub struct HttpError {
    address: String,
    /// What went wrong.
    pub failure: Failure,
}

/// The kinds of [`HttpError`].
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The server answered with something other than success.
    #[error("answered {status}{}", explanation(.error, .message))]
    Status {
        /// The status code.
        status: StatusCode,
        /// The `error` of a JSON body: a sentence on Mastodon, a name such as `CursorTooOld` on Bluesky.
        error: Option<String>,
        /// Further words from the body, or where a redirect leads.
        message: Option<String>,
    },
    /// The connection could not be made, or broke.
    #[error("cannot be reached: {0}")]
    Network(String),
    /// The server took too long or fell silent.
    #[error("did not answer in time")]
    Timeout,
    /// The allowance is spent for longer than an interactive request waits.
    #[error("allows no more requests for {} seconds", .0.as_secs())]
    Limited(Duration),
    /// The body is over the limit.
    #[error("sent more than the limit of {0} bytes")]
    TooLarge(usize),
    /// The body is not what the protocol promises.
    #[error("sent an unexpected reply: {0}")]
    Malformed(String),
    /// The address is outside the client's [reach](super::Reach).
    #[error("is not a public HTTPS address")]
    OutOfReach,
}

impl HttpError {
    pub(super) fn new(url: &Url, failure: Failure) -> Self {
        Self { address: format!("{}{}", url.origin().ascii_serialization(), url.path()), failure }
    }

    /// The status code, if the server answered.
    pub fn status(&self) -> Option<StatusCode> {
        match self.failure {
            Failure::Status { status, .. } => Some(status),
            _ => None,
        }
    }

    /// The same request may succeed later.
    pub fn is_transient(&self) -> bool {
        match self.failure {
            Failure::Status { status, .. } => matches!(status.as_u16(), 408 | 429 | 500 | 502..=599),
            Failure::Network(_) | Failure::Timeout | Failure::Limited(_) => true,
            Failure::TooLarge(_) | Failure::Malformed(_) | Failure::OutOfReach => false,
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        match root_cause(&error) {
            cause if matches!(cause.downcast_ref(), Some(Self::OutOfReach)) => Self::OutOfReach,
            cause => Self::Network(cause.to_string()),
        }
    }
}

pub(super) fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}

fn explanation(error: &Option<String>, message: &Option<String>) -> String {
    error.iter().chain(message).flat_map(|words| [": ", words]).collect()
}
