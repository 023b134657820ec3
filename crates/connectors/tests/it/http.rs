//! The shared client: retries, limits, tokens and sockets.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use axum::Router;
use axum::extract::ws::{Message, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::{MethodRouter, any, get};
use ebbtide_connectors::http::{Client, Failure, Liveness, Priority, Reach, Secret, Settings, Url};
use ebbtide_connectors::mock::{MockServer, quick_settings};

async fn serve(route: MethodRouter) -> MockServer {
    MockServer::start(Router::new().route("/", route)).await
}

/// Answers with each status in turn, and counts the requests.
async fn answering(statuses: &'static [u16]) -> (MockServer, Arc<AtomicU32>) {
    let requests = Arc::new(AtomicU32::new(0));
    let count = requests.clone();
    let next = move || std::future::ready(StatusCode::from_u16(statuses[count.fetch_add(1, SeqCst) as usize]).unwrap());
    (serve(any(next)).await, requests)
}

#[tokio::test]
async fn only_passing_failures_of_repeatable_requests_are_retried() {
    let client = Client::new(quick_settings());
    let (server, requests) = answering(&[503, 429, 502, 200, 404, 503]).await;
    assert!(client.get(server.url("/")).send().await.is_ok());
    assert_eq!(client.get(server.url("/")).send().await.err().unwrap().status(), Some(StatusCode::NOT_FOUND));
    assert!(client.post(server.url("/")).send().await.err().unwrap().is_transient());
    assert_eq!(requests.load(SeqCst), 6);
}

#[tokio::test]
async fn a_post_reaches_a_server_that_answers_once_on_each_connection() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url: Url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
    let answer_once = |mut stream: std::net::TcpStream| {
        let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        assert!(head.count() > 0);
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").unwrap();
        // It hangs up as late as can be: when the next request has begun.
        stream.read_exact(&mut [0]).ok();
    };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten().take(3) {
            std::thread::spawn(move || answer_once(stream));
        }
    });
    let client = Client::new(quick_settings());
    client.get(url.clone()).send().await.unwrap();
    client.post(url.clone()).send().await.unwrap();
    client.post(url).send().await.unwrap();
}

#[tokio::test]
async fn a_stall_times_out_and_a_flood_is_cut_off() {
    let stalling = serve(get(std::future::pending::<()>)).await;
    let impatient = Client::new(Settings { timeout: Duration::from_millis(20), ..quick_settings() });
    assert!(matches!(impatient.get(stalling.url("/")).send().await.err().unwrap().failure, Failure::Timeout));

    let flooding = serve(get(async || "x".repeat(2000))).await;
    let small = Client::new(Settings { max_body_bytes: 1000, ..quick_settings() });
    assert!(matches!(small.get(flooding.url("/")).send().await.err().unwrap().failure, Failure::TooLarge(1000)));
}

#[tokio::test]
async fn a_person_is_told_when_the_allowance_returns() {
    let server = serve(get(async || (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "600")]))).await;
    let error = Client::new(quick_settings()).get(server.url("/")).priority(Priority::Interactive).send().await.err();
    assert!(matches!(error.unwrap().failure, Failure::Limited(_)));
}

#[tokio::test]
async fn a_token_stays_with_its_origin() {
    let echo = || get(async |headers: HeaderMap| headers.contains_key("authorization").to_string());
    let other = serve(echo()).await;
    let elsewhere = other.url("/?max_id=7");
    let link = [("link", format!(r#"<{elsewhere}>; rel="next", </?min_id=9>; rel="prev""#))];
    let routes = Router::new()
        .route("/", echo())
        .route("/moved", get(Redirect::temporary(elsewhere.as_str())))
        .route("/list", get(async move || link));
    let own = MockServer::start(routes).await;
    let client = Client::new(quick_settings()).with_token(&own.url("/"), Secret::new("hunter2"));

    assert_eq!(client.get(own.url("/")).send().await.unwrap().body, "true");
    assert_eq!(client.get(elsewhere).send().await.unwrap().body, "false");
    assert_eq!(client.get(own.url("/list")).send().await.unwrap().link("next"), Some(own.url("/list?max_id=7")));
    let moved = client.get(own.url("/moved")).query("code", "hunter2").send().await.err().unwrap();
    assert_eq!(moved.status(), Some(StatusCode::TEMPORARY_REDIRECT));
    assert!(!format!("{moved} {moved:?} {client:?}").contains("hunter2"));
}

#[tokio::test]
async fn a_guarded_client_does_not_reach_loopback() {
    let (server, requests) = answering(&[200]).await;
    let client = Client::new(Settings::new(Reach::Public));
    let by_name = format!("https://localhost:{}/", server.url("/").port().unwrap());
    for url in [server.url("/"), by_name.parse().unwrap()] {
        assert!(matches!(client.get(url).send().await.err().unwrap().failure, Failure::OutOfReach));
    }
    assert_eq!(requests.load(SeqCst), 0);
}

#[tokio::test]
async fn a_socket_that_falls_silent_times_out() {
    let greet_then_hang = async |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |mut socket| {
            socket.send(Message::text("hello")).await.unwrap();
            std::future::pending::<()>().await;
        })
    };
    let server = serve(get(greet_then_hang)).await;
    let idle = Duration::from_millis(200);
    for liveness in [Liveness::Messages(idle), Liveness::Heartbeats(idle)] {
        let mut socket = Client::new(quick_settings()).socket(&server.url("/"), liveness).await.unwrap();
        assert_eq!(socket.receive().await.unwrap(), "hello");
        assert!(matches!(socket.receive().await.unwrap_err().failure, Failure::Timeout));
    }
}
