use ebbtide_events::{Event, Time, Verb};
use ebbtide_formats::jetstream::{Change, Frame, Message, Unbounded};
use serde_json::{Value, json};

use crate::{posts, time};

const DID: &str = "did:plc:ana";
const POST: &str = "at://did:plc:bo/app.bsky.feed.post/1";

fn arrived() -> Time {
    time("2026-03-01T09:00:00Z")
}

pub fn commit(operation: &str, collection: &str, record: Value) -> Value {
    let body =
        json!({"operation": operation, "collection": format!("app.bsky.{collection}"), "rkey": "k", "record": record});
    v1("commit", body)
}

fn v1(kind: &str, body: Value) -> Value {
    json!({"did": DID, "time_us": arrived().micros(), "kind": kind, kind: body})
}

fn message(frame: &Value) -> Message {
    match Frame::parse(&frame.to_string()) {
        Ok(Frame::Message(message)) => message,
        other => panic!("{other:?}"),
    }
}

fn events(frames: &[Value]) -> Vec<Event> {
    let mut memory = Unbounded::default();
    frames.iter().filter_map(|frame| message(frame).into_event(&mut memory).ok()).collect()
}

#[test]
fn both_versions_say_the_same() {
    let old = commit("create", "feed.like", json!({"subject": {"uri": POST}}));
    let mut payload = old["commit"].clone();
    let envelope =
        json!({"$type": "network.bsky.jetstream.subscribeEvents#commit", "seq": 9, "did": DID, "time": arrived()});
    payload.as_object_mut().unwrap().extend(envelope.as_object().unwrap().clone());
    let new = message(&json!({"$type": "message", "payload": payload}));
    assert_eq!(new, Message { seq: Some(9), ..message(&old) });
    assert_eq!(
        Frame::parse(r#"{"$type":"error","error":"ConsumerTooSlow"}"#),
        Ok(Frame::Error("ConsumerTooSlow".into()))
    );
}

#[test]
fn a_deleted_like_undoes_the_remembered_one() {
    let like = commit("create", "feed.like", json!({"subject": {"uri": POST}}));
    let unlike = commit("delete", "feed.like", Value::Null);
    let expected = Event::action(Verb::Like, DID, POST, arrived());
    assert_eq!(events(&[unlike.clone(), like, unlike]), [expected.clone(), expected.undone()]);
}

#[test]
fn a_post_has_whole_links_and_is_never_from_the_future() {
    let link = |start, end| json!({"index": {"byteStart": start, "byteEnd": end}, "features": [{"uri": "https://x.example/long"}]});
    let record = json!({
        "text": "é x.example/l...", "createdAt": "2999-01-01T00:00:00Z", "facets": [link(3, 17), link(1, 99)],
        "embed": {"record": {"record": {"uri": POST}}, "media": {"images": [{"alt": "a gull"}]}},
    });
    let events = events(&[commit("create", "feed.post", record)]);
    let post = posts(&events)[0];
    assert_eq!((&*post.text, post.time), ("é https://x.example/long", arrived()));
    assert_eq!((post.quote_of.as_deref(), post.media[0].alt.as_deref()), (Some(POST), Some("a gull")));
}

#[test]
fn a_new_handle_leaves_a_suspended_account_hidden() {
    let frames = [v1("account", json!({"active": false})), v1("identity", json!({"handle": "ana.example"}))];
    assert!(matches!(&events(&frames)[1], Event::User(user) if user.hidden && user.handle.is_some()));
    assert_eq!(events(&[v1("account", json!({"active": false, "status": "deleted"}))])[0].type_name(), "forget");
}

#[test]
fn a_bad_record_keeps_its_place_in_the_stream() {
    let bad = message(&commit("create", "graph.follow", json!({"subject": 5})));
    assert!(matches!(bad.change, Change::Invalid(_)));
    assert_eq!(bad.time, arrived());
}
