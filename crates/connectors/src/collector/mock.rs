//! A made-up population on loopback, for tests. One server shows it through the APIs of both networks.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use ebbtide_events::{Span, Time};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::http::Url;
use crate::mock::MockServer;

/// Fewer than are asked for, as a server may give.
const PAGE: usize = 7;

/// The accounts, by name, and what has been asked about them.
#[derive(Default)]
pub struct Population {
    /// Every account.
    pub people: BTreeMap<String, Person>,
    /// The next requests whose address holds the key get these statuses, and are told to wait a second after a 429.
    pub faults: HashMap<String, VecDeque<u16>>,
    /// The address of each request, and when it came.
    pub requests: Vec<(String, Time)>,
}

/// An account.
#[derive(Clone, Default)]
pub struct Person {
    /// Its description.
    pub bio: String,
    /// It has turned on its network's own opt-out.
    pub hides: bool,
    /// Further fields of its account on Mastodon.
    pub fields: Value,
    /// The names it follows.
    pub follows: Vec<String>,
    /// When it acted, and the author and time of the post: its own, or one that it reposted.
    pub timeline: Vec<(Time, String, Time)>,
}

/// Serves a [`Population`] until it is dropped.
pub struct Site {
    /// It may be changed between requests.
    pub population: Arc<Mutex<Population>>,
    server: MockServer,
}

impl Population {
    /// `news`, three writers who post daily for 20 days from `start`, and `readers` who follow them all and repost one.
    pub fn town(start: Time, readers: usize) -> Self {
        let days = |hour| (0..20).map(move |day| start + Span::DAY * day + Span::HOUR * hour);
        let writers = ["writer0", "writer1", "writer2"].map(String::from);
        let mut people = BTreeMap::from([("news".to_owned(), Person::default())]);
        for (hour, name) in (0..).zip(&writers) {
            let timeline = days(hour).map(|time| (time, name.clone(), time)).collect();
            people.insert(name.clone(), Person { timeline, ..Person::default() });
        }
        for reader in 0..readers {
            let repost = |written| (written + Span::HOUR * 6, writers[reader % 3].clone(), written);
            let (timeline, follows) =
                (days(reader as i64 % 3).map(repost).collect(), [&writers[..], &["news".into()]].concat());
            people.insert(format!("reader{reader}"), Person { timeline, follows, ..Person::default() });
        }
        Self { people, ..Self::default() }
    }

    /// The account, which is made if it is new.
    pub fn person(&mut self, name: &str) -> &mut Person {
        self.people.entry(name.to_owned()).or_default()
    }

    fn list(&self, name: &str, list: &str, face: &impl Face) -> Option<Vec<Value>> {
        let person = self.people.get(name)?;
        Some(match list {
            "followers" | "getFollowers" => {
                let followers = self.people.iter().filter(|(_, other)| other.follows.iter().any(|it| it == name));
                followers.map(|(name, other)| face.account(name, other)).collect()
            }
            "following" | "getFollows" => person.follows.iter().map(|it| face.account(it, &self.people[it])).collect(),
            _ => {
                let mut timeline = person.timeline.clone();
                timeline.sort_by_key(|(time, _, _)| std::cmp::Reverse(*time));
                let item = |(time, author, written): (Time, String, Time)| {
                    let post = face.post(&author, &self.people[&author], written);
                    face.item(post, (time != written).then_some((name, person, time)))
                };
                timeline.into_iter().map(item).collect()
            }
        })
    }
}

impl Site {
    /// Starts serving.
    pub async fn start(population: Population) -> Self {
        let population = Arc::new(Mutex::new(population));
        let server = MockServer::start(Router::new().fallback(answer).with_state(population.clone())).await;
        Self { population, server }
    }

    /// Its address.
    pub fn url(&self) -> Url {
        self.server.url("/")
    }
}

/// How a network writes things.
trait Face {
    fn account(&self, name: &str, person: &Person) -> Value;
    fn post(&self, author: &str, person: &Person, written: Time) -> Value;
    fn item(&self, post: Value, reposted: Option<(&str, &Person, Time)>) -> Value;
}

struct Bluesky;
struct Mastodon;

impl Face for Bluesky {
    fn account(&self, name: &str, person: &Person) -> Value {
        let labels = Vec::from_iter(person.hides.then(|| json!({"val": "!no-unauthenticated"})));
        json!({"did": format!("did:plc:{name}"), "handle": format!("{name}.test"), "description": person.bio, "labels": labels})
    }

