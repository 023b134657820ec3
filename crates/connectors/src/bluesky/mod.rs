//! Bluesky: the event stream, the feed's readers and their history, service tokens, and publishing.
//!
//! Users are DIDs and posts are AT URIs. Of the whole network, only three things are stored: what the feed's readers
//! do, what the accounts they follow write and repost, and a small pool of popular posts for everybody else.
//!
//! - Work that is due, be it a backfill or a missing post, is a record written with the event that caused it. So a
//!   restart resumes it.
//! - Whatever is held in memory has a fixed size, or follows the number of readers, which is capped.
//! - Hosts that strangers choose are reached only at public HTTPS addresses, unless the operator allows more.

mod allowance;
mod backfill;
mod error;
pub(crate) mod identity;
pub mod interactions;
mod key;
mod ledger;
pub(crate) mod lookup;
#[cfg(feature = "mock")]
pub mod mock;
mod pool;
pub mod publish;
mod readers;
mod repository;
mod settings;
mod sieve;
mod stream;
pub mod syntax;
mod tally;
pub mod token;
mod window;

use std::sync::Arc;
use std::time::Duration;

use ebbtide_events::{Counts, Time};
use hashlink::LruCache;
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::allowance::Allowance;
pub use self::error::BlueskyError;
pub use self::identity::{Directory, Identity};
pub use self::key::PublicKey;
pub use self::readers::Reader;
use self::readers::Roster;
pub use self::settings::{PUBLIC_APPVIEW, Settings};
use crate::http::{self, Client, Reach, Url};
use crate::{Health, Sink, SinkError};

/// A [`Sink`] that can also say what it holds. The stream asks about every event, so answers must be quick.
pub trait Holdings: Sink {
    /// The totals of a post as last observed before `cutoff`, or `None` if the post is not held.
    fn totals(&self, post: &str, cutoff: Time) -> Option<Counts>;

    /// Whether anything held names this user.
    fn names(&self, user: &str) -> bool;
}

/// One feed's connection to the network. Nothing is contacted until a method needs it.
pub struct Bluesky {
    settings: Settings,
    store: Arc<dyn Holdings>,
    /// For the hosts in the settings.
    client: Client,
    /// How long background work rests when it finds nothing to do.
    rest: Duration,
    directory: Directory,
    readers: Roster,
    followed: Roster,
    /// How many more interactions each reader may send.
    interactions: Mutex<LruCache<String, Allowance>>,
    /// Starts a new reader's backfill without waiting for the next look at the store.
    joined: Notify,
}

impl Bluesky {
    /// Loads the readers and whom they follow. `limits` apply to every request, whatever reach they name.
    pub fn open(settings: Settings, limits: http::Settings, store: Arc<dyn Holdings>) -> Result<Self, SinkError> {
        let (client, directory) =
            (Client::new(http::Settings { reach: Reach::Any, ..limits }), Directory::new(&settings, limits));
        let (readers, followed, joined) = Default::default();
        let interactions = Mutex::new(LruCache::new(settings.max_readers));
        let bluesky =
            Self { settings, store, client, rest: limits.backoff, directory, readers, followed, interactions, joined };
        bluesky.review_readers(Time::now())?;
        Ok(bluesky)
    }

    /// The settings it was opened with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Where DIDs are resolved.
    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    /// Follows the stream and does all background work, until the future is dropped. It outlasts every failure.
    pub async fn run(self: Arc<Self>, health: Health) {
        let monitor = health.monitor("bluesky", self.settings.jetstream.host_str().unwrap_or_default());
        let review_readers = || self.blocking(|this| this.review_readers(Time::now()));
        // In a cluster, another node may have been in charge until now.
        if let Err(error) = review_readers().await {
            tracing::warn!(%error, "reviewing the readers failed");
        }
        tokio::join!(
            self.follow_stream(monitor),
            self.run_backfills(),
            self.repeat("fetching posts", self.rest, || self.fetch_wanted()),
            self.repeat("filling the pool", self.rest, || self.admit_nominees()),
            self.repeat("reviewing the pool", pool::REVIEW, || self.review_pool()),
            self.repeat("reviewing the readers", readers::REVIEW, review_readers),
        );
    }

    async fn repeat<F: Future<Output = Result<(), BlueskyError>>>(
        &self,
        name: &str,
        rest: Duration,
        chore: impl Fn() -> F,
    ) {
        let mut backoff = self.client.backoff();
        loop {
            tokio::time::sleep(rest).await;
            while let Err(error) = chore().await {
                tracing::warn!(%error, "{name} failed, and will be tried again");
                backoff.wait().await;
            }
            backoff.reset();
        }
    }

    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, SinkError> + Send + 'static,
    ) -> Result<T, BlueskyError> {
        let this = Arc::clone(self);
        Ok(tokio::task::spawn_blocking(move || work(&this)).await.map_err(SinkError::new)??)
    }

    fn sink(&self) -> Arc<dyn Sink> {
        self.store.clone()
    }

    fn holds(&self, post: &str) -> bool {
        self.store.totals(post, Time::MIN).is_some()
    }
}

/// The address of a method on a server.
pub fn xrpc(server: &Url, method: &str) -> Url {
    let mut url = server.clone();
    url.set_path(&format!("/xrpc/{method}"));
    url.set_query(None);
    url
}
