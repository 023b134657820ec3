//! The durable event log, in one SQLite file, and what is kept beside it. This crate knows nothing of ranking.
//!
//! - An event is on disk before [`Store::append`] or [`Import::commit`] returns, and becomes visible whole.
//! - Any number of threads and processes may share a folder. Every transaction is short.
//! - The log may hold an event twice, and [`Store::read`] may repeat one. It never skips one.
//! - A `delete` or `forget` is stored like any event, so whoever folds the log hides the content at once.
//!   [`Store::scrub`] later removes both from the files, and keeps a keyed hash that turns them away from then on.
//! - Removing anything starts a new [epoch](Head::epoch). State folded in an earlier one must be folded again.
//! - A store with an [`Upstream`] is one copy of a cluster's log. Its writes go there first.
//!
//! ```
//! use ebbtide_events::{Event, Time};
//! use ebbtide_store::{Change, Store};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::open(folder.path())?;
//! let post = Event::post("p1", "bo", "Spring tide at noon", Time::now());
//! store.append(vec![post.clone()], &[Change::put("my-source", "cursor", "17")])?;
//!
//! assert_eq!(store.read(0).next().unwrap()?.events, [post]);
//! assert_eq!(store.get("my-source", "cursor")?.as_deref(), Some("17"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backup;
mod block;
mod checkpoint;
mod codec;
mod database;
mod erased;
mod error;
mod files;
mod import;
mod log;
mod prepared;
mod records;
mod repeats;
mod replica;
mod retention;
mod snapshot;
mod upkeep;

pub use error::StoreError;
pub use files::write_private;
pub use import::{Import, Imported};
pub use log::{Batch, Head, Store};
pub use prepared::Prepared;
pub use records::Change;
pub use replica::{Replica, Upstream};
pub use snapshot::Snapshot;
