//! Runs the real binary, as a user would.

mod harness;
mod help;
mod simulate;
mod storage;
