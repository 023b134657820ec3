//! Remembers what the log already says about each status, so that only news becomes events.

mod batch;

use std::collections::{BTreeSet, HashMap};

use ebbtide_events::{Delete, Event, Span, Time, Verb};
use ebbtide_formats::mastodon_status::{Account, Status};
use serde::{Deserialize, Serialize};

use self::batch::Batch;
use super::api::Page;
use super::error::Result;
use super::records::{Record, Records};
use crate::Change;

/// No page reaches further back, so nothing older is worth fetching or watching.
pub(super) const HORIZON: Span = Span::DAY.times(14);

/// How statuses reached us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// In the home timeline, or in its place.
    Home,
    /// Any other way, which delivers nothing.
    Elsewhere,
}

/// What the log has been told about a post, by its `uri`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// Its id on the reader's server.
    pub id: String,
    pub written: Time,
    /// When it was last written or boosted.
    pub surfaced: Time,
    /// A digest of what an edit can change.
    version: u64,
    counts: [Option<u64>; 3],
    delivered: bool,
    engaged: BTreeSet<Verb>,
    /// A page that was asked for before this time may show an older state of those engagements.
    settles: Time,
    /// The reader boosted it from Ebbtide, which wrote that event.
    boosted_here: bool,
}

/// A boost, by its id on the reader's server.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Boost {
    pub post: String,
    pub time: Time,
    by: String,
    delivered: bool,
}

/// A post's `uri`, by its id on the reader's server.
#[derive(Serialize, Deserialize)]
pub(super) struct Uri(pub String);

/// A digest of an account's profile, by its id in events.
#[derive(Serialize, Deserialize)]
struct Profile(u64);

/// A post that a page could still show, by its `uri`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Watched {
    pub id: String,
    pub author: String,
    pub surfaced: Time,
    /// When it was last fetched by this process.
    #[serde(skip)]
    pub checked: Time,
}

impl Record for Entry {
    const SPACE: &'static str = "mastodon-post";
}

impl Record for Boost {
    const SPACE: &'static str = "mastodon-boost";
}

impl Record for Uri {
    const SPACE: &'static str = "mastodon-uri";
}

impl Record for Profile {
    const SPACE: &'static str = "mastodon-profile";
}

impl Record for Watched {
    const SPACE: &'static str = "mastodon-watched";
}

/// One account's ledger.
pub(super) struct Ledger {
    records: Records,
    owner: super::Account,
    /// Its lock also makes each read-compare-commit of the records whole.
    watched: tokio::sync::Mutex<HashMap<String, Watched>>,
}

impl Ledger {
    pub fn open(records: Records, owner: super::Account) -> Result<Self> {
        let watched = records.list("")?.into_iter().collect::<HashMap<_, _>>().into();
        Ok(Self { records, owner, watched })
    }

    /// Commits what is new in `page` together with `changes`, and says of each status whether the reader's timeline
    /// or engagements gained by it.
    pub async fn take(&self, page: &Page<Status>, route: Route, changes: Vec<Change>) -> Result<Vec<bool>> {
        let mut gains = Vec::new();
        self.write(page.asked, changes, |batch| {
            // Oldest first, so that a reply finds its parent.
            gains = page.items.iter().rev().map(|status| batch.status(status, route)).collect::<Result<_>>()?;
            Ok(())
        })
        .await?;
        gains.reverse();
        Ok(gains)
    }

    /// Commits the profiles that are new or changed.
    pub async fn take_profiles(&self, accounts: &[Account]) -> Result<()> {
        let now = Time::now();
        self.write(now, Vec::new(), |batch| accounts.iter().try_for_each(|account| batch.profile(account, now))).await
    }

    /// Notes an engagement that the reader made from here, so that the server's echo of it is no news.
    pub async fn note_action(&self, post: &str, verb: Verb, undo: bool, settles: Time) -> Result<()> {
        self.write(Time::now(), Vec::new(), |batch| batch.action(post, verb, undo, settles)).await
    }

    /// Takes back a boost that is gone.
    pub async fn drop_boost(&self, id: &str, boost: Boost) -> Result<()> {
        let undo = Event::action(Verb::Repost, boost.by, boost.post, Time::now()).undone();
        self.records.commit(vec![undo], vec![self.records.remove::<Boost>(id)]).await
    }

    /// Stops watching a post that the reader may no longer see. A deleted one is erased for everyone; another only
    /// counts as seen, since other readers may still be shown it.
    pub async fn drop_post(&self, post: &str, deleted: bool) -> Result<()> {
        let mut watched = self.watched.lock().await;
        let time = Time::now();
        let event = match deleted {
            true => Event::Delete(Delete { post: post.to_owned(), time }),
            false => Event::action(Verb::Seen, &self.records.reader, post, time),
        };
        self.records.commit(vec![event], vec![self.records.remove::<Watched>(post)]).await?;
        watched.remove(post);
        Ok(())
    }

    /// Stops watching the posts that have passed the horizon, and runs `view` on the others.
    pub async fn watched<T>(&self, view: impl FnOnce(&mut HashMap<String, Watched>) -> T) -> Result<T> {
        let mut watched = self.watched.lock().await;
        let horizon = Time::now() - HORIZON;
        let old = watched.extract_if(|_, post| post.surfaced < horizon);
        let removals = old.map(|(uri, _)| self.records.remove::<Watched>(&uri)).collect();
        self.records.commit(Vec::new(), removals).await?;
        Ok(view(&mut watched))
    }

    async fn write(
        &self,
        asked: Time,
        changes: Vec<Change>,
        fill: impl FnOnce(&mut Batch) -> Result<()>,
    ) -> Result<()> {
        let mut watched = self.watched.lock().await;
        let mut batch = Batch::new(&self.records, &self.owner, asked);
        fill(&mut batch)?;
        watched.extend(batch.commit(changes).await?);
        Ok(())
    }
}
