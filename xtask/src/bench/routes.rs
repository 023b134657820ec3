//! The median time of each route, on one data folder.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use ebbtide_events::{Event, Span, Time};
use serde_json::{Value, json};

use super::load::{Connection, TOKEN};
use super::rig::Rig;
use super::server::Server;
use super::table::duration;

const REPEATS: usize = 31;
/// These rank at the present, so on an old log they reach back for their posts.
const WEB_PAGES: [(&str, &str); 3] =
    [("web reader, now", "/"), ("web reader, discover", "/discover"), ("web reader, interests", "/interests")];

/// Each route's name and time, for a reader at a moment.
pub fn measure(rig: &Rig, data: &Path, reader: &str, at: Time) -> Result<Vec<(&'static str, String)>> {
    let server = Server::start(rig, data)?;
    server.once_idle()?;
    let (mut connection, own) = (Connection::open(server.address)?, format!("/v1/readers/{}", escaped(reader)));
    let timeline = format!("GET {own}/timeline?at={at}");
    let large = format!("{timeline}&limit=200");
    let page: Value = serde_json::from_str(&connection.send(&large, "")?)?;
    let posts: Vec<&str> = page["items"].as_array().into_iter().flatten().flat_map(|it| it["post"].as_str()).collect();
    let post = *posts.first().context("the reader has no posts to read")?;
    let cursor = page["cursor"].as_str().unwrap_or_default();
    let batch =
        (0..100).map(|n| Event::post(format!("new{n}"), "newcomer", "Spring tide at noon", at).to_json() + "\n");

    let routes = [
        ("timeline", timeline.clone(), String::new()),
        ("timeline, 200 posts", large, String::new()),
        ("timeline, a later page", format!("{timeline}&cursor={cursor}"), String::new()),
        ("catch-up on 14 days", format!("{timeline}&since={}", at - Span::DAY * 14), String::new()),
        ("discover", format!("{timeline}&scope=discover"), String::new()),
        ("rank, 200 posts", format!("POST {own}/rank?at={at}"), json!({ "posts": posts }).to_string()),
        ("profile", format!("GET {own}/profile"), String::new()),
        ("topics", "GET /v1/topics".into(), String::new()),
        ("post", format!("GET /v1/posts/{}", escaped(post)), String::new()),
        ("feedback", format!("POST {own}/feedback"), json!({ "type": "seen", "posts": [post] }).to_string()),
        ("events, 100 posts", "POST /v1/events".into(), batch.collect()),
        ("health", "GET /health".into(), String::new()),
        ("metrics", "GET /metrics".into(), String::new()),
    ];
    let issued: Value = serde_json::from_str(&connection.send(&format!("POST {own}/tokens"), "{}")?)?;
    let readers_token = issued["token"].as_str().context("no token was issued")?;
    let web_pages = WEB_PAGES.map(|(name, path)| (name, format!("GET {path}"), String::new()));
    let median = |(name, request, body): (_, String, String)| {
        let is_web_page = WEB_PAGES.iter().any(|&(page, _)| page == name);
        connection.token = if is_web_page { readers_token } else { TOKEN }.into();
        let once = |_| {
            let start = Instant::now();
            connection.send(&request, &body).map(|_| start.elapsed())
        };
        let mut taken = (0..REPEATS).map(once).collect::<Result<Vec<_>>>()?;
        taken.sort();
        Ok((name, duration(taken[REPEATS / 2].as_secs_f64())))
    };
    routes.into_iter().chain(web_pages).map(median).collect()
}

/// An id as part of a path.
pub fn escaped(id: &str) -> String {
    id.bytes()
        .map(|byte| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect()
}
