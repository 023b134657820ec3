//! The native format: what it accepts, what it refuses and why.

use ebbtide_events::{Event, MAX_LINE_BYTES, Post, Time, Verb};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn with_time(fields: &str) -> String {
    format!(r#"{{{fields},"time":"2026-03-01T09:00:00Z"}}"#)
}

fn nine() -> Time {
    "2026-03-01T09:00:00Z".parse().unwrap()
}

#[test]
fn every_type_is_written_as_it_was_read() {
    for fields in [
        r#""type":"user","id":"a","handle":"h","name":"N","bio":"b","avatar":"u","tags":["x"],"hidden":true"#,
        r#""type":"post","id":"p","author":"a","text":"t\n","seen_at":"2026-03-01T10:00:00.5Z","mentions":["b"]"#,
        r#""type":"post","id":"p","author":"a","media":[{"type":"image","url":"u","alt":"a"}],"audience":"private""#,
        r#""type":"repost","user":"a","post":"p","undo":true"#,
        r#""type":"like","user":"a","post":"p","time_estimated":true"#,
        r#""type":"bookmark","user":"a","post":"p""#,
        r#""type":"seen","user":"a","post":"p""#,
        r#""type":"more","user":"a","post":"p""#,
        r#""type":"less","user":"a","post":"p""#,
        r#""type":"deliver","user":"a","post":"p""#,
        r#""type":"follow","user":"a","target":"b""#,
        r#""type":"mute","user":"a","target":"b","undo":true"#,
        r#""type":"block","user":"a","target":"b""#,
        r#""type":"mute_word","user":"a","word":"w""#,
        r#""type":"tag","user":"a","word":"w""#,
        r#""type":"lifespan","user":"a","word":"w","hours":1.5"#,
        r#""type":"counts","post":"p","likes":0,"replies":2"#,
        r#""type":"delete","post":"p""#,
        r#""type":"forget","user":"a""#,
    ] {
        let line = with_time(fields);
        assert_eq!(Event::from_json(&line).unwrap().to_json(), line);
    }
}

#[test]
fn ordinary_variations_give_the_same_event() {
    let clean = Event::action(Verb::Like, "ana", "123456789012345678901234", nine());
    for line in [
        r#"{"type":"Like","user":"ana","post":123456789012345678901234,"time":"2026-03-01 10:00:00+01:00"}"#,
        r#" {"time":"2026-03-01t09:00:00.000z","type":"like","user":"ana","post":"123456789012345678901234","id":[1],"undo":null} "#,
    ] {
        assert_eq!(Event::from_json(line).unwrap(), clean);
    }
}

#[test]
fn errors_name_the_cause() {
    for (line, cause) in [
        (with_time(r#""type":"like","user":"a""#), "`post` is missing"),
        (with_time(r#""type":"like","user":"a","post":1.5e18"#), "`post`: expected a string or a whole number"),
        (with_time(r#""type":"poke""#), "unknown type \"poke\""),
        (with_time(r#""type":"lifespan","user":"a","word":"w","hours":-1"#), "`hours` must be above 0"),
        (r#"{"type":"delete","post":"p","time":"2026-03-01 09:00"}"#.into(), "has no time zone"),
        (r#"{"type":"delete","#.into(), "invalid JSON at column 17"),
        ("[1]".into(), "one JSON object on each line"),
        ("x".repeat(MAX_LINE_BYTES + 1), "longer than the limit"),
    ] {
        let message = Event::from_json(&line).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_typed_date_is_midnight_utc() {
    assert_eq!(Time::from_time_or_date("2026-03-01").unwrap().to_string(), "2026-03-01T00:00:00Z");
    assert!(Time::from_time_or_date("2026-03-01T09:00").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_and_time_survive_a_round_trip(text in any::<String>(), micros in any::<i64>(), shift in 0..40u32) {
        let time = Time::from_micros(micros >> shift);
        let event = Event::from(Post { id: "p".into(), author: "a".into(), text, time, ..Post::default() });
        prop_assert_eq!(Event::from_json(&event.to_json()).unwrap(), event);
    }
}
