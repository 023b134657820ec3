//! The four routes that Bluesky calls.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::header::{ACCEPT_LANGUAGE, AUTHORIZATION, CACHE_CONTROL};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use ebbtide_connectors::bluesky::interactions::Interaction;
use ebbtide_connectors::bluesky::publish::{Feed, published};
use ebbtide_connectors::bluesky::token::{self, BadToken};
use ebbtide_engine::Item;
use ebbtide_events::Time;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::refusal::Refusal;
use super::{FeedPage, FeedRequest, Generator};
use crate::Problem;
use crate::access::bearer_token;

const DOCUMENT: &str = "/.well-known/did.json";
const DESCRIBE: &str = "/xrpc/app.bsky.feed.describeFeedGenerator";
pub(crate) const SKELETON: &str = "/xrpc/app.bsky.feed.getFeedSkeleton";
const INTERACTIONS: &str = "/xrpc/app.bsky.feed.sendInteractions";
/// Every path that must be public. They read no cookie, and answer to any host name.
pub const PATHS: [&str; 4] = [DOCUMENT, DESCRIBE, SKELETON, INTERACTIONS];

/// The protocol's default and largest page.
const USUAL_LIMIT: usize = 50;
const MAX_LIMIT: usize = 100;
/// About 5,000 interactions. The app sends a few dozen at a time.
const MAX_BODY_BYTES: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// With nothing to show, a new reader's request waits this long for their backfill. Bluesky waits 10 seconds.
const PATIENCE: Duration = Duration::from_secs(3);
const RECHECK: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
struct Parameters {
    feed: String,
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Deserialize)]
struct Interactions {
    interactions: Vec<Interaction>,
}

pub(super) fn routes(generator: Generator) -> Router {
    Router::new()
        .route(DOCUMENT, get(document))
        .route(DESCRIBE, get(describe))
        .route(SKELETON, get(skeleton))
        .route(INTERACTIONS, post(interactions))
        .with_state(generator)
}

async fn document(State(generator): State<Generator>) -> Json<Value> {
    let settings = generator.bluesky.settings();
    Json(json!({
        "@context": ["https://www.w3.org/ns/did/v1"],
        "id": settings.service_did(),
        "service": [{"id": "#bsky_fg", "type": "BskyFeedGenerator", "serviceEndpoint": settings.endpoint()}],
    }))
}

async fn describe(State(generator): State<Generator>) -> Result<Json<Value>, Refusal> {
    let uris = generator.app.blocking(|app| published(&*app.sink()).map_err(Problem::internal)).await?;
    let feeds: Vec<Value> = uris.into_iter().map(|uri| json!({"uri": uri})).collect();
    Ok(Json(json!({"did": generator.bluesky.settings().service_did(), "feeds": feeds})))
}

async fn skeleton(
    State(generator): State<Generator>,
    headers: HeaderMap,
    parameters: Result<Query<Parameters>, QueryRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let Query(Parameters { feed, limit, cursor }) = parameters.map_err(Problem::bad_request)?;
    let feed = Feed::at(&feed).ok_or(Refusal("UnknownFeed", Problem::bad_request("this server has no such feed")))?;
    let limit = limit.unwrap_or(USUAL_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Problem::bad_request(format!("`limit` must be from 1 to {MAX_LIMIT}")).into());
    }
    let viewer = generator.viewer(&headers, SKELETON).await?;
    let languages = headers.get(ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned();
    let request = FeedRequest { feed, viewer, languages, limit, cursor, preview: false };
    let deadline = Instant::now() + PATIENCE;
    loop {
        let (worker, request) = (generator.clone(), request.clone());
        let (skeleton, worth_waiting) = generator.app.reading(move |_| worker.skeleton(&request)).await?;
        if !worth_waiting || Instant::now() >= deadline {
            return Ok(([(CACHE_CONTROL, "no-store")], Json(skeleton)));
        }
        sleep(RECHECK).await;
    }
}

async fn interactions(
    State(generator): State<Generator>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Value>, Refusal> {
    let viewer = generator.viewer(&headers, INTERACTIONS).await?;
    let viewer = viewer.ok_or_else(|| Problem::unauthorized("interactions need the viewer's service token"))?;
    let body = timeout(BODY_TIMEOUT, to_bytes(body, MAX_BODY_BYTES))
        .await
        .map_err(|_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"))?
        .map_err(|_| Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the limit is {MAX_BODY_BYTES} bytes")))?;
    let Interactions { interactions } = serde_json::from_slice(&body).map_err(Problem::bad_request)?;
    let Generator { app, bluesky } = generator;
    app.blocking(move |_| bluesky.interact(&viewer, &interactions, Time::now()).map_err(Problem::internal)).await?;
    Ok(Json(json!({})))
}

impl Generator {
    /// The viewer that a request's token proves, or `None` without a token. Logged-out viewers share one rate.
    async fn viewer(&self, headers: &HeaderMap, path: &str) -> Result<Option<String>, Refusal> {
        let mut viewer = None;
        if headers.contains_key(AUTHORIZATION) {
            let jwt = bearer_token(headers).ok_or(BadToken::Malformed)?;
            let (service, method) = (self.bluesky.settings().service_did(), path.trim_start_matches("/xrpc/"));
            viewer = Some(token::verify(jwt, &service, method, self.bluesky.directory()).await?);
        }
        self.app.throttle(viewer.as_deref().unwrap_or_default())?;
        Ok(viewer)
    }

    /// The reply, and whether it is empty only for want of a backfill that is under way.
    fn skeleton(&self, request: &FeedRequest) -> Result<(Value, bool), Problem> {
        // The app asks for one post to see whether there is news, which is no visit.
        let visitor = request.viewer.as_ref().filter(|_| request.limit > 1);
        if let Some(Err(error)) = visitor.map(|did| self.bluesky.visit(did, Time::now())) {
            tracing::warn!(%error, "a reader's visit could not be noted");
        }
        let reader = visitor.and_then(|did| self.bluesky.reader(did, Time::now()).ok().flatten());
        let FeedPage { timeline, general } = self.page(request)?;
        let feed: Vec<Value> = timeline.page.items.iter().map(|item| self.element(item, general)).collect();
        let worth_waiting = feed.is_empty() && reader.is_some_and(|reader| !reader.personal);
        let mut skeleton = json!({"feed": feed});
        if let Some(cursor) = timeline.cursor {
            skeleton["cursor"] = cursor.into();
        }
        Ok((skeleton, worth_waiting))
    }

    fn element(&self, item: &Item, general: bool) -> Value {
        let post = &item.post.post;
        let mut element = json!({"post": post, "feedContext": if general { "general" } else { "personal" }});
        let mut reposts =
            item.reposted_by.iter().filter_map(|person| self.bluesky.repost_uri(&person.id, post).ok()?);
        if let Some(repost) = reposts.next() {
            element["reason"] = json!({"$type": "app.bsky.feed.defs#skeletonReasonRepost", "repost": repost});
        }
        element
    }
}
