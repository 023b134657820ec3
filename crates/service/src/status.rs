//! Figures for health checks and metrics.

use serde::Serialize;

use crate::{ModelInfo, Service, ServiceError};

/// How the service is doing.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    /// How many events the log has ever received.
    pub events: u64,
    /// The size of the data folder.
    pub disk_bytes: u64,
    /// The model in use, unless that is the built-in one.
    pub model: Option<ModelInfo>,
    /// Whether [`Service::maintain`] has a training under way.
    pub training: bool,
    /// Whether deleted or forgotten content, already hidden, is still in the files.
    pub scrub_pending: bool,
}

impl Service {
    /// The service's state. This is quick, and fails if the store cannot be read.
    pub fn status(&self) -> Result<Status, ServiceError> {
        let model = self.live.read().model;
        Ok(Status {
            events: self.store.head()?.position,
            disk_bytes: self.store.bytes_on_disk()?,
            model,
            training: self.upkeep.is_training(),
            scrub_pending: self.store.needs_scrub()?,
        })
    }
}
