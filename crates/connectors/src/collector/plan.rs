//! What to collect. The plan is saved with the log, since a log made under two plans would describe neither.

use ebbtide_events::{Span, Time};
use serde::{Deserialize, Serialize};

use super::CollectError;
use crate::{Change, Sink, SinkError};

const RECORD: (&str, &str) = ("collect", "plan");

/// A collection's settings. Only `targets` may change once it has begun.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The address of the server that is asked.
    pub server: String,
    /// The accounts whose followers are sampled.
    pub seeds: Vec<String>,
    /// How many targets to find.
    pub targets: usize,
    /// The start of the training period.
    pub since: Time,
    /// The start of the test period.
    pub cut: Time,
    /// Its end.
    pub until: Time,
    /// A target's fewest posts and reposts before the cut.
    pub min_posts: usize,
    /// A target's fewest reposts of others after it.
    pub min_reposts: usize,
    /// How many of each seed's followers, newest first, the sample is drawn from.
    pub followers: usize,
    /// A follower who follows more accounts is no target.
    pub max_followees: usize,
    /// Fetching an account ends with the page that reaches this many posts.
    pub max_posts: usize,
    /// The seed of the random draw.
    pub sample: u64,
    /// On Mastodon, also takes accounts that have merely not opted in to search and discovery.
    pub include_unindexed: bool,
}

impl Plan {
    /// The thesis's thresholds for 100 targets, with no seeds yet. Training takes four weeks, and by default the test three.
    pub fn new(cut: Option<Time>, until: Time) -> Self {
        let cut = cut.unwrap_or(until - Span::DAY * 21);
        Self {
            server: String::new(),
            seeds: Vec::new(),
            targets: 100,
            since: cut - Span::DAY * 28,
            cut,
            until,
            min_posts: 10,
            min_reposts: 1,
            followers: 10_000,
            max_followees: 2_000,
            max_posts: 3_200,
            sample: 1,
            include_unindexed: false,
        }
    }

    /// The plan of the collection that this store holds.
    pub fn load(sink: &dyn Sink) -> Result<Option<Self>, SinkError> {
        sink.load(RECORD.0, RECORD.1)
    }

    pub(super) fn record(&self) -> Change {
        Change::put(RECORD.0, RECORD.1, serde_json::json!(self).to_string())
    }

    pub(super) fn check(&self, sink: &dyn Sink) -> Result<(), CollectError> {
        let Self { since, cut, until, .. } = self;
        if !(since < cut && cut < until) {
            let cause = format!("--since ({since}), --cut ({cut}) and --until ({until}) must come in this order");
            return Err(CollectError::Other(cause));
        }
        let Some(saved) = Self::load(sink)? else { return Ok(()) };
        let [saved, wanted] = [&Self { targets: self.targets, ..saved }, self].map(|plan| serde_json::json!(plan));
        match saved.as_object().into_iter().flatten().find(|(name, value)| wanted[name] != **value) {
            Some((name, value)) => Err(CollectError::Other(format!(
                "this data folder holds a collection with {} {value}. Resume it with that, or name a new folder with --data",
                name.replace('_', "-")
            ))),
            None => Ok(()),
        }
    }
}
