//! Evaluation protocols, metrics and studies for timeline rankers.
//!
//! Invariants: rankers are run through the code that serves readers, in plain order; every ranker is averaged over
//! the same cases; the same events and seed give the same figures on any number of threads; and nothing here knows
//! of storage or the network.

mod attention;
mod comparison;
mod digest;
mod evaluation;
pub mod lifespan_study;
pub mod metrics;
pub mod own_posts;
mod protocol;
mod readers;
pub mod significance;
mod summary;
pub mod tag_study;

pub use attention::report_attention;
pub use comparison::{Averaging, Comparison};
pub use digest::Digest;
pub use evaluation::{CaseResult, Contender, Evaluation, NoCases, Outcome};
pub use protocol::{Metric, Protocol, Trial, Window, default_cut};
pub use summary::Summary;
