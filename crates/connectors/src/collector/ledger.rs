//! How far a collection has come. Each record is erased with the account that it is about.

use std::collections::BTreeMap;
use std::sync::Arc;

use ebbtide_events::Event;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::CollectError;
use super::network::Member;
use crate::{Change, Sink, SinkError};

const SEEDS: &str = "collect.seed";
/// Keyed by a seeded hash, so that the order of keys is the order of the draw.
const DRAWS: &str = "collect.draw";
const FETCHES: &str = "collect.fetch";

pub(super) struct Ledger {
    sink: Arc<dyn Sink>,
    sample: u64,
}

/// A seed's list of followers.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Listing {
    pub listed: usize,
    pub cursor: Option<String>,
    pub ended: bool,
}

/// One of those followers.
#[derive(Serialize, Deserialize)]
pub(super) enum Draw {
    Pending(Member),
    Judged(Verdict),
}

/// Whether a follower is a target, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// They are a reader in the log.
    Target,
    /// They asked to be left out, or their account is not public.
    OptedOut,
    /// A bot, or an account of another server, of which this one knows only a part.
    BotOrRemote,
    /// Deleted or suspended.
    Unavailable,
    /// Too few posts before the cut.
    FewPosts,
    /// Too few reposts after it.
    FewReposts,
    /// Nobody they follow can be seen or collected.
    NoFollowees,
    /// They follow too many.
    ManyFollowees,
}

/// The posts of a target or a followee.
#[derive(Serialize, Deserialize)]
pub(super) enum Fetch {
    Pending(Member),
    Whole,
    Truncated,
    Unavailable,
}

/// A collection's state, over all its runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// The distinct followers listed.
    pub followers: usize,
    /// What became of those who were judged.
    pub verdicts: BTreeMap<Verdict, usize>,
    /// The targets and followees whose posts are in the log.
    pub accounts: usize,
    /// Those of them whose older posts are missing, because of [`Plan::max_posts`](super::Plan::max_posts).
    pub truncated: usize,
    /// Followees who are deleted or suspended.
    pub unavailable: usize,
    /// Followees whose requests failed. The next run tries them again.
    pub failed: usize,
}

impl Summary {
    /// How many targets were found.
    pub fn targets(&self) -> usize {
        self.verdicts.get(&Verdict::Target).copied().unwrap_or(0)
    }
}

impl Draw {
    pub fn into_pending(self) -> Option<Member> {
        if let Self::Pending(member) = self { Some(member) } else { None }
    }
}

impl Fetch {
    pub fn into_pending(self) -> Option<Member> {
        if let Self::Pending(member) = self { Some(member) } else { None }
    }
}

impl Ledger {
    pub fn new(sink: Arc<dyn Sink>, sample: u64) -> Self {
        Self { sink, sample }
    }

    pub async fn commit(&self, events: Vec<Event>, changes: Vec<Change>) -> Result<(), SinkError> {
        self.sink.commit(events, changes).await
    }

    pub fn listing(&self, seed: &Member) -> Result<Listing, SinkError> {
        Ok(self.sink.load(SEEDS, &seed.id)?.unwrap_or_default())
    }

    /// In the order of the draw.
    pub fn draws(&self) -> Result<Vec<Draw>, SinkError> {
        Ok(self.all(DRAWS)?.into_iter().map(|(_, draw)| draw).collect())
    }

    /// With each account's id.
    pub fn fetches(&self) -> Result<Vec<(String, Fetch)>, SinkError> {
        self.all(FETCHES)
    }

    pub fn set_listing(&self, seed: &Member, listing: &Listing) -> Change {
        put(SEEDS, &seed.id, seed, listing)
    }

    pub fn set_draw(&self, follower: &Member, draw: &Draw) -> Change {
        put(DRAWS, &format!("{:032x}", xxh3_128_with_seed(follower.id.as_bytes(), self.sample)), follower, draw)
    }

    pub fn set_fetch(&self, account: &Member, fetch: &Fetch) -> Change {
        put(FETCHES, &account.id, account, fetch)
    }

    pub fn summary(&self) -> Result<Summary, CollectError> {
        let mut summary = Summary::default();
        for draw in self.draws()? {
            summary.followers += 1;
            if let Draw::Judged(verdict) = draw {
                *summary.verdicts.entry(verdict).or_default() += 1;
            }
        }
        for (_, fetch) in self.fetches()? {
            summary.truncated += usize::from(matches!(fetch, Fetch::Truncated));
            *match fetch {
                Fetch::Whole | Fetch::Truncated => &mut summary.accounts,
                Fetch::Unavailable => &mut summary.unavailable,
                Fetch::Pending(_) => &mut summary.failed,
            } += 1;
        }
        Ok(summary)
    }

    fn all<T: DeserializeOwned>(&self, space: &str) -> Result<Vec<(String, T)>, SinkError> {
        let read = |(key, value): (String, String)| Ok((key, serde_json::from_str(&value).map_err(SinkError::new)?));
        self.sink.list(space, "")?.into_iter().map(read).collect()
    }
}

fn put(space: &str, key: &str, about: &Member, value: &impl Serialize) -> Change {
    Change::put(space, key, serde_json::json!(value).to_string()).owned_by(&about.id)
}
