//! Ebbtide's statistical models: arrays in, arrays out.
//!
//! Invariants: nothing here knows of events, storage or the clock; every random draw comes from a seed in the
//! arguments; and results do not depend on the number of threads.

pub mod attention;
pub mod content;
pub mod kernels;
pub mod lda;
pub mod lifespan;
pub mod network;
pub mod sparse;
pub mod svr;
pub mod tags;
pub mod trees;
