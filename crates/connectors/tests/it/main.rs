//! The connectors against servers on loopback.

mod bluesky;
mod collector;
mod http;
mod mastodon;
