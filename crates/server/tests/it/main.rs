//! The server, through its routes.

mod feed;
mod mastodon;
