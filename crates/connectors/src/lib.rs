//! Ebbtide's Mastodon and Bluesky clients. They only translate into events, and know nothing of ranking.
//!
//! - Every request goes through one [`http::Client`], which paces, retries and bounds it.
//! - A token is sent only to the origin it belongs to, and never appears in a log or an error.
//! - A source's position is committed to the [`Sink`] together with the events that led to it, so a restart neither
//!   loses nor skips anything.

pub mod bluesky;
pub mod collector;
mod health;
pub mod http;
pub mod mastodon;
#[cfg(feature = "mock")]
pub mod mock;
mod sink;

pub use ebbtide_store::Change;
pub use health::{Health, Monitor, SourceState, SourceStatus};
pub use sink::{Sink, SinkError};
