//! The layer around a node's HTTP routes: it makes each request see all that is acknowledged, and passes a
//! reader's pages to their node.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::Client;
use axum::body::{self, Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use bytes::Bytes;
use ebbtide_store::StoreError;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use tokio::time::{self, timeout};
use tower::ServiceExt;

use crate::nats::{ANSWER_TIME, failed, random_name};
use crate::node::Node;
use crate::peers::{GREETING, Peers};

const GREETINGS: &str = "ebbtide.nodes";
/// Names the node that did a request's work.
const NODE_HEADER: &str = "ebbtide-node";
/// A request waits this long for the stream, which covers an election.
const BARRIER_TIME: Duration = Duration::from_secs(10);
/// How many requests may wait for the stream or for another node.
const WAITING: usize = 1024;
/// A request with a longer body is served where it arrived.
const FORWARDED_BYTES: usize = 64 << 10;

type ReaderOf = dyn Fn(&Request) -> Option<String> + Send + Sync;

struct Gate {
    name: String,
    node: Arc<Node>,
    routes: Router,
    reader_of: Box<ReaderOf>,
    peers: Peers,
    waiting: Semaphore,
}

/// A request or a response between nodes. Its `start` is a method and a URI, or a status.
#[derive(Serialize, Deserialize)]
struct Parcel<Start> {
    start: Start,
    headers: Vec<(String, Vec<u8>)>,
    body: Bytes,
}

type Question = Parcel<(String, String)>;

impl Node {
    /// Makes `routes` the cluster's, and starts to take this node's share of the readers.
    ///
    /// A request for which `reader_of` names a reader goes to that reader's node, and may be answered twice.
    pub async fn serve(
        self: &Arc<Self>,
        routes: Router,
        reader_of: impl Fn(&Request) -> Option<String> + Send + Sync + 'static,
    ) -> Result<Router, StoreError> {
        let (name, node, waiting) = (random_name(), Arc::clone(self), Semaphore::new(WAITING));
        let gate =
            Arc::new(Gate { name, node, routes, reader_of: Box::new(reader_of), peers: Peers::default(), waiting });
        let mut greetings = gate.client().subscribe(GREETINGS).await.map_err(failed)?;
        let mut questions = gate.client().subscribe(inbox(&gate.name)).await.map_err(failed)?;
        let (door, mut ticks) = (Arc::clone(&gate), time::interval(GREETING));
        ticks.set_missed_tick_behavior(time::MissedTickBehavior::Skip);
        tracing::info!(node = gate.name, "joined the cluster");
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = ticks.tick() => drop(tokio::spawn(Arc::clone(&door).greet())),
                    Some(greeting) = greetings.next() => {
                        door.peers.heard_from(String::from_utf8_lossy(&greeting.payload).into());
                    }
                    Some(question) = questions.next() => drop(tokio::spawn(Arc::clone(&door).answer(question))),
                }
            }
        });
        Ok(Router::new().fallback(route).with_state(gate))
    }
}

async fn route(State(gate): State<Arc<Gate>>, request: Request) -> Response {
    let small = request.body().size_hint().upper().is_some_and(|bytes| bytes <= FORWARDED_BYTES as u64);
    let owner = (gate.reader_of)(&request).and_then(|reader| gate.peers.node_of(&reader));
    let Some(owner) = owner.filter(|owner| small && *owner != gate.name) else { return gate.serve_here(request).await };
    let Ok(turn) = gate.waiting.try_acquire() else { return unavailable("this node is overloaded") };
    let (head, body) = request.into_parts();
    let Ok(Ok(body)) = timeout(BARRIER_TIME, body::to_bytes(body, FORWARDED_BYTES)).await else {
        return StatusCode::REQUEST_TIMEOUT.into_response();
    };
    let question = Parcel::new((head.method.to_string(), head.uri.to_string()), &head.headers, body.clone());
    if let Some(response) = gate.ask(&owner, &question).await {
        return response;
    }
    // The other node may be at work on it too.
    drop(turn);
    gate.serve_here(Request::from_parts(head, body.into())).await
}

