use ebbtide_events::Event;

use crate::harness::Scratch;

#[test]
fn prints_the_same_valid_events_each_time() {
    let scratch = Scratch::new();
    let args = ["simulate", "--preset", "tiny", "--posts", "200", "--end", "2026-03-11"];
    let lines = scratch.ok(&args);
    let posts = lines.lines().map(|line| Event::from_json(line).unwrap()).filter(|event| event.type_name() == "post");
    assert!((200..300).contains(&posts.count()));
    assert_eq!(lines, scratch.ok(&args));
    assert!(!scratch.path("data").exists());
}

#[test]
fn names_an_impossible_setting() {
    assert!(Scratch::new().fails(&["simulate", "--days", "0"]).contains("days must be from 1"));
}
