use std::io::{self, Read};

use ebbtide_formats::{Piece, ReadError, read_stream};
use proptest::prelude::*;

use crate::support::{plain, refuses, seeded, try_read, zip};

/// The error of a stream that starts with `start` and then repeats `filler` for ever.
fn endless(start: &str, filler: u8) -> String {
    let stop = |piece| if let Piece::Invalid(record) = piece { Err(ReadError::from(record)) } else { Ok(()) };
    read_stream(start.as_bytes().chain(io::repeat(filler)), "pipe", &plain(), stop).unwrap_err().to_string()
}

#[test]
fn an_endless_record_is_refused() {
    for start in ["{\"type\":\"", "[{\"type\":\"", "type,user,post,time\nlike,\""] {
        assert!(endless(start, b'a').contains("longer than the limit"), "{start}");
    }
    assert!(endless("[{\"a\":", b'[').contains("longer than the limit"));
    assert!(endless("type,user,post,time\nlike", b',').contains("limit of 4096 cells"));
}

#[test]
fn deep_nesting_is_refused() {
    let nested =
        |start: &str, key: &str| format!("{}null{}", format!("{{{start}\"{key}\":").repeat(5000), "}".repeat(5000));
    let account = r#""id":"1","uri":"u","created_at":"2026-03-01T09:00:00Z","account":{"id":"1"},"#;
    let files = [
        nested(r#""id_str":"1","#, "retweeted_status"),
        nested(r#""$type":"a","#, "payload"),
        nested(account, "reblog"),
    ];
    files.iter().for_each(|file| refuses("deep.jsonl", file, &plain(), "recursion limit"));
}

#[test]
fn a_file_that_unpacks_without_end_is_refused() {
    let pack = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let blanks = pack(&format!("{}\n", " ".repeat(1023)).repeat(1024)).repeat(10_000);
    for start in ["", "window.YTD.like.part0 = [\n"] {
        refuses("bomb.json.zst", [pack(start), blanks.clone()].concat(), &plain(), "500 times its size");
    }
}

#[test]
fn other_archives_are_named_for_what_they_are() {
    refuses("likes.xlsx", zip(&[("xl/workbook.xml", String::new())]), &plain(), "Save it as CSV");
    refuses("photos.zip", zip(&[("a.txt", String::new())]), &plain(), "no X archive or Mastodon export");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damage_never_crashes_a_reader(
        file in 0..6_usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..6),
    ) {
        let (name, mut bytes) = match file {
            0 => ("posts.csv", crate::tables::POSTS.into()),
            1 => ("7.csv", crate::weibo::CRAWLER.into()),
            2 => ("tweets.json", serde_json::to_vec_pretty(&[crate::twitter::repost()]).unwrap()),
            3 => ("archive.zip", zip(&crate::twitter::archive())),
            _ => ("posts.parquet", crate::parquet::posts()),
        };
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Ok(loaded) = try_read(name, bytes, &plain()) {
            prop_assert!(loaded.events.iter().all(|event| event.validate().is_ok()));
        }
    }
}
