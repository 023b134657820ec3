//! Translates files and other programs' records into Ebbtide events.
//!
//! [`read_path`] loads a file, and [`read_events`] a stream of native JSON Lines. Both hand over events in batches and
//! in the order of the input. This crate knows nothing of storage, ranking or the network, and never reads the
//! clock: the same input always gives the same events.
//!
//! ```
//! use ebbtide_formats::{Piece, ReadError, read_events};
//!
//! let body = br#"{"type":"like","user":"ana","post":"p1","time":"2026-03-01T09:20:00Z"}"#;
//! let mut events = Vec::new();
//! read_events(&body[..], "request", |piece| match piece {
//!     Piece::Events(batch) => Ok(events.extend(batch)),
//!     Piece::Invalid(record) => Err(ReadError::from(record)),
//!     Piece::Progress { .. } => Ok(()),
//! })?;
//! assert_eq!(events.len(), 1);
//! # Ok::<(), ReadError>(())
//! ```

mod anonymise;
mod error;
mod html;
mod inferred;
pub mod jetstream;
mod json;
mod lexicon;
mod mastodon_files;
pub mod mastodon_status;
mod options;
mod output;
mod parallel;
mod parcel;
mod read;
mod recognise;
mod source;
mod table;
mod tally;
mod twitter;
mod weibo;

pub use anonymise::Anonymiser;
pub use error::{BadRecord, ReadError};
pub use html::html_to_text;
pub use inferred::Contacts;
pub use json::Digits;
pub use lexicon::read_lexicon;
pub use options::{DateOrder, Format, Options, TextEncoding, Zone};
pub use output::Piece;
pub use read::{read_events, read_path, read_prepared, read_stream};
pub use source::MAX_RECORD_BYTES;
pub use tally::Tally;
