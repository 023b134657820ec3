//! Ebbtide's events: times, the event types and their JSON Lines format.
//!
//! Everything Ebbtide knows is an [`Event`]. This crate knows nothing of storage or ranking.
//!
//! ```
//! use ebbtide_events::{Event, Verb};
//!
//! let line = r#"{"type":"like","user":"ana","post":17,"time":"2026-03-01T09:20:00Z"}"#;
//! let like = Event::action(Verb::Like, "ana", "17", "2026-03-01T09:20:00Z".parse()?);
//! assert_eq!(Event::from_json(line)?, like);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod event;
mod limits;
mod parse;
mod time;
mod write;

pub use event::{
    Action, Counts, Delete, Event, Forget, Lifespan, Media, Post, Relation, Tie, User, Verb, WordChoice, WordUse,
};
pub use limits::{InvalidEvent, MAX_ID_BYTES, MAX_LINE_BYTES, MAX_WORD_BYTES, excerpt};
pub use time::{InvalidTime, Span, Time};
