//! Lets the connectors write through a running service.

use std::sync::Arc;

use ebbtide_connectors::{Sink, SinkError};
use ebbtide_events::Event;
use ebbtide_service::Service;
use ebbtide_store::Change;

pub(crate) struct ServiceSink(pub Arc<Service>);

impl Sink for ServiceSink {
    fn append(&self, events: Vec<Event>, changes: &[Change]) -> Result<(), SinkError> {
        self.0.append(events, changes).map_err(SinkError::new)
    }

    fn get(&self, space: &str, key: &str) -> Result<Option<String>, SinkError> {
        Sink::get(self.0.store(), space, key)
    }

    fn list(&self, space: &str, prefix: &str) -> Result<Vec<(String, String)>, SinkError> {
        Sink::list(self.0.store(), space, prefix)
    }
}
