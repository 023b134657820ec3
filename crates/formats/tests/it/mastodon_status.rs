use ebbtide_events::{Event, Verb};
use ebbtide_formats::html_to_text;
use ebbtide_formats::mastodon_status::{Observer, Status, Withheld, estimated};
use serde_json::{Value, json};

use crate::{posts, time};

const WRITTEN: &str = "2026-03-01T09:00:00Z";
const VIEWER: &str = "acct:ana@home.example";

pub fn status(id: &str, acct: &str, extra: Value) -> Value {
    let account = json!({"id": 7, "acct": acct, "url": format!("https://home.example/@{acct}")});
    let mut status = json!({
        "id": id, "uri": format!("https://home.example/s/{id}"), "created_at": WRITTEN, "account": account,
        "visibility": "public", "content": "<p>Spring tide</p>",
    });
    status.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    status
}

fn in_home(status: Value) -> Result<Vec<Event>, Withheld> {
    let observed_at = Some(time("2026-03-02T00:00:00Z"));
    let observer = Observer { viewer: Some(VIEWER), home: true, observed_at, ..Observer::default() };
    serde_json::from_value::<Status>(status).unwrap().events(&observer)
}

#[test]
fn html_becomes_the_text_a_reader_sees() {
    for (html, text) in [
        ("<p>a &amp; b<br>c</p><p>d &lt;3</p>", "a & b\nc\n\nd <3"),
        (r#"<a href="https://x.example/long/path"><span>x.example/lo</span>…</a>"#, "https://x.example/long/path"),
        (r#"<a href="https://x.example/">the tide</a>"#, "the tide https://x.example/"),
        (r#"<a href="https://x.example/@bo">@<span>bo</span></a> hi"#, "@bo hi"),
        (r#"<p class="quote-inline">RE: <a href="https://x.example/1">x</a></p><p>yes</p>"#, "yes"),
        ("<script>alert(1)</script>1 < 2", "1 < 2"),
    ] {
        assert_eq!(html_to_text(html), text);
    }
}

#[test]
fn a_boost_is_a_repost_and_a_delivery_at_its_own_time() {
    let boosted = "2026-03-01T12:00:00Z";
    let inner = status("1", "Bo@far.example", json!({"favourited": true, "favourites_count": 3}));
    let events = in_home(status("2", "cy", json!({"reblog": inner, "created_at": boosted}))).unwrap();
    let uri = "https://home.example/s/1";
    assert_eq!(posts(&events).iter().map(|post| &*post.author).collect::<Vec<_>>(), ["acct:bo@far.example"]);
    assert!(events.contains(&Event::action(Verb::Repost, "acct:cy@home.example", uri, time(boosted))));
    assert!(events.contains(&Event::action(Verb::Deliver, VIEWER, uri, time(boosted))));
    assert!(events.contains(&estimated(Verb::Like, VIEWER, uri, time(WRITTEN))));
    let counts = events.iter().find(|event| event.type_name() == "counts").unwrap();
    assert_eq!(counts.time(), time("2026-03-02T00:00:00Z"));
}

#[test]
fn direct_and_hidden_statuses_give_nothing_and_unknown_audiences_are_private() {
    assert_eq!(in_home(status("1", "bo", json!({"visibility": "direct"}))), Err(Withheld::Direct));
    let filter =
        |end| json!({"filtered": [{"filter": {"context": ["home"], "filter_action": "hide", "expires_at": end}}]});
    assert_eq!(in_home(status("1", "bo", filter(None))), Err(Withheld::Filtered));
    assert!(in_home(status("1", "bo", filter(Some(WRITTEN)))).is_ok());
    let events = in_home(status("1", "bo", json!({"visibility": "list"}))).unwrap();
    assert_eq!(posts(&events)[0].audience.as_deref(), Some("private"));
}

#[test]
fn only_accepted_and_bare_quotes_are_kept() {
    let quoted = status("1", "bo", json!({}));
    let wrapped = |state| json!({"state": state, "quoted_status": quoted});
    for (quote, kept) in [(wrapped("accepted"), true), (quoted.clone(), true), (wrapped("revoked"), false)] {
        let events = in_home(status("2", "cy", json!({"quote": quote}))).unwrap();
        assert_eq!(posts(&events).len(), 1 + usize::from(kept));
        assert_eq!(posts(&events).last().unwrap().quote_of.is_some(), kept);
    }
}

#[test]
fn a_private_status_from_snac_is_taken_for_a_direct_message() {
    let private = |id: &str| in_home(status(id, "bo", json!({"visibility": "private"})));
    assert_eq!(private("17723556000123456789abcdef0123456789abcdef"), Err(Withheld::Direct));
    assert!(private("116152695429120000").is_ok());
}
