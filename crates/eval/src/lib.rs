//! Evaluation protocols, metrics and studies for timeline rankers.

pub mod significance;
