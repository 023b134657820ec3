//! The JSON API. The comments on its handlers and types are also its OpenAPI description.

mod events;
mod feedback;
mod openapi;
mod pages;
mod status;
mod subjects;
mod tokens;

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::map_response;
use axum::routing::get;
use serde::de::DeserializeOwned;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::problem::from_rejection;
use crate::{App, Problem};

pub(crate) fn routes(app: &App) -> Router {
    let (router, paths) = OpenApiRouter::new()
        .routes(routes!(events::add_events))
        .routes(routes!(pages::timeline))
        .routes(routes!(pages::rank))
        .routes(routes!(feedback::give_feedback))
        .routes(routes!(subjects::profile))
        .routes(routes!(subjects::topics))
        .routes(routes!(subjects::post))
        .routes(routes!(tokens::create_token, tokens::list_tokens))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(status::health))
        .routes(routes!(status::status))
        .routes(routes!(status::metrics))
        .split_for_parts();
    let document = Bytes::from(openapi::document(paths).to_pretty_json().expect("the document is plain data"));
    let unknown = "there is no such route; /openapi.json lists them, and an id in a path must be percent-encoded";
    router
        .route("/openapi.json", get(([(CONTENT_TYPE, "application/json")], document)))
        .route("/v1/{*unknown}", axum::routing::any(Problem::not_found(unknown)))
        .layer(map_response(from_rejection))
        .with_state(app.clone())
}

/// Reads a JSON body whatever its `Content-Type`, since `curl -d` calls everything a form.
fn json<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    // Serde would also fill a struct from an array, field by field.
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(Problem::bad_request("the body must be a JSON object"));
    }
    serde_json::from_slice(body).map_err(|cause| Problem::bad_request(format!("the body cannot be used: {cause}")))
}
