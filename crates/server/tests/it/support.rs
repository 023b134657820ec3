//! A server over a scratch folder, called without a socket.

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Request, StatusCode};
use ebbtide_engine::TrainSettings;
use ebbtide_events::{Event, Post, Span, Tie, Time};
use ebbtide_server::{App, Config, router};
use ebbtide_service::Service;
use ebbtide_sim::{Settings, Simulation};
use serde_json::Value;
use tempfile::TempDir;
use tower::ServiceExt;

pub const OPERATOR: &str = "the-operator-token";

pub struct Site {
    pub app: App,
    router: Router,
    pub folder: TempDir,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!(self.status.is_success(), "{}: {}", self.status, self.text);
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// The detail of a problem that must have this status.
    #[track_caller]
    pub fn problem(&self, status: u16) -> String {
        assert_eq!(self.status, status, "{}", self.text);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        let problem: Value = serde_json::from_str(&self.text).unwrap();
        assert_eq!(problem["status"], status);
        problem["detail"].as_str().unwrap().to_owned()
    }
}

impl Site {
    pub async fn with(events: impl IntoIterator<Item = Event>) -> Self {
        Self::configured(events, |_| {}).await
    }

    pub async fn configured(events: impl IntoIterator<Item = Event>, change: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config::default();
        change(&mut config);
        let site = Self::open(TempDir::new().unwrap(), config);
        site.add(events).await;
        site
    }

    /// A trained community whose history ends now.
    pub async fn simulated() -> Self {
        let simulation = Simulation::new(&Settings { end: Time::now(), ..Settings::tiny() }).unwrap();
        let site = Self::with(simulation).await;
        site.train(1);
        site
    }

    pub fn restarted(self, change: impl FnOnce(&mut Config)) -> Self {
        let mut config = self.app.config.clone();
        change(&mut config);
        self.app.stop();
        Self::open(self.folder, config)
    }

    fn open(folder: TempDir, config: Config) -> Self {
        let app = App::new(Service::open(folder.path(), config.service()).unwrap(), config, OPERATOR);
        Self { router: router(&app).unwrap(), app, folder }
    }

    pub fn train(&self, seed: u64) {
        let settings = TrainSettings { until: Time::now(), seed, ..TrainSettings::default() };
        self.app.service.train(&settings, &|_| {}).unwrap();
    }

    pub async fn send(&self, request: Request<Body>) -> Reply {
        let (head, body) = self.router.clone().oneshot(request).await.unwrap().into_parts();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        Reply { status: head.status, headers: head.headers, text }
    }

    /// Sends a request such as `GET /health` with a bearer token.
    pub async fn call(&self, token: &str, line: &str, body: impl ToString) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(path).header("authorization", format!("Bearer {token}"));
        self.send(request.body(body.to_string().into()).unwrap()).await
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.call(OPERATOR, &format!("GET {path}"), "").await
    }

    pub async fn add(&self, events: impl IntoIterator<Item = Event>) {
        self.call(OPERATOR, "POST /v1/events", lines(events)).await.ok();
    }

    pub async fn feedback(&self, reader: &str, feedback: Value) {
        self.call(OPERATOR, &format!("POST /v1/readers/{reader}/feedback"), feedback).await.ok();
    }

    pub async fn page(&self, reader: &str, parameters: &str) -> Value {
        self.get(&format!("/v1/readers/{reader}/timeline?{parameters}")).await.ok()
    }

    /// The posts of every page after this one.
    pub async fn rest(&self, reader: &str, page: &Value, limit: usize) -> Vec<String> {
        let (mut page, mut posts) = (page.clone(), Vec::new());
        while let Some(cursor) = page["cursor"].as_str() {
            page = self.page(reader, &format!("limit={limit}&cursor={cursor}")).await;
            posts.extend(ids(&page));
        }
        posts
    }

    pub async fn token(&self, reader: &str) -> String {
        let made = self.call(OPERATOR, &format!("POST /v1/readers/{reader}/tokens"), "").await.ok();
        made["token"].as_str().unwrap().to_owned()
    }
}

pub fn lines(events: impl IntoIterator<Item = Event>) -> String {
    events.into_iter().map(|event| event.to_json() + "\n").collect()
}

pub fn ids(page: &Value) -> Vec<String> {
    page["items"].as_array().unwrap().iter().map(|item| item["post"].as_str().unwrap().to_owned()).collect()
}

pub fn sorted(mut ids: Vec<String>) -> Vec<String> {
    ids.sort();
    ids
}

pub fn ago(minutes: i64) -> Time {
    Time::now() - Span::MINUTE * minutes
}

pub fn follows(reader: &str, author: &str) -> Event {
    Event::relation(Tie::Follow, reader, author, Time::now() - Span::DAY * 200)
}

/// A post whose words are its own.
pub fn post(id: &str, author: &str, minutes_ago: i64) -> Post {
    let text = format!("alpha{id} beta{id} gamma{id}");
    Post { id: id.into(), author: author.into(), text, time: ago(minutes_ago), ..Post::default() }
}

/// `ana` follows `w0` to `w9`, who wrote `p0`, `p1` and so on by turns, one every five minutes into the past.
pub fn timeline_of(posts: i64) -> impl Iterator<Item = Event> {
    let written = (0..posts).map(|n| post(&format!("p{n}"), &format!("w{}", n % 10), 5 * (n + 1)).into());
    (0..10).map(|n| follows("ana", &format!("w{n}"))).chain(written)
}
