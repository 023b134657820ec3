//! The small case: what the built-in scorers face on one account's store, or with a reader who has just arrived.

pub mod measure;
pub mod newcomer;
pub mod one_account;

use ebbtide_engine::cases::Case;
use ebbtide_engine::{History, UserIx};

/// Whether the built-in scorers may learn from this user. They are measured on the other half.
pub fn is_for_fitting(history: &History, user: UserIx) -> bool {
    history.user(user).key.is_multiple_of(2)
}

/// The readers of these cases, from the one with most.
pub fn busiest_readers(history: &History, cases: &[Case]) -> Vec<UserIx> {
    let mut readers: Vec<UserIx> = cases.iter().map(|case| case.reader).collect();
    readers.sort_by_key(|&reader| history.user(reader).key);
    let mut runs: Vec<&[UserIx]> = readers.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    runs.into_iter().map(|run| run[0]).collect()
}

/// At most `count` cases, evenly spaced.
pub fn spread(cases: &[Case], count: usize, skip: usize) -> Vec<Case> {
    cases.iter().skip(skip).step_by(cases.len().div_ceil(count.max(1)).max(1)).cloned().collect()
}
