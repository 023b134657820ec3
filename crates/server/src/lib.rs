//! Ebbtide's HTTP API, web reader and feed generator.
//!
//! - Every page, whoever asks for it, comes from [`page`]. The server keeps no state between pages.
//! - No handler holds up another: slow work goes through [`App::reading`] or [`App::blocking`].
//! - A handler that takes a [`Caller`] has checked a credential. No credential, query string or post is logged.

mod access;
mod api;
mod app;
mod config;
mod cursor;
pub mod feed;
mod guard;
mod limits;
mod mastodon;
mod metrics;
mod placement;
mod problem;
mod routes;
mod serve;
mod sink;
mod timeline;
mod web;

pub use access::{Caller, Credential, Credentials, Kind, keep_operator_token, operator_token};
pub use app::App;
pub use config::{Config, ConfigError};
pub use mastodon::{is_syncing_mastodon, sync_mastodon};
pub use problem::Problem;
pub use routes::router;
pub use serve::{Server, StartError, stop_signal};
pub use timeline::{MAX_LIMIT, PageRequest, Timeline, page};
pub use web::{mark_simulated, sign_in_path};
