//! `import` of other programs' files.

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
