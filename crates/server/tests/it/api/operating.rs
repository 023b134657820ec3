//! A server that looks after itself.

use std::net::SocketAddr;
use std::time::Duration;

use ebbtide_server::Server;
use ebbtide_store::Store;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::support::*;

async fn listening(site: &Site) -> (SocketAddr, JoinHandle<()>) {
    let server = Server::bind(site.app.clone()).await.unwrap();
    (server.address(), tokio::spawn(server.run(std::future::pending())))
}

/// Returns once the server is waiting for the body.
async fn begin_upload(address: SocketAddr, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(address).await.unwrap();
    let head = format!("POST /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {OPERATOR}\r\n");
    stream
        .write_all(format!("{head}Content-Length: {length}\r\nExpect: 100-continue\r\n\r\n").as_bytes())
        .await
        .unwrap();
    let mut reply = [0; 25];
    stream.read_exact(&mut reply).await.unwrap();
    assert_eq!(&reply, b"HTTP/1.1 100 Continue\r\n\r\n");
    stream
}

async fn eventually(condition: impl AsyncFn() -> bool) {
    let waiting = async {
        while !condition().await {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(Duration::from_secs(120), waiting).await.unwrap();
}

#[tokio::test]
async fn it_trains_by_itself_and_serves_meanwhile() {
    let site = Site::configured(timeline_of(520), |config| config.server.listen.set_port(0)).await;
    listening(&site).await;
    eventually(async || {
        assert_eq!(ids(&site.page("ana", "").await).len(), 20);
        site.get("/v1/status").await.ok()["trained_at"].is_string()
    })
    .await;
}

#[tokio::test]
async fn it_sees_what_another_program_adds() {
    let site = Site::with([]).await;
    Store::open(site.folder.path()).unwrap().append(timeline_of(3).collect(), &[]).unwrap();
    assert_eq!(ids(&site.page("ana", "").await).len(), 3);
}

#[tokio::test]
async fn stopping_lets_a_request_under_way_finish() {
    let site = Site::configured([], |config| config.server.listen.set_port(0)).await;
    let ((address, running), batch) = (listening(&site).await, lines(timeline_of(3)));
    let (_idle, mut upload) = (TcpStream::connect(address).await.unwrap(), begin_upload(address, batch.len()).await);
    site.app.stop();
    tokio::task::yield_now().await;

    let mut reply = String::new();
    upload.write_all(batch.as_bytes()).await.unwrap();
    upload.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 200"), "{reply}");
    running.await.unwrap();
    assert_eq!(ids(&site.restarted(|_| {}).page("ana", "").await).len(), 3);
}

#[tokio::test]
async fn overload_is_shed_while_health_still_answers() {
    let site = Site::configured([], |config| {
        config.server.listen.set_port(0);
        config.limits.requests_in_flight = 2.try_into().unwrap();
    });
    let site = site.await;
    let (address, _) = listening(&site).await;
    let stalled = [begin_upload(address, 10).await, begin_upload(address, 10).await];
    let shed = site.get("/v1/topics").await;
    shed.problem(503);
    assert!(shed.headers.contains_key("retry-after"));
    site.get("/health").await.ok();

    drop(stalled);
    eventually(async || site.get("/v1/topics").await.status == 200).await;
}

#[tokio::test]
async fn a_reader_past_their_rate_holds_up_nobody_else() {
    let site = Site::configured([], |config| config.limits.reader_requests_per_second = 1.try_into().unwrap()).await;
    let (ana, bo) = (site.token("ana").await, site.token("bo").await);
    eventually(async || site.call(&ana, "GET /v1/topics", "").await.status == 429).await;
    for token in [&bo, OPERATOR] {
        site.call(token, "GET /v1/topics", "").await.ok();
    }
}

#[tokio::test]
async fn metrics_and_health_show_requests_events_and_lag_but_name_no_reader() {
    let site = Site::with(timeline_of(3)).await;
    let source = site.app.sources.monitor("mastodon", "bo@social.example");
    source.progressed(ebbtide_connectors::SourceState::Polling, ago(10));
    site.page("ana", "").await;
    let (metrics, health) = (site.get("/metrics").await.text, site.get("/health").await);
    for line in [
        r#"ebbtide_http_request_duration_seconds_count{route="/v1/readers/{id}/timeline",status="200"} 1"#,
        "ebbtide_events_total 13",
        r#"ebbtide_source_lag_seconds{kind="mastodon""#,
    ] {
        assert!(metrics.contains(line), "{line} is not in {metrics}");
    }
    assert!(health.ok()["lag_seconds"].as_f64().unwrap() >= 600.0);
    assert!(!metrics.contains("ana") && !health.text.contains("social.example"));
}
