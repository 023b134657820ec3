//! What the simulated network answers.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Path, Query, Request, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use ebbtide_events::Time;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{PASSWORD, World};

const SUBSCRIBE: &str = "network.bsky.jetstream.subscribeEvents";
/// Cursors from here up are times.
const FIRST_TIME: i64 = 1_000_000_000_000_000;
/// Fewer than are asked for, as a server may give.
const PAGE: usize = 40;

type Shared = State<Arc<Mutex<World>>>;
type Parameters = Query<Vec<(String, String)>>;

pub(super) fn routes(world: Arc<Mutex<World>>) -> Router {
    Router::new()
        .route("/subscribe", get(|world, query, upgrade| subscribe(world, query, upgrade, false)))
        .route(&format!("/xrpc/{SUBSCRIBE}"), get(|world, query, upgrade| subscribe(world, query, upgrade, true)))
        .route("/xrpc/{method}", get(query).post(procedure))
        .route("/{did}", get(document))
        .layer(from_fn_with_state(world.clone(), note_or_fail))
        .with_state(world)
}

async fn note_or_fail(State(world): Shared, request: Request, next: Next) -> Response {
    let address = request.uri().to_string().replace("%3A", ":");
    let fault =
        world.lock().faults.iter_mut().filter(|(part, _)| address.contains(*part)).find_map(|(_, due)| due.pop_front());
    world.lock().requests.push(address);
    match fault.and_then(|status| StatusCode::from_u16(status).ok()) {
        Some(status) => (status, [("retry-after", "0")]).into_response(),
        None => next.run(request).await,
    }
}

fn refuse(error: &str) -> Response {
    (StatusCode::BAD_REQUEST, Json(json!({"error": error}))).into_response()
}

fn parameter<'a>(parameters: &'a Parameters, name: &str) -> &'a str {
    parameters.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
}

fn handle(did: &str) -> String {
    format!("{}.test", did.trim_start_matches("did:plc:"))
}

async fn document(State(world): Shared, Path(did): Path<String>) -> Json<Value> {
    let world = world.lock();
    let key =
        json!({"id": format!("{did}#atproto"), "type": "Multikey", "publicKeyMultibase": world.key(&did).multikey()});
    let pds = json!({"id": "#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": world.address});
    Json(
        json!({"id": did, "alsoKnownAs": [format!("at://{}", handle(&did))], "verificationMethod": [key], "service": [pds]}),
    )
}

async fn query(State(world): Shared, Path(method): Path<String>, parameters: Parameters) -> Response {
    let (world, get) = (world.lock(), |name| parameter(&parameters, name));
    let record = |(uri, value): (&String, &Value)| json!({"uri": uri, "value": value});
    let reply = match method.rsplit('.').next().unwrap_or_default() {
        "getZstdDictionary" => return world.dictionary.clone().ok_or(StatusCode::NOT_FOUND).into_response(),
        "resolveHandle" => get("handle").strip_suffix(".test").map(|name| json!({"did": format!("did:plc:{name}")})),
        "getRecord" => world
            .records
            .get_key_value(&format!("at://{}/{}/{}", get("repo"), get("collection"), get("rkey")))
            .map(record),
        "listRecords" => {
            let older = world
                .newest(get("repo"), get("collection"))
                .filter(|(uri, _)| get("cursor").is_empty() || uri.as_str() < get("cursor"));
            let records: Vec<_> = older.take(PAGE).map(record).collect();
            Some(json!({"cursor": records.last().map(|last| &last["uri"]), "records": records}))
        }
        "getPosts" => Some(json!({"posts": Vec::from_iter(parameters.iter().filter_map(|(_, uri)| world.view(uri)))})),
        "getAuthorFeed" => Some(world.author_feed(get("actor"))),
        _ => None,
    };
    reply.map_or_else(|| refuse("InvalidRequest"), |reply| Json(reply).into_response())
}

async fn procedure(State(world): Shared, Path(method): Path<String>, Json(body): Json<Value>) -> Response {
    let text = |field: &str| body[field].as_str().unwrap_or_default();
    let uri = format!("at://{}/{}/{}", text("repo"), text("collection"), text("rkey"));
    match method.rsplit('.').next().unwrap_or_default() {
        "createSession" if text("password") == PASSWORD => {
            let name = text("identifier").trim_start_matches("did:plc:").trim_end_matches(".test");
            return Json(json!({"did": format!("did:plc:{name}"), "accessJwt": "session"})).into_response();
        }
        "putRecord" => world.lock().records.insert(uri, body["record"].clone()),
        "deleteRecord" => world.lock().records.remove(&uri),
        _ => return StatusCode::UNAUTHORIZED.into_response(),
    };
    Json(json!({})).into_response()
}

