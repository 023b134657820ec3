//! Runs the real binary, as a user would.

mod faults;
mod harness;
mod help;
mod import;
mod simulate;
mod storage;
