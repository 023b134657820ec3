//! Fetches what a reader did, and what their followees wrote, while the stream was not watching them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use ebbtide_events::{Event, Time};
use ebbtide_formats::jetstream::{self, Collection, RecordKey};
use futures_util::StreamExt;
use futures_util::stream::{self, FuturesUnordered};
use tokio::sync::Semaphore;

use super::ledger::Ledger;
use super::syntax::{is_did, is_post_uri};
use super::{Bluesky, BlueskyError};
use crate::http::Backoff;
use crate::{Change, SinkError};

/// A reader's DID to the backfill that is [`Due`].
const BACKFILLS: &str = "bluesky.backfill";
/// The followees whose posts have been fetched.
const FETCHED: &str = "bluesky.fetched";
/// How many pages of 100 records are read from each collection.
const PAGES: [(Collection, usize); 5] = [
    (Collection::Follow, 100),
    (Collection::Block, 100),
    (Collection::Like, 5),
    (Collection::Repost, 2),
    (Collection::Post, 1),
];
/// Past this many followees, the ones that the reader engages with least get no history, only the stream.
const MAX_FOLLOWEES: usize = 2_000;
/// A new reader's pages are personal once this many have been fetched.
const CLOSEST_FOLLOWEES: usize = 100;
const READERS_AT_ONCE: usize = 8;
const FOLLOWEES_AT_ONCE: usize = 4;
/// A slow server keeps the next reader waiting no longer than this.
const TURN: Duration = Duration::from_secs(300);

/// Why a backfill is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Due {
    /// The reader is new, and gets general pages meanwhile.
    First,
    /// Some events are still missing.
    Repair,
}

/// What a reader's own records lead to.
#[derive(Default)]
struct Leads {
    /// Each followee, and whether the stream has been keeping their posts.
    followees: Vec<(String, bool)>,
    engaged_posts: Vec<String>,
}

pub(super) fn request(did: &str, due: Due) -> Change {
    Change::put(BACKFILLS, did, if due == Due::First { "first" } else { "repair" }).owned_by(did)
}

pub(super) fn done(did: &str) -> Change {
    Change::remove(BACKFILLS, did)
}

impl Bluesky {
    /// Fetches an account's follows, blocks and engagements, the posts engaged with, and their followees' recent
    /// posts. After a failure, another call skips the followees and posts that are done.
    pub async fn backfill(&self, did: &str) -> Result<(), BlueskyError> {
        let mut leads = Leads::default();
        for (collection, pages) in PAGES {
            self.fetch_own(did, collection, pages, &mut leads).await?;
        }
        let mut closest = leads.most_engaged_followees();
        let others = closest.split_off(closest.len().min(CLOSEST_FOLLOWEES));
        let (posts, closest) = tokio::join!(self.fetch_posts(&leads.engaged_posts), self.fetch_followees(closest));
        // Even after a failure: with their follows known, the stream alone makes the reader's pages personal.
        if self.backfill_due(did)? == Some(Due::First) {
            self.sink().commit(vec![], vec![request(did, Due::Repair)]).await?;
        }
        posts.and(closest).and(self.fetch_followees(others).await)?;
        Ok(self.sink().commit(vec![], vec![done(did)]).await?)
    }

    pub(super) fn backfill_due(&self, did: &str) -> Result<Option<Due>, SinkError> {
        Ok(self.store.get(BACKFILLS, did)?.map(|due| if due == "first" { Due::First } else { Due::Repair }))
    }

    /// Makes a reader's backfill due again.
    pub(super) fn repair(&self, did: &str, ledger: &mut Ledger) -> Result<(), SinkError> {
        if self.backfill_due(did)?.is_none() {
            ledger.change(request(did, Due::Repair));
        }
        Ok(())
    }

    /// Makes everything due again, after a gap in the stream.
    pub(super) fn repair_all(&self, ledger: &mut Ledger) -> Result<(), SinkError> {
        self.store.list(FETCHED, "")?.into_iter().for_each(|(did, _)| ledger.change(Change::remove(FETCHED, did)));
        self.readers.accounts().iter().try_for_each(|did| self.repair(did, ledger))
    }

