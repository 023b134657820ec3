//! The JSON API.

mod events;
mod pages;
mod status;

use axum::Router;
use axum::middleware::map_response;
use axum::routing::{get, post};

use crate::App;
use crate::problem::from_rejection;

pub(crate) fn routes(app: &App) -> Router {
    Router::new()
        .route("/health", get(status::health))
        .route("/metrics", get(status::metrics))
        .route("/v1/events", post(events::add))
        .route("/v1/readers/{id}/timeline", get(pages::timeline))
        .layer(map_response(from_rejection))
        .with_state(app.clone())
}
