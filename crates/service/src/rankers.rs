//! Rankers by name.

use std::collections::HashMap;
use std::sync::Arc;

use ebbtide_baselines::{RankerError, RankerSettings};
use ebbtide_engine::{Engine, Ranker, Rule};
use parking_lot::{Mutex, RwLockReadGuard};

use crate::error::ServiceError;
use crate::service::{EngineGuard, Service};

/// The rankers that have been fitted to one engine.
#[derive(Default)]
pub(crate) struct Rankers {
    /// One fit at a time, as each has a copy of the history.
    fitting: Mutex<()>,
    fitted: Mutex<HashMap<String, Arc<dyn Ranker>>>,
}

impl Service {
    /// Whether the first use of this ranker may be slow.
    pub fn must_fit(ranker: &str) -> bool {
        ranker != "default" && !Rule::ALL.iter().any(|rule| rule.name() == ranker)
    }

    /// The engine, and the named ranker for it. A published system is fitted on first use after each change of
    /// model, which holds up nobody else.
    pub fn engine_and_ranker(&self, name: &str) -> Result<(EngineGuard<'_>, Arc<dyn Ranker>), ServiceError> {
        let name = ebbtide_baselines::check_name(name)?;
        let fit = |engine: &Engine| ebbtide_baselines::ranker(&name, engine, &RankerSettings::default());
        let needs_no_fit = !Self::must_fit(&name);
        loop {
            let live = self.live.read();
            let ready =
                if needs_no_fit { Some(fit(&live.engine)?) } else { live.rankers.fitted.lock().get(&name).cloned() };
            if let Some(ranker) = ready {
                return Ok((RwLockReadGuard::map(live, |live| &live.engine), ranker));
            }
            let rankers = Arc::clone(&live.rankers);
            drop(live);
            let _alone = rankers.fitting.lock();
            if !rankers.fitted.lock().contains_key(&name) {
                let copy = copy(&self.engine());
                let ranker = fit(&copy)?;
                rankers.fitted.lock().insert(name.clone(), ranker);
            }
        }
    }
}

fn copy(engine: &Engine) -> Engine {
    Engine::new(engine.history().clone(), Arc::clone(engine.model()))
}

impl From<RankerError> for ServiceError {
    fn from(error: RankerError) -> Self {
        Self::Ranker(error.to_string())
    }
}