async fn subscribe(State(world): Shared, parameters: Parameters, upgrade: WebSocketUpgrade, v2: bool) -> Response {
    if parameter(&parameters, if v2 { "collections" } else { "wantedCollections" }).is_empty() {
        return refuse("InvalidRequest");
    }
    let (cursor, compress) =
        (parameter(&parameters, "cursor").parse().unwrap_or(i64::MAX), parameter(&parameters, "zstdDictionary"));
    let state = world.lock();
    let start = match cursor {
        FIRST_TIME.. => state.log.partition_point(|event| event["time_us"].as_i64() < Some(cursor)).max(state.expired),
        seq if seq as usize >= state.expired => seq as usize,
        _ => return refuse("CursorTooOld"),
    };
    let (stalls, dictionary) = (state.stalls, state.dictionary.clone().filter(|_| !compress.is_empty()));
    drop(state);
    let frame = move |seq, event: &Value| {
        let text = if v2 { as_v2(seq, event).to_string() } else { event.to_string() };
        let packed = |dictionary| zstd::bulk::Compressor::with_dictionary(1, dictionary)?.compress(text.as_bytes());
        dictionary
            .as_deref()
            .and_then(|dictionary| packed(dictionary).ok())
            .map_or_else(|| Message::text(&text), Message::binary)
    };
    upgrade.on_upgrade(move |socket| stream(socket, world, start, stalls, frame))
}

async fn stream(
    mut socket: WebSocket,
    world: Arc<Mutex<World>>,
    mut seq: usize,
    stalls: u32,
    frame: impl Fn(usize, &Value) -> Message,
) {
    loop {
        let next = Some(world.lock())
            .filter(|world| world.stalls == stalls)
            .and_then(|world| Some(frame(seq, world.log.get(seq)?)));
        let open = match next {
            Some(message) => {
                seq += 1;
                socket.send(message).await.is_ok()
            }
            None => tokio::time::timeout(Duration::from_millis(10), socket.recv()).await.is_err(),
        };
        if !open {
            return;
        }
    }
}

fn as_v2(seq: usize, event: &Value) -> Value {
    let kind = event["kind"].as_str().unwrap_or_default();
    let mut payload = if kind == "commit" { event[kind].clone() } else { json!({kind: event[kind]}) };
    payload["$type"] = format!("{SUBSCRIBE}#{kind}").into();
    payload["time"] = json!(event["time_us"].as_i64().map(Time::from_micros));
    (payload["seq"], payload["did"]) = (seq.into(), event["did"].clone());
    json!({"$type": "message", "payload": payload})
}

impl World {
    fn newest(&self, did: &str, collection: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.records.range(format!("at://{did}/{collection}/")..format!("at://{did}/{collection}/~")).rev()
    }

    fn view(&self, uri: &str) -> Option<Value> {
        let (record, did) = (self.records.get(uri)?, uri.split('/').nth(2)?);
        let labels = |subject| Vec::from_iter(self.labelled.get(subject).map(|_| json!({"val": "porn"})));
        let likes =
            self.records.iter().filter(|(at, like)| at.contains(".like/") && like["subject"]["uri"] == uri).count();
        let author = json!({"did": did, "handle": handle(did), "labels": labels(did)});
        let indexed = &record["createdAt"];
        Some(
            json!({"uri": uri, "author": author, "record": record, "indexedAt": indexed, "likeCount": likes, "labels": labels(uri)}),
        )
    }

    fn author_feed(&self, did: &str) -> Value {
        let posts = self.newest(did, "app.bsky.feed.post").map(|(uri, _)| json!({"post": self.view(uri)}));
        let reposts = self.newest(did, "app.bsky.feed.repost").filter_map(|(uri, repost)| {
            let post = self.view(repost["subject"]["uri"].as_str()?)?;
            Some(json!({"post": post, "reason": {"uri": uri, "indexedAt": repost["createdAt"]}}))
        });
        json!({"feed": Vec::from_iter(posts.chain(reposts))})
    }
}
