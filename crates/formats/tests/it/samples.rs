//! Real files of other programs, against the counts published with them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::{env, fs};

use ebbtide_events::{Event, Post};
use serde_json::Value;

use crate::support::{Loaded, load, owned_by, plain};

fn path(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("EBBTIDE_SHARED").expect("EBBTIDE_SHARED names the reference data"))
        .join("samples")
        .join(name)
}

fn sample(name: &str) -> Loaded {
    load(&path(name), &plain()).unwrap()
}

fn count(posts: &[&Post], test: impl Fn(&Post) -> bool) -> usize {
    posts.iter().filter(|post| test(post)).count()
}

fn authors(loaded: &Loaded) -> usize {
    loaded.posts().iter().map(|post| &post.author).collect::<HashSet<_>>().len()
}

/// The ids of a file's own tweets, without those that they embed or include.
fn top_level_ids(name: &str) -> HashSet<String> {
    let text = fs::read_to_string(path(name)).unwrap();
    let tweets = text.lines().flat_map(serde_json::from_str::<Value>).flat_map(|line| match &line["data"] {
        Value::Array(page) => page.clone(),
        Value::Null => vec![line],
        tweet => vec![tweet.clone()],
    });
    let id = |tweet: Value| {
        tweet["edit_history_tweet_ids"][0]
            .as_str()
            .or(tweet["id_str"].as_str())
            .or(tweet["id"].as_str())
            .map(String::from)
    };
    tweets.filter_map(id).collect()
}

#[test]
#[ignore = "needs the reference data"]
fn tweets() {
    // Tweets in all, and of them reposts, replies and quotes.
    let expected = [
        ("v1-timeline", [20, 6, 2, 0]),
        ("v1-extended", [3, 1, 1, 1]),
        ("v1-stream", [1, 0, 0, 0]),
        ("v2-page", [100, 47, 31, 8]),
        ("v2-flat", [20, 8, 5, 0]),
        ("v2-stream-truncated", [7, 0, 3, 1]),
        ("v2-edited", [1, 0, 0, 0]),
        ("v2-compliance", [0; 4]),
    ];
    for (name, counts) in expected {
        let name = format!("twitter/{name}.jsonl");
        let (loaded, mut ids) = (sample(&name), top_level_ids(&name));
        let own: Vec<&Post> = loaded.posts().into_iter().filter(|post| ids.remove(&post.id)).collect();
        let (replies, quotes) =
            (count(&own, |post| post.reply_to.is_some()), count(&own, |post| post.quote_of.is_some()));
        assert_eq!([own.len() + loaded.count("repost"), loaded.count("repost"), replies, quotes], counts, "{name}");
    }
    let stream = sample("twitter/v1-stream.jsonl");
    assert_eq!((stream.count("delete"), stream.unused("lists of accounts"), stream.unused("control")), (1, 1, 1));
    assert_eq!(sample("twitter/v2-stream-truncated.jsonl").unused("cut off"), 1);
    assert_eq!(sample("twitter/v2-compliance.jsonl").count("delete"), 2);
}

#[test]
#[ignore = "needs the reference data"]
fn x_archives() {
    let quotes = sample("x-archive/bluthquotes/tweets.js");
    assert_eq!(
        [quotes.count("post"), quotes.count("repost"), count(&quotes.posts(), |it| it.reply_to.is_some())],
        [6, 2, 1]
    );
    assert_eq!(sample("x-archive/fixtures/tweets.js").count("repost"), 3);
    assert_eq!(sample("x-archive/fixtures/following.js").count("follow"), 2);
    assert_eq!(["repost", "follow"].map(|kind| sample("x-archive/fixtures").count(kind)), [3, 2]);
}

