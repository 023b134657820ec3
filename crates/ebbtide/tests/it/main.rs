//! Runs the real binary, as a user would.

mod bluesky;
mod cleaning;
mod cluster;
mod collect;
mod describing;
mod evaluating;
mod faults;
mod harness;
mod help;
mod import;
mod input_limits;
mod mastodon;
mod running;
mod serve;
mod server_faults;
mod simulate;
mod storage;
