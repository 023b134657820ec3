//! Runs the real binary, as a user would.

mod bluesky;
mod cluster;
mod collect;
mod cleaning;
mod describing;
mod evaluating;
mod faults;
mod harness;
mod help;
mod import;
mod input_limits;
mod mastodon;
mod running;
mod server_faults;
mod serve;
mod simulate;
mod storage;
