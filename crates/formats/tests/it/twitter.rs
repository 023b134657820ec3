use ebbtide_events::{Event, Tie, Verb};
use serde_json::{Value, json};

use crate::support::{Folder, load, owned_by, plain, read, refuses, time, zip};

/// Issued at 2020-01-01T00:00:00Z.
const SNOWFLAKE: &str = "1212161512043446272";

pub fn repost() -> Value {
    let original = json!({
        "id_str": "1", "created_at": "Sun Mar 01 09:00:00 +0000 2026", "user": {"id_str": "20", "screen_name": "bo"},
        "text": "Ebb…", "favorite_count": 4.0,
        "extended_tweet": {
            "full_text": "Ebb &amp; flow https://t.co/abc @cy",
            "entities": {"urls": [{"url": "https://t.co/abc", "expanded_url": "https://tide.example/"}], "user_mentions": [{"id": 30}]},
        },
    });
    json!({
        "id_str": "2", "created_at": "Sun Mar 01 10:00:00 +0000 2026", "user": {"id_str": "10", "screen_name": "ana"},
        "text": "RT @bo: Ebb…", "retweeted_status": original,
    })
}

pub fn archive() -> Vec<(&'static str, String)> {
    let file = |kind: &str, elements: Value| format!("window.YTD.{kind}.part0 = {elements:#}");
    let tweet = |id: &str, text: &str| {
        let entities = json!({"user_mentions": [{"id_str": "20", "screen_name": "Bo"}]});
        json!([{"tweet": {"id_str": id, "full_text": text, "created_at": "Sun Mar 01 09:00:00 +0000 2026", "entities": entities}}])
    };
    let note = json!({"createdAt": "2026-03-01T09:00:01.000Z", "core": {"text": format!("{}end", "long ".repeat(20))}});
    vec![
        ("data/account.js", file("account", json!([{"account": {"accountId": "10", "username": "ana"}}]))),
        ("data/tweets.js", file("tweets", tweet("1", &format!("{}…", "long ".repeat(10))))),
        ("data/tweets-part1.js", file("tweets", tweet("2", "RT @bo: Spring tide"))),
        ("data/note-tweet.js", file("note_tweet", json!([{"noteTweet": note}]))),
        ("data/like.js", file("like", json!([{"like": {"tweetId": SNOWFLAKE, "fullText": "Neap tide"}}]))),
        ("data/following.js", file("following", json!([{"following": {"accountId": "20"}}]))),
        ("data/direct-messages.js", "never opened".to_owned()),
    ]
}

#[test]
fn a_repost_brings_its_whole_original() {
    let loaded = read("tweets.jsonl", repost().to_string(), &plain());
    let (post, reposted) = (loaded.posts()[0], time("2026-03-01T10:00:00Z"));
    assert_eq!((&*post.text, &post.mentions[..]), ("Ebb & flow https://tide.example/ @cy", &["30".to_owned()][..]));
    assert_eq!((post.time, post.seen_at), (time("2026-03-01T09:00:00Z"), Some(reposted)));
    assert_eq!(loaded.of("repost"), [Event::action(Verb::Repost, "10", "1", reposted)]);
    assert!(loaded.of("counts")[0].time() > reposted);
}

#[test]
fn a_bare_tweet_is_dated_by_its_id_and_needs_an_owner() {
    let page = json!({"data": [{"id": SNOWFLAKE, "text": "Tide"}], "meta": {}}).to_string();
    assert_eq!(read("page.json", &page, &plain()).unused("without an author"), 1);
    let loaded = read("page.json", &page, &owned_by("10"));
    assert_eq!((&*loaded.posts()[0].author, loaded.posts()[0].time), ("10", time("2020-01-01T00:00:00Z")));
}

#[test]
fn follow_lists_come_in_several_shapes() {
    let expected = [Event::relation(Tie::Follow, "10", "20", time("1970-01-01T00:00:00Z"))];
    let twarc = json!({"data": [{"id": "10", "username": "ana"}], "__twarc": {"url": "https://api.example/2/users/20/followers?a"}});
    assert_eq!(read("list.jsonl", twarc.to_string(), &plain()).of("follow"), expected);
    assert_eq!(read("list.json", r#"{"ids":[20],"next_cursor":0}"#, &owned_by("10")).events, expected);
    assert_eq!(read("following.txt", "20\r\n\r\n", &owned_by("10")).events, expected);
    assert_eq!(read("follows.txt", "# follower, followed\n10\t20", &plain()).events, expected);
    refuses("following.txt", "20", &plain(), "--user ID");
}

#[test]
fn an_archive_reads_the_same_packed_or_not() {
    let (loaded, folder) = (read("twitter.zip", zip(&archive()), &plain()), Folder::new());
    archive().into_iter().for_each(|(name, content)| drop(folder.write(&format!("twitter/{name}"), content)));
    assert_eq!(load(folder.path(), &plain()).unwrap().events, loaded.events);

    let [reposted, own, liked] = loaded.posts()[..] else { panic!("{loaded:?}") };
    assert!(own.author == "10" && own.text.ends_with("long end"));
    assert_eq!((&*reposted.author, &*reposted.text, &*liked.text), ("20", "Spring tide", "Neap tide"));
    assert_eq!(["repost", "like", "follow", "user"].map(|kind| loaded.count(kind)), [1, 1, 1, 2]);
    assert!(loaded.events.iter().all(|event| !matches!(event, Event::Action(action) if !action.time_estimated)));

    let alone = load(&folder.path().join("twitter/data/following.js"), &plain()).unwrap();
    assert_eq!(alone.of("follow"), loaded.of("follow"), "the account.js beside it names the owner");
}
