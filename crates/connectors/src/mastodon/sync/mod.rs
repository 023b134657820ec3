//! Keeps one account in sync: a handful of chores, each on its own rhythm, sharing one allowance.

mod discover;
mod history;
mod home;
mod lists;
mod recheck;
mod stream;

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ebbtide_events::{Span, Time};
use futures_util::future::select_all;
use parking_lot::Mutex;
use tokio::sync::Notify;

pub use self::history::Progress;
use self::lists::List;
use super::api::Api;
use super::error::Result;
use super::ledger::Ledger;
use super::records::Records;
use super::{Account, MastodonError};
use crate::http::Client;
use crate::{Health, Monitor, Sink, SourceState};

/// Timers stand still while a laptop sleeps, so a pause looks at the clock this often.
const CLOCK_CHECK: Duration = Duration::from_secs(5);

/// What the ranker knows about a reader that is worth spending requests on. The methods may block.
pub trait Interests: Send + Sync + 'static {
    /// The posts at the top of their timeline now.
    fn top_posts(&self, reader: &str) -> Vec<String>;

    /// Their strongest tags, best first.
    fn top_tags(&self, reader: &str) -> Vec<String>;
}

/// What all accounts share.
#[derive(Clone)]
pub(super) struct Context {
    pub client: Client,
    pub sink: Arc<dyn Sink>,
    pub interests: Arc<dyn Interests>,
    pub health: Health,
    /// The time between polls of the home timeline. Every other rhythm is a multiple of it.
    pub beat: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Chore {
    Home,
    List(List),
    History,
    Engagements,
    Marker,
    Recheck,
    Discover,
    Stream,
}

/// One account at work.
pub(super) struct Session {
    pub account: Account,
    pub monitor: Monitor,
    context: Context,
    api: Api,
    records: Records,
    pub ledger: Ledger,
    alarms: BTreeMap<Chore, Notify>,
    pulse: Mutex<Pulse>,
    /// Ids that the stream has called deleted.
    doubted: Mutex<BTreeSet<String>>,
    /// The server has shown that it cannot look up several statuses at once.
    lacks_lookup: AtomicBool,
}

/// What the monitor's one state is made of.
#[derive(Default)]
struct Pulse {
    current_to: Option<Time>,
    streaming: bool,
    filling_gap: bool,
    troubles: BTreeMap<Chore, String>,
    /// The chores that have succeeded at least once.
    done: BTreeSet<Chore>,
}

impl Session {
    pub fn open(context: &Context, account: Account) -> Result<Self> {
        use Chore::*;
        let chores = [Home, History, Engagements, Marker, Recheck, Discover, Stream];
        let chores = chores.into_iter().chain(lists::List::ALL.map(List));
        let records = account.records(&context.sink);
        Ok(Self {
            monitor: context.health.monitor("mastodon", &account.address),
            api: account.api(&context.client),
            ledger: Ledger::open(records.clone(), account.clone())?,
            alarms: chores.map(|chore| (chore, Notify::new())).collect(),
            pulse: Mutex::default(),
            doubted: Mutex::default(),
            lacks_lookup: AtomicBool::new(false),
            context: context.clone(),
            records,
            account,
        })
    }

    /// Syncs for ever. A refused token stops every chore, but gets another try each hour, since a front server
    /// in trouble may refuse good ones.
    pub async fn run(self: Arc<Self>) -> Infallible {
        loop {
            let chores = self.alarms.keys().map(|&chore| Box::pin(self.repeat(chore)));
            let refusal = select_all(chores).await.0;
            self.monitor.stopped(&refusal);
            *self.pulse.lock() = Pulse::default();
            pause(self.context.beat * 60).await;
        }
    }

    /// Whether everything has been read once since the start, history and gaps included.
    pub fn has_caught_up(&self) -> Result<bool> {
        let has_run = |chore: &Chore| *chore == Chore::Stream || self.pulse.lock().done.contains(chore);
        Ok(self.alarms.keys().all(has_run) && self.has_loaded_history()? && self.progress()?.pending == 0)
    }

    async fn repeat(&self, chore: Chore) -> MastodonError {
        let mut backoff = self.context.client.backoff();
        loop {
            let beats = match self.perform(chore).await {
                Ok(beats) => {
                    self.report(|pulse| {
                        pulse.troubles.remove(&chore);
                        pulse.done.insert(chore);
                    });
                    backoff.reset();
                    beats
                }
                Err(refusal @ MastodonError::Refused(_)) => return refusal,
                Err(error) => {
                    self.report(|pulse| drop(pulse.troubles.insert(chore, error.to_string())));
                    backoff.wait().await;
                    if error.is_transient() { 0 } else { 5 }
                }
            };
            tokio::select! {
                () = pause(self.context.beat * beats) => {}
                () = self.alarms[&chore].notified() => {}
            }
        }
    }

    /// Does a chore once, and gives the number of beats until it is due again.
    async fn perform(&self, chore: Chore) -> Result<u32> {
        match chore {
            Chore::Home => self.poll_home().await.map(|()| 1),
            // A long list is fetched less often, so that each costs the same.
            Chore::List(list) => self.sync_list(list).await.map(|requests| 3 * requests),
            Chore::History => self.walk_history().await.map(|more| if more { 0 } else { 60 }),
            Chore::Engagements => self.poll_engagements().await.map(|()| 3),
            Chore::Marker => self.poll_marker().await.map(|()| 3),
            Chore::Recheck => self.recheck().await.map(|()| 1),
            // A new reader gets tags as their history arrives.
            Chore::Discover => self.discover().await.map(|has_tags| if has_tags { 15 } else { 3 }),
            Chore::Stream => Ok(self.listen().await),
        }
    }

    fn wake(&self, chore: Chore) {
        self.alarms[&chore].notify_one();
    }

    fn beats(&self, count: i64) -> Span {
        span(self.context.beat) * count
    }

    async fn ask(&self, question: fn(&dyn Interests, &str) -> Vec<String>) -> Vec<String> {
        let (interests, reader) = (self.context.interests.clone(), self.records.reader.clone());
        tokio::task::spawn_blocking(move || question(&*interests, &reader)).await.unwrap_or_default()
    }

    fn report(&self, change: impl FnOnce(&mut Pulse)) {
        let mut pulse = self.pulse.lock();
        change(&mut pulse);
        let state = match *pulse {
            Pulse { filling_gap: true, .. } => SourceState::CatchingUp,
            Pulse { streaming: true, .. } => SourceState::Streaming,
            _ => SourceState::Polling,
        };
        match (pulse.current_to, pulse.troubles.values().next()) {
            (current_to, Some(trouble)) => self.monitor.limping(trouble, current_to),
            (Some(current_to), None) => self.monitor.progressed(state, current_to),
            (None, None) => {}
        }
    }
}

/// Sleeps until the timer or the wall clock, whichever is first, says that `length` has passed.
async fn pause(length: Duration) {
    let end = Time::now() + span(length);
    let clock = async {
        while Time::now() < end {
            tokio::time::sleep(CLOCK_CHECK).await;
        }
    };
    let _ = tokio::time::timeout(length, clock).await;
}

fn span(duration: Duration) -> Span {
    Span::from_hours(duration.as_secs_f64() / 3600.0)
}
