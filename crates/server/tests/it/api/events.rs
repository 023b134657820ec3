//! Events in.

use axum::body::{Body, Bytes};
use axum::http::Request;
use futures_util::stream;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_batch_is_visible_at_once_durable_and_safe_to_repeat() {
    let site = Site::with([]).await;
    let batch = format!("\u{feff}{}\r\n", lines(timeline_of(3)).replace('\n', "\r\n"));
    for _ in 0..2 {
        assert_eq!(site.call(OPERATOR, "POST /v1/events", &batch).await.ok(), json!({ "accepted": 13 }));
        assert_eq!(ids(&site.page("ana", "ranker=newest").await), ["p0", "p1", "p2"]);
    }
    assert_eq!(ids(&site.restarted(|_| {}).page("ana", "").await).len(), 3);
}

#[tokio::test]
async fn one_bad_line_rejects_the_batch_and_is_named() {
    let site = Site::with([]).await;
    let batch = lines(timeline_of(1)) + "\n" + r#"{"type":"like","user":"ana","time":"2026-03-01T09:00:00Z"}"#;
    let reply = site.call(OPERATOR, "POST /v1/events", batch).await;
    let detail = reply.problem(400);
    assert!(detail.starts_with("line 13: ") && detail.contains("`post`") && reply.text.contains(r#""line":13"#));
    assert_eq!(site.get("/v1/status").await.ok()["events"], 0);
}

#[tokio::test]
async fn a_body_past_the_limit_is_refused_without_reading_it_all() {
    let site = Site::configured([], |config| config.limits.events_megabytes = 1.try_into().unwrap()).await;
    for path in ["/v1/events", "/v1/readers/ana/rank", "/v1/readers/ana/feedback"] {
        let endless = Body::from_stream(stream::repeat_with(|| Ok::<_, String>(Bytes::from_static(&[b'\n'; 4096]))));
        for body in [endless, Body::from(vec![b'\n'; 2 << 20])] {
            let request = Request::post(path).header("authorization", format!("Bearer {OPERATOR}"));
            site.send(request.body(body).unwrap()).await.problem(413);
        }
    }
}
