//! Errors, as RFC 9457 problem details.

use std::fmt::Display;

use axum::body::to_bytes;
use axum::http::header::{ALLOW, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use ebbtide_service::ServiceError;
use ebbtide_store::StoreError;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

/// Why a request failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    /// The reply's status.
    pub status: StatusCode,
    /// The cause and the remedy, in words that any caller may read.
    pub detail: String,
    /// The line of the request's body that is at fault.
    pub line: Option<u64>,
}

/// An error, as RFC 9457 problem details.
#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub(crate) struct Details<'a> {
    /// The name of the status.
    title: &'a str,
    /// The HTTP status.
    status: u16,
    /// The cause and the remedy.
    detail: &'a str,
    /// The line of the request's body that is at fault, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
}

impl Problem {
    /// A problem of any status.
    pub fn new(status: StatusCode, detail: impl Display) -> Self {
        Self { status, detail: detail.to_string(), line: None }
    }

    /// 400.
    pub fn bad_request(detail: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    /// 401.
    pub fn unauthorized(detail: impl Display) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, detail)
    }

    /// 403.
    pub fn forbidden(detail: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    /// 404.
    pub fn not_found(detail: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    /// 503, which tells the caller to try again.
    pub fn unavailable(detail: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail)
    }

    /// 500. The cause goes to the log and not to the caller.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!("a request failed: {cause}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; its log has the cause")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let title = self.status.canonical_reason().unwrap_or("Error");
        let details = Details { title, status: self.status.as_u16(), detail: &self.detail, line: self.line };
        let mut response = (self.status, [(CONTENT_TYPE, MEDIA_TYPE)], axum::Json(details)).into_response();
        let hint = match self.status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(hint.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Busy | StoreError::Disk(_) | StoreError::Cluster(_) => {
                tracing::warn!("a request failed: {error}");
                Self::unavailable(error)
            }
            _ => Self::internal(error),
        }
    }
}

impl From<ServiceError> for Problem {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::Store(error) => error.into(),
            ServiceError::Invalid { .. } | ServiceError::TooEarly(_) | ServiceError::Ranker(_) => {
                Self::bad_request(error)
            }
        }
    }
}

/// Turns the framework's own refusals, which are plain text or empty, into problems.
pub(crate) async fn from_rejection(response: Response) -> Response {
    let is_problem = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == MEDIA_TYPE);
    if is_problem || !response.status().is_client_error() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let text = to_bytes(body, 4096).await.unwrap_or_else(|_| "the request is malformed".into());
    let text = String::from_utf8_lossy(&text);
    let problem = match head.status {
        StatusCode::METHOD_NOT_ALLOWED => Problem::new(head.status, "this path does not take this method"),
        StatusCode::UNPROCESSABLE_ENTITY => Problem::bad_request(text),
        status => Problem::new(status, text),
    };
    let mut response = problem.into_response();
    response.headers_mut().extend(head.headers.remove(ALLOW).map(|allow| (ALLOW, allow)));
    response
}
