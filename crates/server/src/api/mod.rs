//! The JSON API.

use axum::Router;
use axum::routing::get;

use crate::App;

pub(crate) fn routes(app: &App) -> Router {
    Router::new().route("/health", get(|| async { "{}" })).with_state(app.clone())
}
