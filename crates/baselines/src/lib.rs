//! The published systems that Ebbtide is compared with, and the one registry of ranker names.
//!
//! Invariants:
//! - Every ranker that a user can name comes from [`ranker`], so serving and evaluation run the same code.
//! - A system is fitted on what was known before the model's training time, and names users only by key.
//! - Nothing here knows of files, the network or the clock.

mod registry;
mod settings;
pub mod tags;
pub mod thesis;

pub use registry::{RankerError, SUFFIXES, check_name, names, ranker};
pub use settings::{Formula, RankerSettings};
