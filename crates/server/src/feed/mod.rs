//! The Bluesky feed generator. It runs once `ebbtide connect bluesky setup` has saved its settings in the store.

mod holdings;
mod refusal;
mod routes;
mod skeleton;

use std::sync::Arc;

use axum::Router;
use ebbtide_connectors::bluesky::{Bluesky, Settings};
use ebbtide_connectors::http::{self, Reach};
use ebbtide_connectors::{Sink, SinkError};

pub use self::routes::PATHS;
pub(crate) use self::routes::SKELETON;
pub use self::skeleton::{FeedPage, FeedRequest};
use crate::sink::ServiceSink;
use crate::{App, Config};

/// A server's feeds, and their connection to the network. Clones share it.
#[derive(Clone)]
pub struct Generator {
    app: App,
    /// The connection.
    pub bluesky: Arc<Bluesky>,
}

impl Generator {
    /// The generator that has been set up in the server's store, if any. Nothing is contacted yet.
    pub fn open(app: &App) -> Result<Option<Self>, SinkError> {
        let Some(settings) = Settings::load(&*app.sink())? else { return Ok(None) };
        let store = Arc::new(ServiceSink(Arc::clone(&app.service)));
        let bluesky = Bluesky::open(settings, http::Settings::new(Reach::Public), store)?;
        Ok(Some(Self { app: app.clone(), bluesky: Arc::new(bluesky) }))
    }
}

/// Gives a store with a feed the feed's retention, unless the settings name their own.
pub fn bound_retention(config: &mut Config, store: &dyn Sink) -> Result<(), SinkError> {
    let of_feed = Settings::load(store)?.and_then(|settings| settings.retention());
    config.storage.retention_days = config.storage.retention_days.or(of_feed.map(|keep| keep.hours() / 24.0));
    Ok(())
}

/// Starts following the network, and returns the feed's routes.
pub(crate) fn start(app: &App) -> Result<Router, SinkError> {
    let Some(generator) = Generator::open(app)? else { return Ok(Router::new()) };
    let bluesky = Arc::clone(&generator.bluesky);
    app.spawn_on_leader(move |app| Arc::clone(&bluesky).run(app.sources.clone()));
    Ok(routes::routes(generator))
}
