//! Errors in XRPC's form, which Bluesky relays to the viewer's app.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use ebbtide_connectors::bluesky::token::BadToken;
use serde_json::json;

use crate::Problem;

/// A problem, and its name in the protocol.
pub(super) struct Refusal(pub &'static str, pub Problem);

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        let name = match problem.status {
            StatusCode::UNAUTHORIZED => "AuthMissing",
            StatusCode::PAYLOAD_TOO_LARGE => "PayloadTooLarge",
            StatusCode::TOO_MANY_REQUESTS => "RateLimitExceeded",
            StatusCode::SERVICE_UNAVAILABLE => "NotEnoughResources",
            status if status.is_client_error() => "InvalidRequest",
            _ => "InternalServerError",
        };
        Self(name, problem)
    }
}

impl From<BadToken> for Refusal {
    fn from(flaw: BadToken) -> Self {
        Self(flaw.name(), Problem::unauthorized(flaw))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(name, Problem { status, detail, .. }) = self;
        (status, Json(json!({"error": name, "message": detail}))).into_response()
    }
}
