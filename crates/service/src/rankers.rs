//! Rankers by name.

use std::sync::Arc;

use ebbtide_engine::{Learned, Ranker, Rule};

use crate::error::ServiceError;
use crate::service::{EngineGuard, Service};

impl Service {
    /// The engine, and the named ranker for it.
    pub fn engine_and_ranker(&self, name: &str) -> Result<(EngineGuard<'_>, Arc<dyn Ranker>), ServiceError> {
        let ranker: Arc<dyn Ranker> = match Rule::ALL.into_iter().find(|rule| rule.name() == name) {
            Some(rule) => Arc::new(rule),
            None if name == "default" => Arc::new(Learned),
            None => return Err(ServiceError::Ranker(format!("there is no ranker called {name:?}"))),
        };
        Ok((self.engine(), ranker))
    }
}