#[test]
#[ignore = "needs the reference data"]
fn jetstream_captures() {
    let kinds = ["post", "repost", "like", "follow", "block", "delete"];
    // The post with empty text gets the address of its link card.
    let is_wordless = |post: &Post| post.id.ends_with("/3mptbyproxc2q") && post.text.starts_with("https://");
    let window = sample("jetstream/v1-window.jsonl");
    assert_eq!(kinds.map(|kind| window.count(kind)), [17, 15, 105, 6, 1, 1]);
    assert_eq!([count(&window.posts(), |it| it.reply_to.is_some()), count(&window.posts(), is_wordless)], [8, 1]);
    assert_eq!([window.unused("undoings"), window.unused("other collections")], [3, 2]);
    let each = sample("jetstream/v1-kinds.jsonl");
    assert_eq!((kinds.map(|kind| each.count(kind)), each.unused("other collections")), ([1, 1, 1, 1, 1, 0], 2));
    assert_eq!([window, each].map(|loaded| loaded.tally.events() + loaded.unused("")), [152, 9]);
}

#[test]
#[ignore = "needs the reference data"]
fn mastodon_replies() {
    let read = |name: &str| sample(&format!("mastodon/{name}.json"));
    let (public, tagged, home) = (read("bigbone/public_timeline"), read("bigbone/tag_timeline"), read("recorded/home"));
    assert_eq!([&public, &tagged, &home].map(|it| (it.count("post"), authors(it))), [(20, 19), (20, 17), (11, 2)]);
    assert_eq!(
        [count(&tagged.posts(), |it| it.reply_to.is_some()), count(&tagged.posts(), |it| !it.media.is_empty())],
        [8, 3]
    );
    let audiences = [None, Some("unlisted"), Some("private")]
        .map(|wanted| count(&home.posts(), |it| it.audience.as_deref() == wanted));
    assert_eq!((audiences, home.unused("direct")), ([6, 3, 2], 2));
    let single = "bigbone/status_with_poll bigbone/status_with_previewcard recorded/boost recorded/edited recorded/bookmarks \
                  recorded/filtered tootsdk/streaming_update";
    single.split(' ').for_each(|name| assert_eq!(read(name).count("post"), 1, "{name}"));
    assert!(
        matches!(&read("recorded/boost").of("repost")[..], [Event::Action(it)] if it.post.ends_with("117020586019094258"))
    );
    for name in ["recorded/quote", "tootsdk/post_akkoma_quote"] {
        let loaded = read(name);
        let [quoted, quote] = loaded.posts()[..] else { panic!("{loaded:?}") };
        assert!(quote.quote_of.as_ref() == Some(&quoted.id) && !quote.text.contains("RE:"), "{name}");
    }
    for name in ["delete", "filters_changed", "error"] {
        assert_eq!(read(&format!("tootsdk/streaming_{name}")).unused(""), 1, "{name}");
    }
    assert_eq!(read("bigbone/filter_list").unused("filters"), 2);
    assert!(load(&path("mastodon/bigbone/filter_list.json"), &owned_by("ana@tide.example")).is_ok());
}

#[test]
#[ignore = "needs the reference data"]
fn weibo_crawls() {
    let expected = [
        ("08/1669879400", ["2019-04-15T16:00:00Z", "2019-08-27T16:00:00Z"], [19_939_954, 37_595_363]),
        ("12/1669879400", ["2019-06-04T16:00:00Z", "2019-12-19T16:00:00Z"], [19_945_433, 37_880_534]),
        ("12/1223178222", ["2019-04-09T16:00:00Z", "2019-12-22T16:00:00Z"], [8_006_780, 4_143_997]),
    ];
    let ids = expected.map(|(name, dates, sums)| {
        let loaded = sample(&format!("weibo/crawler-2019-{name}.csv"));
        let times = || loaded.posts().into_iter().map(|post| post.time);
        assert_eq!((times().count(), [times().min(), times().max()]), (40, dates.map(|date| date.parse().ok())));
        let totals = loaded.events.iter().fold([0, 0], |[likes, reposts], event| match event {
            Event::Counts(counts) => [likes + counts.likes.unwrap(), reposts + counts.reposts.unwrap()],
            _ => [likes, reposts],
        });
        assert_eq!(totals, sums, "{name}");
        loaded.posts().iter().map(|post| post.id.clone()).collect::<HashSet<_>>()
    });
    assert_eq!(ids[0].intersection(&ids[1]).count(), 17);
}