impl Gate {
    fn client(&self) -> &Client {
        &self.node.cluster.nats.client
    }

    async fn greet(self: Arc<Self>) {
        let _ = timeout(GREETING, self.client().publish(GREETINGS, self.name.clone().into())).await;
    }

    async fn serve_here(&self, request: Request) -> Response {
        let Ok(turn) = self.waiting.try_acquire() else { return unavailable("this node is overloaded") };
        if timeout(BARRIER_TIME, self.node.barrier()).await.is_err() {
            return unavailable("this node cannot catch up with the cluster");
        }
        drop(turn);
        let Ok(mut response) = self.routes.clone().oneshot(request).await;
        response
            .headers_mut()
            .extend(HeaderValue::from_str(&self.name).map(|name| (HeaderName::from_static(NODE_HEADER), name)));
        response
    }

    async fn ask(&self, owner: &str, question: &Question) -> Option<Response> {
        let asked = Instant::now();
        let Ok(Ok(reply)) = timeout(ANSWER_TIME, self.client().request(inbox(owner), question.encode())).await else {
            self.peers.suspect(owner, asked);
            return None;
        };
        let answer: Parcel<u16> = postcard::from_bytes(&reply.payload).ok()?;
        // While the operator's token is being changed, the other node may not know it yet.
        let status = StatusCode::from_u16(answer.start).ok().filter(|&status| status != StatusCode::UNAUTHORIZED)?;
        Some((status, answer.header_map(), Body::from(answer.body)).into_response())
    }

    /// An empty answer tells the asking node to do the work itself.
    async fn answer(self: Arc<Self>, message: async_nats::Message) {
        let answer = self.work_on(&message.payload).await.unwrap_or_default();
        if let Some(reply) = message.reply {
            let _ = self.client().publish(reply, answer).await;
        }
    }

    async fn work_on(&self, question: &[u8]) -> Option<Bytes> {
        let question: Question = postcard::from_bytes(question).ok()?;
        let (method, uri) = &question.start;
        let mut request = Request::builder().method(&**method).uri(uri).body(question.body.clone().into()).ok()?;
        *request.headers_mut() = question.header_map();
        (self.reader_of)(&request)?;
        let (head, body) = self.serve_here(request).await.into_parts();
        let body = body::to_bytes(body, self.client().server_info().max_payload / 10 * 9).await.ok()?;
        Some(Parcel::new(head.status.as_u16(), &head.headers, body).encode())
    }
}

impl<Start: Serialize> Parcel<Start> {
    fn new(start: Start, headers: &HeaderMap, body: Bytes) -> Self {
        Self {
            start,
            headers: headers.iter().map(|(name, value)| (name.to_string(), value.as_bytes().into())).collect(),
            body,
        }
    }

    fn encode(&self) -> Bytes {
        postcard::to_stdvec(self).expect("a parcel is plain data").into()
    }

    fn header_map(&self) -> HeaderMap {
        let parse =
            |(name, value): &(String, Vec<u8>)| Some((name.parse().ok()?, HeaderValue::from_bytes(value).ok()?));
        self.headers.iter().filter_map(parse).collect::<Vec<(HeaderName, _)>>().into_iter().collect()
    }
}

fn inbox(node: &str) -> String {
    format!("ebbtide.node.{node}")
}

/// Problem details, as the routes' own errors are.
fn unavailable(why: &str) -> Response {
    let detail = format!("{why}; try again, or try another node");
    let problem = Json(serde_json::json!({ "title": "Service Unavailable", "status": 503, "detail": detail }));
    let headers = [(header::CONTENT_TYPE, "application/problem+json"), (header::RETRY_AFTER, "1")];
    (StatusCode::SERVICE_UNAVAILABLE, headers, problem).into_response()
}
