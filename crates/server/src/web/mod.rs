//! The web reader: pages rendered on the server, which work without their script.
//!
//! - Strangers' text reaches a page only through a template's escaping, and their addresses only if they are HTTP.
//! - Showing a page records nothing. Every change is a `POST` that appends ordinary events.

mod assets;
mod card;
mod catch_up;
mod connection;
mod curve;
mod edit;
mod feed;
mod feedback;
mod frame;
mod interests;
mod listing;
mod markup;
mod readers;
mod sign_in;
mod status;
mod timeline;
mod viewer;
mod wording;

use axum::Router;
use axum::routing::{get, post};

pub(crate) use frame::explain_problems;
pub use readers::mark_simulated;
pub use sign_in::sign_in_path;
pub(crate) use viewer::{Reader, Viewer};

use crate::{App, Problem};

pub(crate) fn routes(app: &App) -> Router {
    Router::new()
        .route("/", get(timeline::now))
        .route("/discover", get(timeline::discover))
        .route("/posts/{id}", get(timeline::single))
        .route("/catch-up", get(catch_up::show))
        .route("/catch-up.atom", get(feed::atom))
        .route("/feed", get(feed::show).post(feed::change))
        .route("/interests", get(interests::show).post(edit::apply))
        .route("/status", get(status::show))
        .route("/feedback", post(feedback::give))
        .route("/seen", post(feedback::seen))
        .route("/readers", get(readers::show).post(readers::choose))
        .route("/sign-in", get(sign_in::show).post(sign_in::with_token))
        .route("/sign-out", post(sign_in::sign_out))
        .merge(assets::routes())
        .fallback(async || Problem::not_found("there is nothing at this address"))
        .with_state(app.clone())
}
