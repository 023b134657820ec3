//! The Mastodon connector against a mock server.

mod actions;
mod gaps;
mod history;
mod sign_in;
mod stream;
mod troubles;
mod updates;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use ebbtide_connectors::http::{Client, Secret, Settings};
use ebbtide_connectors::mastodon::{Access, Account, Interests, Mastodon, Progress};
use ebbtide_connectors::mock::mastodon::{MockMastodon, TOKEN};
use ebbtide_connectors::mock::{ScratchStore, eventually, quick_settings};
use ebbtide_connectors::{Health, SourceStatus};
use ebbtide_events::{Event, Span, Tie, Verb};
use tokio::task::JoinHandle;

/// Polls so often that a test sees every chore come round.
const BRISK: Duration = Duration::from_millis(40);
/// Polls only at the start.
const IDLE: Duration = Duration::from_secs(3600);

/// A mock server, a store, and a connector between them.
struct Rig {
    server: MockMastodon,
    store: ScratchStore,
    reader: String,
    settings: Settings,
    running: Option<(Arc<Mastodon>, JoinHandle<Infallible>)>,
}

struct LikesSurfing;

impl Interests for LikesSurfing {
    fn top_posts(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn top_tags(&self, _: &str) -> Vec<String> {
        vec!["big waves".into()]
    }
}

impl Rig {
    async fn new() -> Self {
        let server = MockMastodon::start().await;
        let reader = server.user("ana");
        Self { server, store: ScratchStore::default(), reader, settings: quick_settings(), running: None }
    }

    /// Connects the reader's account, and starts syncing it.
    async fn connect(&mut self, access: Access, poll: Duration) {
        let client = Client::new(quick_settings());
        let account = Account::verify(&client, self.server.address(), Secret::new(TOKEN), access).await.unwrap();
        account.save(&client, &self.store.sink()).await.unwrap();
        self.start(poll).await;
    }

    /// The same, and waits until everything has been read once.
    async fn load(&mut self, poll: Duration) {
        self.connect(Access::Write, poll).await;
        self.catch_up().await;
    }

    /// Starts the connector as a new process would.
    async fn start(&mut self, poll: Duration) {
        self.stop().await;
        let (client, sink) = (Client::new(self.settings), self.store.sink());
        let mastodon = Arc::new(Mastodon::new(client, sink, Arc::new(LikesSurfing), Health::default(), poll));
        self.running = Some((mastodon.clone(), tokio::spawn(async move { mastodon.run().await })));
        eventually("the session starts", || self.mastodon().status(&self.reader).unwrap().is_some()).await;
    }

    async fn stop(&mut self) {
        if let Some((_, task)) = self.running.take() {
            task.abort();
            task.await.unwrap_err();
        }
    }

    async fn catch_up(&self) {
        eventually("catching up", || self.mastodon().has_caught_up(&self.reader).unwrap()).await;
    }

    /// Waits until three more requests contain `part`, by when a chore has seen the server as it is now.
    async fn let_run(&self, part: &str) {
        let before = self.server.world().count(part);
        eventually(part, || self.server.world().count(part) >= before + 3).await;
    }

    async fn expect(&self, what: &str, wanted: impl Fn(&Event) -> bool) {
        eventually(what, || self.store.events().iter().any(&wanted)).await;
    }

    fn mastodon(&self) -> &Mastodon {
        &self.running.as_ref().unwrap().0
    }

    fn status(&self) -> (SourceStatus, Progress) {
        self.mastodon().status(&self.reader).unwrap().unwrap()
    }

    fn uri(&self, id: u64) -> String {
        self.server.world().uri(id)
    }

    /// Posts as `bo` once a minute until a minute ago, and gives the posts' ids in events.
    fn post_many(&self, count: i64) -> Vec<String> {
        let mut world = self.server.world();
        let ids: Vec<u64> = (1..=count).rev().map(|age| world.post("bo", "low tide", Span::MINUTE * age)).collect();
        ids.into_iter().map(|id| world.uri(id)).collect()
    }

    /// The posts of the reader's actions of one kind, sorted, with any repeats.
    fn actions(&self, verb: Verb, undo: bool) -> Vec<String> {
        let post = |event| match event {
            Event::Action(it) if (it.verb, it.undo, &it.user) == (verb, undo, &self.reader) => Some(it.post),
            _ => None,
        };
        let mut posts: Vec<String> = self.store.events().into_iter().filter_map(post).collect();
        posts.sort();
        posts
    }

    fn delivered(&self) -> Vec<String> {
        self.actions(Verb::Deliver, false)
    }

    /// Whom the reader follows, mutes or blocks at the end of the log.
    fn targets(&self, tie: Tie) -> Vec<String> {
        let mut targets = BTreeSet::new();
        for event in self.store.events() {
            match event {
                Event::Relation(it) if it.tie == tie && it.undo => _ = targets.remove(&it.target),
                Event::Relation(it) if it.tie == tie => _ = targets.insert(it.target),
                _ => {}
            }
        }
        targets.into_iter().collect()
    }

    fn log_mentions(&self, text: &str) -> bool {
        self.store.events().iter().any(|event| event.to_json().contains(text))
    }
}
