//! Runs the real binary, as a user would.

#[allow(dead_code)]
mod harness;
mod help;
