//! `import` of other programs' files.

use std::fmt::Write;

use serde_json::json;

use crate::harness::Scratch;

/// The arguments of the command that a message ends with.
fn suggestion(message: &str) -> Vec<&str> {
    message.rsplit_once("ebbtide ").unwrap().1.split_whitespace().collect()
}

#[test]
fn a_failure_suggests_a_command_that_works() {
    let scratch = Scratch::new();
    scratch.write("hearts.csv", "member;thing;created_at;mood\nana;17;2026-03-01 09:00:00;glad\n");
    let message = scratch.fails(&["import", "hearts.csv", "--data", "other"]);
    assert!(message.contains("Columns found: member, thing, created_at, mood"), "{message}");
    assert!(scratch.ok(&suggestion(&message)).contains("columns not used: mood"));
    let like = json!({"type": "like", "user": "ana", "post": "17", "time": "2026-03-01T09:00:00Z"});
    assert_eq!(scratch.json(&["export", "--data", "other"]), like);
}

#[test]
fn a_failure_accounts_for_the_files_after_it() {
    let scratch = Scratch::new();
    scratch.write("posts.csv", "id,author,time\n17,bo,2026-03-01 08:00:00\n");
    scratch.write("likes.csv", "user,post,time\nana,17,2026-03-01 09:00:00\n");
    assert!(scratch.fails(&["import", "missing.csv", "likes.csv"]).contains("Not read yet: likes.csv"));
    scratch.ok(&suggestion(&scratch.fails(&["import", "posts.csv", "likes.csv"])));
    let stats = scratch.json(&["stats"]);
    assert_eq!([&stats["posts"], &stats["likes"]], [1, 1]);
}

#[test]
fn tweets_without_follows_get_the_offer_to_infer_them() {
    let scratch = Scratch::new();
    let mentions = json!({"mentions": [{"id": "20"}]});
    let tweet = json!({"id": "1", "author_id": "10", "text": "@bo", "created_at": "2026-03-01T09:00:00Z", "entities": mentions});
    scratch.write("tweets.jsonl", tweet.to_string());
    let offer = String::from_utf8(scratch.command(&["import", "tweets.jsonl"]).output().unwrap().stderr).unwrap();
    assert_eq!(scratch.json(&suggestion(&offer))["inferred_follows"], 1);
    assert_eq!(scratch.json(&suggestion(&offer))["inferred_follows"], 0);
    assert_eq!(scratch.json(&["stats"])["follows"], 1);
}

#[test]
fn an_app_with_only_posts_and_likes_gets_rankings() {
    const SUBJECTS: [&str; 4] =
        ["tide harbour sailing", "bread oven flour", "chess opening gambit", "garden seeds compost"];
    let (mut posts, mut likes) = ("id,user_id,body,created_at\n".to_owned(), "user_id,post_id,created_at\n".to_owned());
    // A post every ten minutes for ten days. Each reader likes only one subject, an hour late.
    for post in 0..1440 {
        let (subject, written) = (post % 4, 1_772_323_200 + post * 600);
        writeln!(posts, "{post},writer{},{} {post},{written}", post % 12, SUBJECTS[subject]).unwrap();
        writeln!(likes, "reader{subject}-{},{post},{}", post / 4 % 5, written + 3600).unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("posts.csv", posts);
    scratch.write("likes.csv", likes);
    scratch.ok(&["import", "posts.csv", "likes.csv"]);
    scratch.ok(&["train"]);

    let page = scratch.json(&["rank", "reader2-0", "--limit", "4"]);
    let first: usize = page["items"][0]["post"].as_str().unwrap().parse().unwrap();
    assert_eq!(first % 4, 2, "{page}");
    let report = scratch.json(&["eval", "discover", "--cut", "2026-03-10", "--ranker", "default,random"]);
    let recall = |ranker: &str| report["rankers"][ranker]["recall50"].as_f64().unwrap();
    assert!(recall("default") > 2.0 * recall("random"), "{report}");
}
