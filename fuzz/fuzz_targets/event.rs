//! Any line that is accepted is exported as a line that means the same.

#![no_main]

use ebbtide_events::Event;

libfuzzer_sys::fuzz_target!(|line: &str| {
    if let Ok(event) = Event::from_json(line) {
        assert_eq!(Event::from_json(&event.to_json()), Ok(event));
    }
});
