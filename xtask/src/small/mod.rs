//! The small case: what the built-in scorers face on one account's store, or with a reader who has just arrived.

pub mod newcomer;
pub mod one_account;

use ebbtide_engine::{History, UserIx};

/// Whether the built-in scorers may learn from this user. They are measured on the other half.
pub fn is_for_fitting(history: &History, user: UserIx) -> bool {
    history.user(user).key.is_multiple_of(2)
}
