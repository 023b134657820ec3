//! Who reads the feed, and when they last did.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ebbtide_events::{Span, Time};
use ebbtide_formats::jetstream::Collection;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::Bluesky;
use super::backfill::{self, Due};
use crate::{Change, SinkError};

/// A DID to its [`Visits`].
const READERS: &str = "bluesky.reader";
pub(super) const REVIEW: Duration = Duration::from_secs(3600);
/// A reader who stays away this long gives up their place.
const IDLE: Span = Span::DAY.times(30);
/// Requests closer than this belong to one visit.
const ONE_VISIT: Span = Span::MINUTE.times(30);
/// Visits are written down no more finely than this.
const PRECISION: Span = Span::MINUTE.times(5);

/// How things stand for one reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reader {
    /// Their history has been fetched, so their pages can be their own.
    pub personal: bool,
    /// When the visit before this one ended.
    pub away_since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Visits {
    latest: Time,
    away_since: Time,
}

impl Visits {
    fn with_request(self, now: Time) -> Self {
        Self { latest: now, away_since: if now - self.latest > ONE_VISIT { self.latest } else { self.away_since } }
    }
}

/// A set of accounts, each with the time it was last confirmed. That lets a review run while others add to it.
#[derive(Default)]
pub(super) struct Roster(RwLock<HashMap<String, Instant>>);

impl Roster {
    pub fn contains(&self, did: &str) -> bool {
        self.0.read().contains_key(did)
    }

    /// Returns whether the account is new.
    pub fn confirm(&self, did: &str) -> bool {
        self.0.write().insert(did.to_owned(), Instant::now()).is_none()
    }

    pub fn accounts(&self) -> Vec<String> {
        self.0.read().keys().cloned().collect()
    }

    fn drop_unconfirmed(&self) {
        self.0.write().retain(|_, confirmed| confirmed.elapsed() < REVIEW / 2);
    }
}

impl Bluesky {
    /// How things stand for a viewer, or `None` if they are no reader. This changes nothing.
    pub fn reader(&self, did: &str, now: Time) -> Result<Option<Reader>, SinkError> {
        let Some(visits) = self.sink().load::<Visits>(READERS, did)? else { return Ok(None) };
        let personal = self.backfill_due(did)? != Some(Due::First);
        Ok(Some(Reader { personal, away_since: visits.with_request(now).away_since }))
    }

    /// Notes that a viewer is reading. A new one becomes a reader if there is room, and their backfill falls due.
    pub fn visit(&self, did: &str, now: Time) -> Result<(), SinkError> {
        let save = |visits| Change::put(READERS, did, serde_json::json!(visits).to_string()).owned_by(did);
        match self.sink().load::<Visits>(READERS, did)? {
            Some(visits) if now - visits.latest >= PRECISION => {
                self.store.append(vec![], &[save(visits.with_request(now))])
            }
            // Counted in the store, which every node of a cluster shares.
            None if self.store.list(READERS, "")?.len() < self.settings.max_readers => {
                let first = Visits { latest: now, away_since: now };
                self.store.append(vec![], &[save(first), backfill::request(did, Due::First)])?;
                self.readers.confirm(did);
                self.joined.notify_one();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Lets idle readers go, and works out again whose posts the rest need.
    pub(super) fn review_readers(&self, now: Time) -> Result<(), SinkError> {
        let mut departures = Vec::new();
        for (did, visits) in self.store.list(READERS, "")? {
            if serde_json::from_str::<Visits>(&visits).is_ok_and(|visits| now - visits.latest < IDLE) {
                self.readers.confirm(&did);
                for (_, followee) in self.subjects(&did, Collection::Follow)? {
                    self.followed.confirm(&followee);
                }
            } else {
                departures.extend([backfill::done(&did), Change::remove(READERS, did)]);
            }
        }
        self.readers.drop_unconfirmed();
        self.followed.drop_unconfirmed();
        if departures.is_empty() { Ok(()) } else { self.store.append(vec![], &departures) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_absence_holds_still_during_a_visit() {
        let (evening, morning) = (Time::default(), Time::default() + Span::HOUR * 9);
        let back = Visits { latest: evening, away_since: evening - Span::DAY }.with_request(morning);
        let reading_on = back.with_request(morning + Span::MINUTE * 20);
        assert_eq!([back.away_since, reading_on.away_since], [evening; 2]);
        assert_eq!(reading_on.with_request(morning + Span::DAY).away_since, reading_on.latest);
    }
}
