//! The server, through its routes.

mod api;
mod feed;
mod mastodon;
mod support;
