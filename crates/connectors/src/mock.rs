//! A loopback server and a scratch store, for tests.

pub mod mastodon;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use ebbtide_events::Event;
use ebbtide_store::Store;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use url::Url;

use crate::Sink;
use crate::http::{Reach, Settings};

/// Serves routes on a free loopback port until it is dropped.
pub struct MockServer {
    base: Url,
    task: JoinHandle<std::io::Result<()>>,
}

impl MockServer {
    /// Starts serving.
    pub async fn start(routes: Router) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("loopback has a free port");
        let address = listener.local_addr().expect("a bound socket has an address");
        let base = format!("http://{address}").parse().expect("a socket address makes a URL");
        Self { base, task: tokio::spawn(axum::serve(listener, routes).into_future()) }
    }

    /// The address of a path on this server.
    pub fn url(&self, path: &str) -> Url {
        self.base.join(path).expect("the path is valid")
    }
}

impl Drop for MockServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A real store in a temporary folder.
pub struct ScratchStore {
    store: Arc<Store>,
    _folder: TempDir,
}

impl Default for ScratchStore {
    fn default() -> Self {
        let folder = tempfile::tempdir().expect("the temporary folder is writable");
        Self { store: Arc::new(Store::open(folder.path()).expect("a new store opens")), _folder: folder }
    }
}

impl ScratchStore {
    /// The store as connectors see it.
    pub fn sink(&self) -> Arc<dyn Sink> {
        self.store.clone()
    }

    /// The log so far, repeats included.
    pub fn events(&self) -> Vec<Event> {
        self.store.read(0).flat_map(|batch| batch.expect("the log is readable").events).collect()
    }
}

/// Client settings that reach loopback and retry at once.
pub fn quick_settings() -> Settings {
    Settings { backoff: Duration::from_millis(2), ..Settings::new(Reach::Any) }
}

/// Waits until `condition` holds.
///
/// # Panics
///
/// After a minute, naming `what`.
pub async fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    assert!(tokio::time::timeout(Duration::from_secs(60), wait).await.is_ok(), "never happened: {what}");
}
