//! Any bytes, in whichever format they are taken for, give a refusal or events that survive an export.

#![no_main]

use ebbtide_events::{Event, Time};
use ebbtide_formats::{Options, Piece, ReadError, read_stream};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let recognised = Options { user: Some("ana".into()), observed_at: Some(Time::default()), ..Options::default() };
    let table = Options { event_type: Some("like".into()), timezone: "UTC".parse().ok(), ..Options::default() };
    for options in [recognised, table] {
        let _ = read_stream(bytes, "input", &options, |piece| {
            if let Piece::Events(events) = piece {
                for event in events {
                    Event::from_json(&event.to_json()).expect("an imported event can be imported again");
                }
            }
            Ok::<_, ReadError>(())
        });
    }
});
