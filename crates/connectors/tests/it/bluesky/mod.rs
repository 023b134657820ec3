//! The Bluesky connector against a simulated network.

mod backfill;
mod bluesky_samples;
mod pool;
mod stream;
mod tokens;

use std::sync::Arc;
use std::time::Duration;

use ebbtide_connectors::bluesky::mock::Network;
use ebbtide_connectors::bluesky::{Bluesky, Holdings, Settings};
use ebbtide_connectors::mock::{ScratchStore, eventually, quick_settings};
use ebbtide_connectors::{Change, Health, Sink, SinkError, SourceStatus, http};
use ebbtide_events::{Counts, Event, Time};
use parking_lot::Mutex;
use tokio::task::JoinHandle;

const ANA: &str = "did:plc:ana";
const BO: &str = "did:plc:bo";
const CY: &str = "did:plc:cy";
const DI: &str = "did:plc:di";

/// A real store that answers questions from a copy of its log.
#[derive(Default)]
struct Held {
    store: ScratchStore,
    log: Mutex<Vec<Event>>,
    full: Mutex<bool>,
}

impl Sink for Held {
    fn append(&self, events: Vec<Event>, changes: &[Change]) -> Result<(), SinkError> {
        let mut log = self.log.lock();
        if *self.full.lock() {
            return Err(SinkError::new("the disk is full"));
        }
        self.store.sink().append(events.clone(), changes).map(|()| log.extend(events))
    }

    fn get(&self, space: &str, key: &str) -> Result<Option<String>, SinkError> {
        self.store.sink().get(space, key)
    }

    fn list(&self, space: &str, prefix: &str) -> Result<Vec<(String, String)>, SinkError> {
        self.store.sink().list(space, prefix)
    }
}

impl Holdings for Held {
    fn totals(&self, post: &str, cutoff: Time) -> Option<Counts> {
        let log = self.log.lock();
        log.iter().find(|event| matches!(event, Event::Post(held) if held.id == post))?;
        let observations = log.iter().filter_map(|event| match event {
            Event::Counts(counts) if counts.post == post && counts.time < cutoff => Some(counts.clone()),
            _ => None,
        });
        Some(observations.max_by_key(|counts| counts.time).unwrap_or_default())
    }

    fn names(&self, user: &str) -> bool {
        self.log.lock().iter().any(|event| event.to_json().contains(&format!("\"{user}\"")))
    }
}

/// A connector, its store and its network.
struct Rig {
    network: Network,
    held: Arc<Held>,
    bluesky: Arc<Bluesky>,
    health: Health,
    task: Option<JoinHandle<()>>,
}

impl Rig {
    /// The pool takes a language that few tests write, so that it keeps no stranger's post by the way.
    async fn new(adjust: impl FnOnce(&mut Settings)) -> Self {
        let (network, held) = (Network::start().await, Arc::new(Held::default()));
        let mut settings = Settings { languages: vec!["eo".into()], ..network.settings() };
        adjust(&mut settings);
        Self { bluesky: Self::open(settings, &held), network, held, health: Health::default(), task: None }
    }

    fn open(settings: Settings, held: &Arc<Held>) -> Arc<Bluesky> {
        let limits = http::Settings { backoff: Duration::from_millis(20), ..quick_settings() };
        Arc::new(Bluesky::open(settings, limits, held.clone()).unwrap())
    }

    /// Starts the connector, which remembers nothing of an earlier run but the store.
    fn start(&mut self) {
        self.bluesky = Self::open(self.bluesky.settings().clone(), &self.held);
        self.task = Some(tokio::spawn(self.bluesky.clone().run(self.health.clone())));
    }

    async fn stop(&mut self) {
        let task = self.task.take().unwrap();
        task.abort();
        assert!(task.await.unwrap_err().is_cancelled());
    }

    /// Makes a reader, and waits for their backfill.
    async fn join(&self, did: &str) {
        self.bluesky.visit(did, Time::now()).unwrap();
        eventually("the backfill", || self.is_personal(did)).await;
    }

    fn is_personal(&self, did: &str) -> bool {
        self.bluesky.reader(did, Time::now()).unwrap().is_some_and(|reader| reader.personal)
    }

    fn status(&self) -> Option<SourceStatus> {
        self.health.sources(Time::now()).pop()
    }

    /// Waits until all that the network has said is stored.
    async fn settle(&self) {
        let mark = self.network.announce("did:plc:clock", "identity", serde_json::json!({}));
        eventually("catching up", || self.status().is_some_and(|status| status.current_to >= Some(mark))).await;
    }

    async fn expect(&self, line: &str) {
        eventually(line, || self.lines().iter().any(|stored| stored == line)).await;
    }

    /// The distinct events, but for profiles and counts, as short lines such as `un-like ana 0`.
    fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.held.log.lock().iter().filter_map(line).collect();
        lines.sort();
        lines.dedup();
        lines
    }

    fn likes(&self, post: &str) -> Option<u64> {
        self.held.totals(post, Time::MAX)?.likes
    }
}

/// An account's name, or the number of a record among all that the network has seen.
fn short(id: &str) -> String {
    let last = id.rsplit(['/', ':']).next().unwrap();
    last.parse::<u64>().map_or(last.to_owned(), |number| number.to_string())
}

fn line(event: &Event) -> Option<String> {
    let (undo, subject, object) = match event {
        Event::Post(post) => (false, short(&post.author), post.text.clone()),
        Event::Action(action) => (action.undo, short(&action.user), short(&action.post)),
        Event::Relation(relation) => (relation.undo, short(&relation.user), short(&relation.target)),
        Event::Delete(delete) => return Some(format!("delete {}", short(&delete.post))),
        Event::Forget(forget) => return Some(format!("forget {}", short(&forget.user))),
        _ => return None,
    };
    Some(format!("{}{} {subject} {object}", if undo { "un-" } else { "" }, event.type_name()))
}
