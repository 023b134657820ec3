//! Ebbtide's Mastodon and Bluesky clients.
