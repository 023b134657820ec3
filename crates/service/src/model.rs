//! Training a model from a store, publishing it there, and reading it back.

use std::time::Instant;

use ebbtide_engine::{Model, Step, TrainSettings};
use ebbtide_events::Time;
use ebbtide_store::{Store, StoreError};
use serde::{Deserialize, Serialize};

use crate::error::ServiceError;
use crate::fold::Fold;

/// Where a published model came from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// When training ended.
    pub trained_at: Time,
    /// How many events the log had received when it began.
    pub events: u64,
    /// How long it took.
    pub seconds: f64,
}

/// Fits a model to the store's events and publishes it, all at once. A running server changes to it by itself.
pub fn train(
    store: &Store,
    settings: &TrainSettings,
    progress: &(dyn Fn(Step) + Sync),
) -> Result<(Model, ModelInfo), ServiceError> {
    let _turn = store.turn_to_train()?;
    let start = Instant::now();
    let Fold { history, head } = Fold::of(store)?;
    if history.last_activity(settings.until).is_none() && history.last_activity(Time::now()).is_some() {
        return Err(ServiceError::TooEarly(settings.until));
    }
    let model = ebbtide_engine::train(&history, settings, progress);
    let info = ModelInfo { trained_at: Time::now(), events: head.position, seconds: start.elapsed().as_secs_f64() };
    store.publish_model(&postcard::to_stdvec(&(version(), info, &model)).expect("a model is plain data"))?;
    Ok((model, info))
}

/// The published model, or else the built-in one.
pub(crate) fn load(store: &Store) -> Result<(Model, Option<ModelInfo>), StoreError> {
    if store.head()?.model > 0 {
        if let Some((info, model)) = store.model()?.as_deref().and_then(decode) {
            return Ok((model, Some(info)));
        }
        tracing::warn!("the model is damaged or of another version; the built-in one serves until the next training");
    }
    Ok((Model::builtin(), None))
}

fn decode(bytes: &[u8]) -> Option<(ModelInfo, Model)> {
    let (found, rest) = postcard::take_from_bytes::<&str>(bytes).ok()?;
    (found == version()).then(|| postcard::from_bytes(rest).ok())?
}

fn version() -> String {
    format!("{}/{}", env!("CARGO_PKG_VERSION"), Model::VERSION)
}
