use crate::harness::Scratch;

#[test]
fn topics_and_profiles_show_half_lives_once_trained() {
    let scratch = Scratch::new();
    assert!(scratch.fails(&["topics"]).contains("ebbtide import"));
    scratch.write("events.jsonl", scratch.ok(&["simulate", "--preset", "tiny", "--end", "2026-03-11"]));
    scratch.write(
        "more.jsonl",
        r#"{"type":"user","id":"ana","handle":"Tidewatcher","tags":["surf"],"time":"2026-03-10T00:00:00Z"}"#,
    );
    scratch.ok(&["import", "events.jsonl", "more.jsonl"]);
    assert_eq!(scratch.ok(&["topics", "--json"]), "{\"topics\":[]}\n");

    scratch.ok(&["train", "--until", "2026-03-11"]);
    let (topics, profile) =
        (scratch.json(&["topics"]), scratch.json(&["profile", "@tidewatcher", "--at", "2026-03-11"]));
    let own = &profile["topics"][0];
    let overall = &topics["topics"][own["id"].as_u64().unwrap() as usize];
    assert_eq!(profile["reader"], "ana");
    assert_eq!(profile["tags"][0], serde_json::json!({"word": "surf", "weight": 1.0, "given": true}));
    assert_eq!(profile["tags"][1]["given"], false);
    assert_eq!(own["overall_half_life_hours"], overall["half_life_hours"]);
    assert_ne!(own["half_life_hours"], overall["half_life_hours"]);
    for args in [&["topics"][..], &["profile", "ana", "--at", "2026-03-11"]] {
        assert!(scratch.ok(args).contains(overall["label"].as_str().unwrap()), "{args:?}");
    }
    assert_eq!(scratch.json(&["profile", "nobody"])["known"], false);
}
