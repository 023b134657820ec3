//! Mastodon's files: saved replies of its API, and the export of an account.

pub(crate) mod export;
mod outbox;
pub(crate) mod statuses;
