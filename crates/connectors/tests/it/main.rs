//! The connectors against servers on loopback.

mod bluesky;
mod http;
mod mastodon;
