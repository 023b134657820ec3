//! A ranking engine kept in step with a data folder. It is synchronous, and knows nothing of HTTP or of sources.
//!
//! - The engine only ever learns of an event by reading it from the log, so it shows nothing that is not durable,
//!   and other processes' events take the same path as this one's.
//! - Slow work (training, scrubbing, snapshots, fitting a ranker) is done on a copy. The engine is then replaced
//!   whole, so keep ids between two [`Service::engine`] calls, never indexes.
//! - A snapshot or model that is missing, damaged or of another version is made again from the log.

mod error;
mod fold;
mod maintain;
mod model;
mod rankers;
mod service;
mod status;

pub use error::ServiceError;
pub use fold::history;
pub use model::{ModelInfo, train};
pub use service::{EngineGuard, Service, Settings};
pub use status::Status;
