//! The feed generator, on a simulated Bluesky.

mod pages;
mod protocol;

use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::request::Builder;
use axum::http::{Request, StatusCode};
use ebbtide_connectors::bluesky::Settings;
use ebbtide_connectors::bluesky::mock::{HOSTNAME, Network};
use ebbtide_connectors::bluesky::publish::Feed;
use ebbtide_connectors::mock::eventually;
use ebbtide_events::Time;
use ebbtide_server::{App, Config, router};
use ebbtide_service::Service;
use serde_json::{Value, json};
use tempfile::TempDir;
use tower::ServiceExt;

const ANA: &str = "did:plc:ana";
const BO: &str = "did:plc:bo";
const CY: &str = "did:plc:cy";
const SKELETON: &str = "app.bsky.feed.getFeedSkeleton";
const INTERACTIONS: &str = "app.bsky.feed.sendInteractions";

struct Rig {
    network: Network,
    app: App,
    router: Router,
    folder: TempDir,
}

impl Rig {
    /// A server with an empty store, on a network whose stream has forgotten all that `history` does.
    async fn after(history: impl FnOnce(&Network), adjust: impl FnOnce(&mut Settings)) -> Self {
        let (network, folder) = (Network::start().await, TempDir::new().unwrap());
        history(&network);
        network.expire_stream();
        let mut settings = network.settings();
        adjust(&mut settings);
        settings.save(&ebbtide_store::Store::open(folder.path()).unwrap()).unwrap();
        let (app, router) = start(&folder);
        Self { network, app, router, folder }
    }

    /// Ana follows Bo and is a reader. The pool takes no post in English.
    async fn with_reader() -> Self {
        let rig = Self::after(|network| drop(network.follow(ANA, BO)), |it| it.languages = vec!["eo".into()]).await;
        rig.page(Some(ANA), Feed::Now, "").await;
        rig.await_records("bluesky.backfill").await;
        rig
    }

    fn restart(&mut self) {
        self.app.stop();
        (self.app, self.router) = start(&self.folder);
    }

    /// Waits until all that the network has said is stored, and the pool has vetted its share.
    async fn settle(&self) {
        let mark = self.network.announce("did:plc:clock", "identity", json!({}));
        let current_to = || self.app.sources.sources(Time::now()).pop().and_then(|source| source.current_to);
        eventually("catching up", || current_to() >= Some(mark)).await;
        self.await_records("bluesky.nominee").await;
    }

    /// Waits until a kind of background work is done.
    async fn await_records(&self, space: &str) {
        eventually(space, || self.app.service.store().list(space, "").unwrap().is_empty()).await;
    }

    fn request(&self, viewer: Option<&str>, method: &str, query: &str) -> Builder {
        let request = Request::get(format!("/xrpc/{method}?{query}")).header("host", HOSTNAME);
        let bearer = viewer.map(|did| format!("Bearer {}", self.network.token(did, method)));
        bearer.into_iter().fold(request, |request, bearer| request.header("authorization", bearer))
    }

    async fn send(&self, request: Builder, body: impl Into<Body>) -> (StatusCode, Value) {
        let reply = self.router.clone().oneshot(request.body(body.into()).unwrap());
        let reply = tokio::time::timeout(Duration::from_secs(60), reply).await.unwrap().unwrap();
        let (status, body) = (reply.status(), to_bytes(reply.into_body(), usize::MAX).await.unwrap());
        (status, serde_json::from_slice(&body).unwrap_or_default())
    }

    fn skeleton(&self, viewer: Option<&str>, feed: Feed, query: &str) -> Builder {
        self.request(viewer, SKELETON, &format!("feed={}&{query}", feed.uri("did:plc:operator")))
    }

    async fn page(&self, viewer: Option<&str>, feed: Feed, query: &str) -> Value {
        let (status, page) = self.send(self.skeleton(viewer, feed, query), ()).await;
        assert_eq!(status, 200, "{page}");
        page
    }

    /// The posts of a first page, sorted.
    async fn posts(&self, viewer: Option<&str>, feed: Feed) -> Vec<String> {
        sorted(posts(&self.page(viewer, feed, "").await))
    }

    async fn interact(&self, viewer: &str, post: &str, event: &str) {
        let body = json!({"interactions": [{"item": post, "event": format!("app.bsky.feed.defs#{event}")}]});
        let reply = self.send(self.request(Some(viewer), INTERACTIONS, "").method("POST"), body.to_string()).await;
        assert_eq!(reply, (StatusCode::OK, json!({})));
    }
}

fn start(folder: &TempDir) -> (App, Router) {
    let config = Config::default();
    let app = App::new(Service::open(folder.path(), config.service()).unwrap(), config, "operator");
    let router = router(&app).unwrap();
    (app, router)
}

fn posts(page: &Value) -> Vec<String> {
    page["feed"].as_array().unwrap().iter().map(|item| item["post"].as_str().unwrap().to_owned()).collect()
}

fn sorted(posts: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    let mut posts: Vec<String> = posts.into_iter().map(|post| post.to_string()).collect();
    posts.sort();
    posts
}
