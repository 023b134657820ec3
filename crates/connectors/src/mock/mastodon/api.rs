//! The REST API.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::State;
use axum::http::header::{AUTHORIZATION, LINK};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use ebbtide_events::{Span, Time};
use serde_json::{Value, json};
use url::Url;

use super::{Fault, Shared, World};

/// Each action, with the flag that shows it.
const ACTIONS: [(&str, &str); 3] = [("favourite", "favourited"), ("reblog", "reblogged"), ("bookmark", "bookmarked")];

pub(super) async fn answer(State(world): State<Shared>, uri: Uri, headers: HeaderMap) -> Response {
    let outcome = world.lock().admit(&uri.to_string(), &headers);
    match outcome {
        Ok(response) => response,
        Err(Fault::Status(code)) => (status(code), "<html>Something went wrong</html>").into_response(),
        Err(Fault::Empty(code)) => (status(code), "[]").into_response(),
        Err(Fault::Limited(until)) => (status(429), allowance_headers(300, 0, until)).into_response(),
        Err(Fault::Stall) => std::future::pending().await,
    }
}

impl World {
    pub(super) fn scopes(&self, headers: &HeaderMap) -> Option<&String> {
        self.tokens.get(headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")?)
    }

    /// A status as the reader sees it.
    pub(super) fn render(&self, id: u64) -> Option<Value> {
        let mut status = self.statuses.get(&id)?.clone();
        for (action, flag) in ACTIONS {
            status[flag] = self.engaged.get(action).is_some_and(|ids| ids.contains(&id)).into();
        }
        if let Some(original) = status["reblog"]["id"].as_str() {
            status["reblog"] = self.render(original.parse().ok()?)?;
        }
        Some(status)
    }

    fn admit(&mut self, address: &str, headers: &HeaderMap) -> Result<Response, Fault> {
        self.requests.push((Time::now(), address.to_owned()));
        let once = self.faults.iter().position(|(part, _)| address.contains(part));
        let lasting = self.broken.iter().find(|(part, _)| address.contains(*part)).map(|(_, fault)| *fault);
        if let Some(fault) = once.and_then(|place| self.faults.remove(place)).map(|(_, fault)| fault).or(lasting) {
            return Err(fault);
        }
        let url = Url::parse(&format!("{}{address}", self.origin)).expect("a request has a valid address");
        if let Some(open) = self.describe(url.path()) {
            return Ok(Json(open).into_response());
        }
        let Some(scopes) = self.scopes(headers) else {
            return Ok((status(401), Json(json!({"error": "The access token is invalid"}))).into_response());
        };
        let may_write = scopes.contains("write");
        self.used += 1;
        let reset = Time::now() + Span::HOUR;
        let left = |limit: usize| limit.checked_sub(self.used).map(|left| allowance_headers(limit, left, reset));
        let allowance = self.allowance.map(|limit| left(limit).ok_or(Fault::Limited(reset))).transpose()?;
        Ok((allowance, self.route(&url, may_write).ok_or(Fault::Status(404))?).into_response())
    }

    /// What needs no token.
    fn describe(&self, path: &str) -> Option<Value> {
        let origin = &self.origin;
        let stream = self.streams.then(|| origin.replace("http", "ws"));
        let template = format!("{origin}/authorize_interaction?uri={{uri}}");
        match path {
            "/api/v1/instance" => Some(json!({"version": self.version, "urls": {"streaming_api": stream}})),
            "/.well-known/webfinger" => {
                Some(json!({"links": [{"rel": "http://ostatus.org/schema/1.0/subscribe", "template": template}]}))
            }
            _ => None,
        }
    }

    fn route(&mut self, url: &Url, may_write: bool) -> Option<Response> {
        let path: Vec<&str> = url.path_segments()?.skip(2).collect();
        let ids = match path[..] {
            ["timelines", "home"] => self.home.clone(),
            ["trends", "statuses"] => self.trends.clone(),
            ["favourites"] => self.engaged("favourite").clone(),
            ["bookmarks"] => self.engaged("bookmark").clone(),
            ["timelines", "tag", tag] => {
                self.select(|status| status["content"].as_str().is_some_and(|text| text.contains(&format!("#{tag}"))))
            }
            ["accounts", name, "statuses"] => self.select(|status| status["account"]["id"] == name),
            ["accounts", "ana", list @ "following"]
            | [list @ ("mutes" | "blocks" | "domain_blocks" | "filters" | "followed_tags")] => {
                let items = self.lists.get(list).cloned().unwrap_or_default();
                return Some(self.page(url, items.into_iter().enumerate().map(|(id, item)| (id as u64, item)), 80));
            }
            ["statuses", _, _] if !may_write => return Some(status(403).into_response()),
            _ => return Some(Json(self.entity(url, &path)?).into_response()),
        };
        let below = ids.range(..max_id(url));
        Some(self.page(url, below.filter_map(|&id| Some((id, self.render(id)?))), 40))
    }

    fn entity(&mut self, url: &Url, path: &[&str]) -> Option<Value> {
        let by_id = |id: String| self.render(id.parse().ok()?);
        match *path {
            ["accounts", "verify_credentials"] => Some(self.account(self.token_owner)),
            ["markers"] => Some(self.marker.map_or(json!({}), |id| json!({"home": {"last_read_id": id.to_string()}}))),
            ["search"] => Some(json!({"statuses": [by_id(values(url, "q").next()?.rsplit('/').next()?.into())]})),
            ["statuses"] => Some(values(url, "id[]").filter_map(by_id).collect()),
            ["statuses", id] => by_id(id.into()),
            ["statuses", id, action] => {
                let id = id.parse().ok().filter(|id| self.statuses.contains_key(id))?;
                let (known, _) = ACTIONS.into_iter().find(|(known, _)| *known == action.trim_start_matches("un"))?;
                let engaged = self.engaged(known);
                _ = if action == known { engaged.insert(id) } else { engaged.remove(&id) };
                self.render(id)
            }
            _ => None,
        }
    }

    fn select(&self, wanted: impl Fn(&Value) -> bool) -> BTreeSet<u64> {
        self.statuses.iter().filter(|(_, status)| wanted(status)).map(|(&id, _)| id).collect()
    }

    /// The page of `items`, which ascend by id, that `url` asks for. Only an empty page lacks a link.
    fn page(&self, url: &Url, items: impl DoubleEndedIterator<Item = (u64, Value)>, largest: usize) -> Response {
        let asked = values(url, "limit").next().and_then(|limit| limit.parse().ok()).unwrap_or(20);
        let (length, below) = (self.page_length.unwrap_or(largest).min(asked), max_id(url));
        let (ids, items): (Vec<u64>, Vec<Value>) = items.rev().filter(|(id, _)| *id < below).take(length).unzip();
        let link = |last| format!(r#"<{}{}?limit={asked}&max_id={last}>; rel="next""#, self.origin, url.path());
        (AppendHeaders(ids.last().map(|last| (LINK, link(last)))), Json(items)).into_response()
    }
}

fn values<'a>(url: &'a Url, name: &'a str) -> impl Iterator<Item = String> + 'a {
    url.query_pairs().filter(move |(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn max_id(url: &Url) -> u64 {
    values(url, "max_id").next().and_then(|id| id.parse().ok()).unwrap_or(u64::MAX)
}

fn allowance_headers(limit: usize, left: usize, reset: Time) -> [(&'static str, String); 3] {
    [
        ("x-ratelimit-limit", limit.to_string()),
        ("x-ratelimit-remaining", left.to_string()),
        ("x-ratelimit-reset", reset.to_string()),
    ]
}

fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).expect("the test names a real status")
}
