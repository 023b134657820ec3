//! The connectors against servers on loopback.

mod http;
mod mastodon;
