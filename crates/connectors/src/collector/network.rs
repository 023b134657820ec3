//! What the collector needs of a network.

use std::time::Duration;

use ebbtide_events::{Post, Time};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::SinkError;
use crate::http::HttpError;

/// Hashtags by which a profile asks to be left out of automated collection.
const OPT_OUT_TAGS: [&str; 9] =
    ["nobot", "nobots", "noindex", "nosearch", "noarchive", "noscrape", "noscraping", "noresearch", "noai"];

/// A network's public data: an [`AppView`](super::AppView) or an [`Instance`](super::Instance).
#[expect(async_fn_in_trait, reason = "a collection runs on the caller's task, so nothing needs to be `Send`")]
pub trait Network {
    /// The account that a person names.
    async fn find(&self, name: &str) -> Result<Member, CollectError>;

    /// A page of an account's followers or followees.
    async fn accounts(&self, of: &Member, list: List, cursor: Option<&str>) -> Result<Page<Member>, CollectError>;

    /// A page of an account's posts and reposts, newest first.
    async fn timeline(&self, of: &Member, cursor: Option<&str>) -> Result<Page<Entry>, CollectError>;
}

#[derive(Clone, Copy)]
pub enum List {
    Followers,
    Followees,
}

pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

/// An account.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    /// Its id in events.
    pub id: String,
    /// Its id in requests.
    pub key: String,
    pub handle: Option<String>,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    Open,
    /// Its posts may be collected, but it is a bot, or the server knows only a part of what it does.
    NoTarget,
    OptedOut,
}

/// A post of the account, or the post that it reposted.
pub struct Entry {
    /// When the account did so.
    pub time: Time,
    pub is_repost: bool,
    pub author: Member,
    pub post: Post,
}

/// Why a collection stopped.
#[derive(Debug, thiserror::Error)]
pub enum CollectError {
    /// An account is deleted, suspended or hidden.
    #[error(transparent)]
    Gone(HttpError),
    /// A request failed, even when it was repeated.
    #[error("{0}; the same command resumes")]
    Failed(HttpError),
    /// The store failed.
    #[error(transparent)]
    Sink(#[from] SinkError),
    /// Anything else, with its remedy.
    #[error("{0}")]
    Other(String),
}

/// Spaces requests out, since not every server announces an allowance for the client to keep to.
pub struct Throttle {
    gap: Duration,
    next: Mutex<Instant>,
}

impl Throttle {
    /// At most this many requests a minute.
    pub fn per_minute(requests: u32) -> Self {
        Self { gap: Duration::from_secs(60) / requests.max(1), next: Mutex::new(Instant::now()) }
    }

    pub(super) async fn wait(&self) {
        let turn = {
            let mut next = self.next.lock();
            let turn = Instant::now().max(*next);
            *next = turn + self.gap;
            turn
        };
        tokio::time::sleep_until(turn).await;
    }
}

/// Whether a profile's text asks to be left out.
pub(super) fn asks_to_be_left_out(text: &str) -> bool {
    let tag = |after_hash: &str| {
        let word = after_hash.chars().take_while(|c| c.is_alphanumeric() || "-_".contains(*c));
        word.filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>()
    };
    text.split('#').skip(1).any(|after_hash| OPT_OUT_TAGS.contains(&&*tag(after_hash)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_hashtag_opts_out() {
        assert!(["#nobot", "Tides. #NoArchive, please", "#sea#no_ai"].into_iter().all(asks_to_be_left_out));
        assert!(!["nobot", "#nobotany", "#noir # nobot"].into_iter().any(asks_to_be_left_out));
    }
}
