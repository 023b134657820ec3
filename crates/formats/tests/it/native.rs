use ebbtide_events::{Event, Span, Verb};
use ebbtide_formats::{Format, Options, Piece, ReadError, read_stream};

use crate::support::{gzip, plain, read, refuses, time};

fn likes(count: i64) -> Vec<Event> {
    let like =
        |n: i64| Event::action(Verb::Like, "ana", n.to_string(), time("2026-03-01T09:00:00Z") + Span::SECOND * n);
    (0..count).map(like).collect()
}

fn joined(events: &[Event], separator: &str) -> String {
    events.iter().map(Event::to_json).collect::<Vec<_>>().join(separator)
}

#[test]
fn every_way_of_saving_gives_the_same_events_in_order() {
    // Enough for several blocks.
    let events = likes(9000);
    let clean = joined(&events, "\n");
    let files = [
        clean.clone().into_bytes(),
        format!("\u{feff}{}\r\n", joined(&events, "\r\n")).into_bytes(),
        joined(&events, "\r").into_bytes(),
        format!("\n\n{}", joined(&events, " \n\t\n")).into_bytes(),
        format!("[{}]", joined(&events, ",")).into_bytes(),
        serde_json::to_vec_pretty(&events).unwrap(),
        gzip(clean.as_bytes()),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
    ];
    for (number, file) in files.iter().enumerate() {
        assert!(read("log", file, &plain()).events == events, "file {number}");
    }
}

#[test]
fn a_bad_line_is_named_and_can_be_skipped() {
    let file = format!("{0}\r\n\r\n{{\"type\":\"like\"}}\r\n{0}", joined(&likes(9000), "\r\n"));
    refuses("log.jsonl", &file, &plain(), "line 9002: `time` is missing");
    let tally = read_stream(file.as_bytes(), "pipe", &plain(), |_: Piece| Ok::<_, ReadError>(())).unwrap();
    assert_eq!((tally.events(), tally.invalid), (18_000, 1));
}

#[test]
fn a_file_that_was_cut_off_is_refused() {
    let text = joined(&likes(100), "\n");
    refuses("log.jsonl", &text[..text.len() - 9], &plain(), "line 100");
    let packed = gzip(text.as_bytes());
    refuses("log.jsonl.gz", &packed[..packed.len() - 9], &plain(), "cannot read");
    refuses("log.json", format!("[{}", joined(&likes(2), ",")), &plain(), "ends before its JSON does");
}

#[test]
fn an_unknown_file_gets_the_choices() {
    refuses("log.jsonl", r#"{"colour":"red"}"#, &plain(), &Format::choices());
    refuses("notes.txt", "dear diary\nnothing happened", &plain(), &Format::choices());
    let as_events = Options { format: Some(Format::Events), ..plain() };
    refuses("log.jsonl", r#"{"colour":"red"}"#, &as_events, "line 1: `type` is missing");
}

#[test]
fn another_encoding_must_be_named() {
    let events = likes(2);
    let wide: Vec<u8> =
        format!("\u{feff}{}", joined(&events, "\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    refuses("log.jsonl", &wide, &plain(), "--encoding utf-16le");
    assert_eq!(read("log.jsonl", &wide, &Options { encoding: "utf-16le".parse().ok(), ..plain() }).events, events);
}
