//! A Mastodon server with one reader, `ana`. It keeps Mastodon's ids, paging, feed length and allowance.

mod api;
mod oauth;
mod stream;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use ebbtide_events::{Span, Time};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;
use url::Url;

use super::MockServer;
use crate::mastodon::Server;

/// A token that the server accepts from the start, with every scope.
pub const TOKEN: &str = "a-token-for-tests";
/// How many statuses the home feed retains.
pub const FEED_LENGTH: usize = 800;

type Shared = Arc<Mutex<World>>;

/// The running server.
pub struct MockMastodon {
    server: MockServer,
    world: Shared,
}

/// What the server holds. An account's id is its name.
#[derive(Default)]
pub struct World {
    /// The statuses by id, without the reader's flags.
    pub statuses: BTreeMap<u64, Value>,
    /// The ids in the home feed.
    pub home: BTreeSet<u64>,
    /// The ids that trend.
    pub trends: BTreeSet<u64>,
    /// The ids that the reader has given a `favourite`, `reblog` or `bookmark`.
    pub engaged: HashMap<&'static str, BTreeSet<u64>>,
    /// `following`, `mutes`, `blocks`, `domain_blocks`, `filters` and `followed_tags`.
    pub lists: HashMap<&'static str, Vec<Value>>,
    /// The home timeline's read marker.
    pub marker: Option<u64>,
    /// The valid tokens, with their scopes.
    pub tokens: HashMap<String, String>,
    /// The account that every token signs in: `ana` at first.
    pub token_owner: &'static str,
    /// The version that the server claims.
    pub version: &'static str,
    /// Cuts every page to this length.
    pub page_length: Option<usize>,
    /// How many requests are allowed until [`used`](Self::used) is reset. The server announces an hour.
    pub allowance: Option<usize>,
    /// How many have been made.
    pub used: usize,
    /// When each request under `/api/` came, with its path and query.
    pub requests: Vec<(Time, String)>,
    /// The answer to every request whose address contains the key.
    pub broken: HashMap<String, Fault>,
    /// Whether `/api/v1/instance` names a stream.
    pub streams: bool,
    /// How many streams have been opened.
    pub streams_opened: usize,
    faults: VecDeque<(String, Fault)>,
    listener: Option<UnboundedSender<stream::Order>>,
    oauth: oauth::Ledger,
    origin: String,
    serial: u16,
}

/// A way to fail a request.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// This status, with a front server's HTML.
    Status(u16),
    /// 429, with the time at which the allowance returns.
    Limited(Time),
    /// No answer at all.
    Stall,
    /// An empty list, with this status.
    Empty(u16),
}

impl MockMastodon {
    /// Starts a server on which the reader follows `bo`.
    pub async fn start() -> Self {
        let world = Shared::default();
        let routes = Router::new().route("/api/v1/streaming", get(stream::open)).merge(oauth::routes());
        let server = MockServer::start(routes.fallback(api::answer).with_state(world.clone())).await;
        let mock = Self { server, world };
        let mut world = mock.world();
        world.origin = mock.address().to_string();
        world.tokens.insert(TOKEN.into(), "read write".into());
        (world.token_owner, world.version) = ("ana", "4.3.0");
        world.set_accounts("following", &["bo"]);
        drop(world);
        mock
    }

    /// The server's address.
    pub fn address(&self) -> Server {
        self.server.url("/").as_str().parse().expect("loopback needs no TLS")
    }

    /// The id in events of one of its accounts.
    pub fn user(&self, name: &str) -> String {
        format!("acct:{name}@{}", self.address().host())
    }

    /// Its state. No request is answered while this is held.
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock()
    }

    /// Approves a sign-in as the reader would on `page`, and gives the code.
    pub fn approve(&self, page: &Url) -> String {
        self.world().oauth.approve(page)
    }
}

impl World {
    /// Adds a status to the server alone, and gives its id.
    pub fn write(&mut self, author: &str, text: &str, age: Span) -> u64 {
        let time = Time::now() - age;
        self.serial += 1;
        let id = ((time.micros() as u64 / 1000) << 16) + u64::from(self.serial);
        let status = json!({
            "id": id.to_string(),
            "uri": self.uri(id),
            "created_at": time,
            "account": self.account(author),
            "content": format!("<p>{text}</p>"),
            "visibility": "public",
            "favourites_count": 0,
        });
        self.statuses.insert(id, status);
        id
    }

    /// Adds a status to the home feed as well.
    pub fn post(&mut self, author: &str, text: &str, age: Span) -> u64 {
        let id = self.write(author, text, age);
        self.home.insert(id);
        if self.home.len() > FEED_LENGTH {
            self.home.pop_first();
        }
        id
    }

    /// Adds a boost to the home feed.
    pub fn boost(&mut self, by: &str, post: u64, age: Span) -> u64 {
        let (id, original) = (self.post(by, "", age), self.statuses[&post].clone());
        self.set(id, "reblog", original);
        id
    }

    /// Changes a field of a status.
    pub fn set(&mut self, id: u64, field: &str, value: impl Into<Value>) {
        self.statuses.get_mut(&id).expect("the status exists")[field] = value.into();
    }

    /// Replaces a list of accounts.
    pub fn set_accounts(&mut self, list: &'static str, names: &[&str]) {
        self.lists.insert(list, names.iter().map(|name| self.account(name)).collect());
    }

    /// The statuses that the reader has given a `favourite`, `reblog` or `bookmark`.
    pub fn engaged(&mut self, action: &'static str) -> &mut BTreeSet<u64> {
        self.engaged.entry(action).or_default()
    }

    /// The id in events of a status.
    pub fn uri(&self, id: u64) -> String {
        format!("{}/statuses/{id}", self.origin)
    }

    /// Fails one request whose address contains `part`, after the faults already waiting for it.
    pub fn fail_once(&mut self, part: &str, fault: Fault) {
        self.faults.push_back((part.into(), fault));
    }

    /// How many requests had an address that contains `part`.
    pub fn count(&self, part: &str) -> usize {
        self.requests.iter().filter(|(_, address)| address.contains(part)).count()
    }

    fn account(&self, name: &str) -> Value {
        json!({"id": name, "acct": name, "url": format!("{}/@{name}", self.origin)})
    }
}
