//! Evaluation protocols, metrics and studies for timeline rankers.
//!
//! Invariants: rankers are run through the code that serves readers, in plain order; every ranker is averaged over
//! the same cases; and nothing here knows of storage or the network.

mod evaluation;
pub mod metrics;
mod protocol;
pub mod significance;
mod summary;

pub use evaluation::{CaseResult, Contender, Evaluation, NoCases};
pub use protocol::{Metric, Protocol, Trial, default_cut};
pub use summary::Summary;
