use ebbtide_events::{Event, Tie};
use serde_json::{Value, json};

use crate::support::{gzip, owned_by, plain, read, refuses, time, zip};

const ANA: &str = "acct:ana@tide.example";
const PUBLIC: &str = "https://www.w3.org/ns/activitystreams#Public";
const LIKED: &str = "https://sea.example/users/bo/statuses/116153096601600000";

fn export() -> Vec<(&'static str, String)> {
    let activity = |kind: &str, to: &str, cc: &str, object: Value| json!({"type": kind, "published": "2026-03-01T09:00:00Z", "to": [to], "cc": [cc], "object": object});
    let note = |id: &str| json!({"id": id, "content": "<p>Ebb &amp;<br>flow</p>", "summary": "tides", "tag": [{"type": "Mention", "name": "@cy"}]});
    let followers = "https://tide.example/users/ana/followers";
    let items = [
        activity("Create", PUBLIC, followers, note("public")),
        activity("Create", followers, PUBLIC, note("unlisted")),
        activity("Create", followers, "", note("private")),
        activity("Create", "https://sea.example/users/bo", "", note("direct")),
        activity("Announce", PUBLIC, followers, LIKED.into()),
    ];
    vec![
        ("actor.json", json!({"id": "https://tide.example/users/ana", "preferredUsername": "ana"}).to_string()),
        ("outbox.json", json!({"orderedItems": items, "type": "OrderedCollection"}).to_string()),
        ("likes.json", json!({"orderedItems": [LIKED]}).to_string()),
        ("bookmarks.json", json!({"orderedItems": []}).to_string()),
    ]
}

#[test]
fn an_export_gives_posts_boosts_and_likes_but_no_direct_message() {
    let loaded = read("archive.zip", zip(&export()), &plain());
    let audiences: Vec<_> = loaded.posts().iter().map(|post| post.audience.as_deref()).collect();
    assert_eq!((audiences, loaded.unused("direct")), (vec![None, Some("unlisted"), Some("private")], 1));
    let post = loaded.posts()[0];
    assert_eq!((&*post.author, &*post.text, post.warning.as_deref()), (ANA, "Ebb &\nflow", Some("tides")));
    assert_eq!(post.mentions, ["acct:cy@tide.example"]);
    let [Event::Action(like)] = &loaded.of("like")[..] else { panic!("{loaded:?}") };
    assert_eq!((like.time, like.time_estimated, loaded.count("repost")), (time("2026-03-01T09:00:00Z"), true, 1));
}

#[test]
fn an_older_export_is_a_tarball() {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, content) in export() {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, name, content.as_bytes()).unwrap();
    }
    let loaded = read("archive.tar.gz", gzip(&tar.into_inner().unwrap()), &plain());
    assert_eq!(loaded.events, read("archive.zip", zip(&export()), &plain()).events);
}

#[test]
fn a_list_needs_its_owner() {
    let follows = "Account address,Show boosts,Notify on new posts,Languages\nBo@sea.example,true,false,\"en, pt\"\n";
    refuses("following_accounts.csv", follows, &plain(), "--user NAME@SERVER");
    let tie = |tie| [Event::relation(tie, ANA, "acct:bo@sea.example", time("1970-01-01T00:00:00Z"))];
    let owner = owned_by("@ana@tide.example");
    assert_eq!(read("renamed.csv", follows, &owner).events, tie(Tie::Follow));
    assert_eq!(read("renamed.csv", format!("sep=,\nMy follows\n\n{follows}"), &owner).events, tie(Tie::Follow));
    assert_eq!(read("blocked_accounts (1).csv", "bo@sea.example\r\n", &owner).events, tie(Tie::Block));
    assert_eq!(read("bookmarks.csv", LIKED, &owner).count("bookmark"), 1);
}

#[test]
fn a_stream_deletes_what_it_brought() {
    let account = json!({"id": "1", "acct": "bo@sea.example"});
    let status = json!({"id": "7", "uri": LIKED, "created_at": "2026-03-01T09:00:00Z", "account": account});
    let frame =
        |event: &str, payload: String| json!({"stream": ["user"], "event": event, "payload": payload}).to_string();
    let frames = [frame("update", status.to_string()), frame("delete", "7".into()), frame("delete", "8".into())];
    let loaded = read("stream.jsonl", frames.join("\n"), &owned_by("ana@tide.example"));
    assert_eq!(["post", "deliver", "delete"].map(|kind| loaded.count(kind)), [1, 1, 1]);
    assert_eq!(loaded.unused("not in the file"), 1);
}
