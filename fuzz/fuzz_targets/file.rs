//! Any file, in whichever format it is taken for, gives a refusal or events that survive an export.
#![no_main]

use std::sync::LazyLock;

use ebbtide_events::{Event, Time};
use ebbtide_formats::{Options, Piece, ReadError, read_path};
use tempfile::NamedTempFile;

/// Archives and Parquet are read only from files.
static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().expect("there is a temporary folder"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FILE.path(), bytes).expect("the temporary folder has room");
    let recognised = Options { user: Some("ana".into()), observed_at: Some(Time::default()), ..Options::default() };
    let table = Options { event_type: Some("post".into()), timezone: "UTC".parse().ok(), ..Options::default() };
    for options in [recognised, table] {
        let _ = read_path(FILE.path(), &options, |piece| {
            if let Piece::Events(events) = piece {
                for event in events {
                    Event::from_json(&event.to_json()).expect("an imported event can be imported again");
                }
            }
            Ok::<_, ReadError>(())
        });
    }
});
