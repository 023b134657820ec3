//! Reads, and with leave acts on, accounts on Mastodon and on servers that speak its API.
//!
//! A [`SignIn`] or a token gives an [`Account`]. Once it is saved, [`Mastodon::run`] keeps it in sync, in this process
//! or in another that shares the store.
//!
//! - Fetching the same thing again adds nothing to the log.
//! - Direct messages are never stored.
//! - Polling alone is complete. The stream only makes things arrive sooner, and moves no position.

mod account;
mod api;
mod error;
mod ledger;
mod oauth;
mod records;
mod server;
mod supervisor;
mod sync;

pub use account::{Access, Account};
pub use api::{ACCOUNTS_PER_PAGE, Api, Page, STATUSES_PER_PAGE};
pub use error::MastodonError;
pub use oauth::SignIn;
pub use server::Server;
pub use supervisor::Mastodon;
pub use sync::{Interests, Progress};
