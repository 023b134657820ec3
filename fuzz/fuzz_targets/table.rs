//! Any cells under a header of known columns give a refusal or events that survive an export.
#![no_main]

use ebbtide_events::Event;
use ebbtide_formats::{Options, Piece, ReadError, read_stream};

const HEADER: &[u8] = b"type,time,id,user,post,likes,mentions,word,hours,deleted_at\n";

libfuzzer_sys::fuzz_target!(|rows: &[u8]| {
    let options = Options { timezone: "Europe/Lisbon".parse().ok(), ..Options::default() };
    let _ = read_stream(&[HEADER, rows].concat()[..], "table.csv", &options, |piece| {
        if let Piece::Events(events) = piece {
            for event in events {
                assert_eq!(Event::from_json(&event.to_json()), Ok(event));
            }
        }
        Ok::<_, ReadError>(())
    });
});
