//! Reads made-up records and files through the public interface.

mod jetstream;
mod mastodon_status;

use ebbtide_events::{Event, Post, Time};

fn time(text: &str) -> Time {
    text.parse().unwrap()
}

fn posts(events: &[Event]) -> Vec<&Post> {
    events.iter().filter_map(|event| if let Event::Post(post) = event { Some(&**post) } else { None }).collect()
}
