//! What Bluesky's app reports of a reader's reading: the posts they saw, and their requests for more or less.

use std::time::{Duration, Instant};

use ebbtide_events::{Event, Time, Verb};
use serde::Deserialize;

use super::Bluesky;
use super::allowance::Allowance;
use crate::SinkError;

/// Each reader gets this burst and then one a second, which is more than anybody reads. It bounds what they can store.
const ALLOWANCE: (u32, Duration) = (2_000, Duration::from_secs(1));

/// One element of `sendInteractions`.
#[derive(Debug, Deserialize)]
pub struct Interaction {
    item: Option<String>,
    event: Option<String>,
}

impl Interaction {
    /// Likes, reposts, replies and quotes have no verb here: the stream brings them, and they must count once.
    fn verb(&self) -> Option<Verb> {
        match self.event.as_deref()?.strip_prefix("app.bsky.feed.defs#")? {
            "interactionSeen" => Some(Verb::Seen),
            "requestMore" => Some(Verb::More),
            "requestLess" => Some(Verb::Less),
            _ => None,
        }
    }
}

impl Bluesky {
    /// Stores a reader's interactions with posts that are held. Those of other viewers are dropped.
    pub fn interact(&self, did: &str, interactions: &[Interaction], now: Time) -> Result<(), SinkError> {
        if self.reader(did, now)?.is_none() {
            return Ok(());
        }
        let event = |interaction: &Interaction| {
            let (verb, post) = (interaction.verb()?, interaction.item.as_ref()?);
            (self.holds(post) && self.may_interact(did)).then(|| Event::action(verb, did, post, now))
        };
        let events: Vec<Event> = interactions.iter().filter_map(event).collect();
        if events.is_empty() { Ok(()) } else { self.store.append(events, &[]) }
    }

    fn may_interact(&self, did: &str) -> bool {
        let mut allowances = self.interactions.lock();
        if !allowances.contains_key(did) {
            allowances.insert(did.to_owned(), Allowance::new(ALLOWANCE.0, ALLOWANCE.1));
        }
        allowances.get_mut(did).is_some_and(|allowance| allowance.take(Instant::now()))
    }
}