    fn post(&self, author: &str, _: &Person, written: Time) -> Value {
        let uri = format!("at://did:plc:{author}/app.bsky.feed.post/{}", written.micros());
        let record = json!({"text": format!("Tides by @{author}.test"), "createdAt": written});
        json!({"uri": uri, "author": {"handle": format!("{author}.test")}, "record": record, "indexedAt": written})
    }

    fn item(&self, post: Value, reposted: Option<(&str, &Person, Time)>) -> Value {
        json!({"post": post, "reason": reposted.map(|(_, _, time)| json!({"indexedAt": time}))})
    }
}

impl Face for Mastodon {
    fn account(&self, name: &str, person: &Person) -> Value {
        let url = format!("https://tide.example/@{name}");
        let mut account = json!({"id": name, "acct": name, "url": url, "note": person.bio, "noindex": person.hides});
        person.fields.as_object().into_iter().flatten().for_each(|(key, value)| account[key] = value.clone());
        account
    }

    fn post(&self, author: &str, person: &Person, written: Time) -> Value {
        json!({
            "id": written.micros(), "uri": format!("https://tide.example/{author}/{}", written.micros()),
            "created_at": written, "account": self.account(author, person), "content": format!("Tides by @{author}"),
            "visibility": person.fields.get("privacy").unwrap_or(&json!("public")),
        })
    }

    fn item(&self, post: Value, reposted: Option<(&str, &Person, Time)>) -> Value {
        let Some((name, person, time)) = reposted else { return post };
        let mut boost = self.post(name, person, time);
        boost["reblog"] = post;
        boost
    }
}

async fn answer(
    State(population): State<Arc<Mutex<Population>>>,
    Query(query): Query<Vec<(String, String)>>,
    uri: Uri,
) -> Response {
    let (mut population, address) = (population.lock(), uri.to_string());
    let fault =
        population.faults.iter_mut().filter(|(part, _)| address.contains(*part)).find_map(|(_, due)| due.pop_front());
    population.requests.push((address, Time::now()));
    if let Some(status) = fault.and_then(|status| StatusCode::from_u16(status).ok()) {
        return (status, [("retry-after", if status == 429 { "1" } else { "0" })]).into_response();
    }
    let values = |key: &'static str| query.iter().filter(move |(name, _)| name == key).map(|(_, value)| value.as_str());
    let names = |key| values(key).map(|it| it.trim_start_matches("did:plc:").trim_end_matches(".test"));
    let start = values("cursor").next().and_then(|cursor| cursor.parse().ok()).unwrap_or(0);
    let page = |all: Vec<Value>| {
        let next = (start + PAGE < all.len()).then(|| (start + PAGE).to_string());
        (Vec::from_iter(all.into_iter().skip(start).take(PAGE)), next)
    };
    let profile = |name| Some(Bluesky.account(name, population.people.get(name)?));
    let reply = match Vec::from_iter(uri.path().split(['/', '.']).skip(1))[..] {
        ["xrpc", .., "getProfile"] => names("actor").find_map(profile).map(|it| Json(it).into_response()),
        ["xrpc", .., "getProfiles"] => {
            Some(Json(json!({"profiles": Vec::from_iter(names("actors").filter_map(profile))})).into_response())
        }
        ["xrpc", .., list] => names("actor").find_map(|name| population.list(name, list, &Bluesky)).map(|all| {
            let (key, (items, cursor)) =
                (list.trim_start_matches("get").trim_start_matches("Author").to_lowercase(), page(all));
            Json(json!({key: items, "cursor": cursor})).into_response()
        }),
        ["api", "v1", "accounts", "lookup"] => names("acct")
            .find_map(|name| Some(Json(Mastodon.account(name, population.people.get(name)?)).into_response())),
        ["api", "v1", "accounts", name, list] => population.list(name, list, &Mastodon).map(|all| {
            let (items, next) = page(all);
            (next.map(|next| [("link", format!("<?cursor={next}>; rel=\"next\""))]), Json(items)).into_response()
        }),
        _ => None,
    };
    let unknown = if uri.path().starts_with("/xrpc") { StatusCode::BAD_REQUEST } else { StatusCode::NOT_FOUND };
    reply.unwrap_or_else(|| unknown.into_response())
}