    /// Does every backfill that falls due, a few at a time.
    pub(super) async fn run_backfills(self: &Arc<Self>) {
        let turns = Semaphore::new(READERS_AT_ONCE);
        let (mut running, mut started) = (FuturesUnordered::new(), HashSet::new());
        loop {
            // A store that cannot be read is reported by the stream.
            let due = self.store.list(BACKFILLS, "").unwrap_or_default().into_iter().map(|(did, _)| did);
            running.extend(due.filter(|did| started.insert(did.clone())).map(|did| self.persist(did, &turns)));
            tokio::select! {
                Some(did) = running.next() => drop(started.remove(&did)),
                () = self.joined.notified() => {}
                () = tokio::time::sleep(self.rest) => {}
            }
        }
    }

    /// Tries until the backfill is no longer due.
    async fn persist(&self, did: String, turns: &Semaphore) -> String {
        let mut backoff = Backoff::new(self.rest * 10);
        while !matches!(self.backfill_due(&did), Ok(None)) {
            // They may have joined through another node of a cluster.
            self.readers.confirm(&did);
            let turn = turns.acquire().await;
            match tokio::time::timeout(TURN, self.backfill(&did)).await {
                Ok(Ok(())) => break,
                Ok(Err(error)) => tracing::warn!(%error, "a reader's backfill failed, and will be tried again"),
                Err(_) => tracing::info!("a reader's backfill is slow, and gives way to others"),
            }
            drop(turn);
            backoff.wait().await;
        }
        did
    }

    async fn fetch_own(
        &self,
        did: &str,
        collection: Collection,
        pages: usize,
        leads: &mut Leads,
    ) -> Result<(), BlueskyError> {
        // Read before the listing, so that a record which the stream adds meanwhile is not taken for deleted.
        let mut vanished: HashMap<RecordKey, String> = self.subjects(did, collection)?.into_iter().collect();
        let listing = self.list_records(did, collection, pages).await?;
        let (mut ledger, mut standing) = (Ledger::new(self.sink()), HashSet::new());
        for record in listing.records {
            let jetstream::Change::Written(key, event) = &record else { continue };
            match event {
                Event::Relation(relation)
                    if standing.insert(relation.target.clone()) && collection == Collection::Follow =>
                {
                    leads.followees.push((relation.target.clone(), !self.followed.confirm(&relation.target)));
                }
                Event::Action(action) if standing.insert(action.post.clone()) => {
                    leads.engaged_posts.push(action.post.clone())
                }
                _ => {}
            }
            if vanished.remove(key).is_none() && !self.holds(&key.uri(did)) {
                ledger.enter_fetched(did, record);
            }
        }
        for (key, _) in vanished.into_iter().filter(|(_, subject)| listing.complete && !standing.contains(subject)) {
            ledger.enter_fetched(did, jetstream::Change::Deleted(key));
        }
        leads.engaged_posts.retain(|post| is_post_uri(post));
        self.directory.resolve(did).await?.handle.iter().for_each(|handle| ledger.name(did, handle));
        Ok(ledger.commit().await?)
    }

    /// Fetches all that it can, and then reports a failure if one may pass.
    async fn fetch_followees(&self, followees: Vec<(String, bool)>) -> Result<(), BlueskyError> {
        let fetches = stream::iter(followees).map(|(did, streamed)| self.fetch_followee(did, streamed));
        fetches.buffer_unordered(FOLLOWEES_AT_ONCE).fold(Ok(()), async |all, one| all.and(one)).await
    }

    async fn fetch_followee(&self, did: String, streamed: bool) -> Result<(), BlueskyError> {
        if streamed && self.store.get(FETCHED, &did)?.is_some() {
            return Ok(());
        }
        let mut ledger = Ledger::new(self.sink());
        match self.fetch_author(&did, &mut ledger).await {
            Err(error) if error.is_transient() => return Err(error),
            Err(error) => tracing::debug!(%error, "skipped a followee"),
            Ok(()) => {}
        }
        ledger.change(Change::put(FETCHED, &did, "").owned_by(did).dated(Time::now()));
        Ok(ledger.commit().await?)
    }
}

impl Leads {
    fn most_engaged_followees(&mut self) -> Vec<(String, bool)> {
        let mut engagements: HashMap<&str, usize> = HashMap::new();
        for (author, _) in self.engaged_posts.iter().filter_map(|post| RecordKey::from_uri(post)) {
            *engagements.entry(author).or_default() += 1;
        }
        self.followees.sort_by_key(|(did, _)| std::cmp::Reverse(engagements.get(did.as_str()).copied()));
        self.followees.drain(..).filter(|(did, _)| is_did(did)).take(MAX_FOLLOWEES).collect()
    }
}
