//! Where connectors put their events and keep their positions.

use std::error::Error;
use std::sync::Arc;

use ebbtide_events::Event;
use ebbtide_store::{Change, Store};
use serde::de::DeserializeOwned;

/// A log of events with named records beside it. The methods may block.
pub trait Sink: Send + Sync + 'static {
    /// Adds events and changes records, durably and all or nothing.
    fn append(&self, events: Vec<Event>, changes: &[Change]) -> Result<(), SinkError>;

    /// A record's value.
    fn get(&self, space: &str, key: &str) -> Result<Option<String>, SinkError>;

    /// The keys and values of the records whose key starts with `prefix`, in order of key.
    fn list(&self, space: &str, prefix: &str) -> Result<Vec<(String, String)>, SinkError>;
}

/// The sink could not be read or written. A write that fails has changed nothing.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct SinkError(Box<dyn Error + Send + Sync>);

impl SinkError {
    /// Wraps the sink's own error.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(cause.into())
    }
}

impl dyn Sink {
    /// [`append`](Sink::append) off the async threads. Invalid events are left out: strangers wrote them, and one
    /// must not hold up a source.
    pub async fn commit(self: &Arc<Self>, mut events: Vec<Event>, changes: Vec<Change>) -> Result<(), SinkError> {
        events
            .retain(|event| event.validate().inspect_err(|cause| tracing::debug!(%cause, "skipped an event")).is_ok());
        if events.is_empty() && changes.is_empty() {
            return Ok(());
        }
        let sink = Arc::clone(self);
        tokio::task::spawn_blocking(move || sink.append(events, &changes)).await.map_err(SinkError::new)?
    }

    /// A record that holds JSON.
    pub fn load<T: DeserializeOwned>(&self, space: &str, key: &str) -> Result<Option<T>, SinkError> {
        // Serde's message may quote the value, which may be a secret.
        let unreadable = |_| SinkError::new(format!("the saved record {space}/{key} is unreadable"));
        self.get(space, key)?.map(|json| serde_json::from_str(&json).map_err(unreadable)).transpose()
    }
}

impl Sink for Store {
    fn append(&self, events: Vec<Event>, changes: &[Change]) -> Result<(), SinkError> {
        Store::append(self, events, changes).map_err(SinkError::new)
    }

    fn get(&self, space: &str, key: &str) -> Result<Option<String>, SinkError> {
        Store::get(self, space, key).map_err(SinkError::new)
    }

    fn list(&self, space: &str, prefix: &str) -> Result<Vec<(String, String)>, SinkError> {
        Store::list(self, space, prefix).map_err(SinkError::new)
    }
}
