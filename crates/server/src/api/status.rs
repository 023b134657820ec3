//! How the server is doing.

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use ebbtide_connectors::SourceState;
use ebbtide_events::Time;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{App, Caller, Problem};

/// The server is ready. Nothing here names an account.
#[derive(Serialize, ToSchema)]
pub(super) struct Health {
    /// `ok`, or `degraded` while a source is failing.
    status: &'static str,
    /// How far the slowest source is behind the clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    lag_seconds: Option<f64>,
    /// The connected sources.
    sources: Vec<SourceHealth>,
}

#[derive(Serialize, ToSchema)]
struct SourceHealth {
    /// `mastodon` or `bluesky`.
    kind: &'static str,
    /// `starting`, `catching_up`, `streaming`, `polling`, `retrying` or `stopped`.
    #[schema(value_type = String)]
    state: SourceState,
    /// How far it is behind the clock.
    lag_seconds: Option<f64>,
}

/// Check that the server is ready
#[utoipa::path(
    get, path = "/health", tag = "operating", security(()),
    responses((status = 200, description = "It is ready.", body = Health))
)]
pub(super) async fn health(State(app): State<App>) -> Json<Health> {
    let sources: Vec<SourceHealth> = (app.sources.sources(Time::now()).into_iter())
        .map(|source| SourceHealth { kind: source.kind, state: source.state, lag_seconds: source.lag_seconds })
        .collect();
    let failing = sources.iter().any(|source| matches!(source.state, SourceState::Retrying | SourceState::Stopped));
    let lag_seconds = sources.iter().filter_map(|source| source.lag_seconds).reduce(f64::max);
    Json(Health { status: if failing { "degraded" } else { "ok" }, lag_seconds, sources })
}

/// The store and the model.
#[derive(Serialize, ToSchema)]
pub(super) struct Status {
    /// Ebbtide's version.
    version: &'static str,
    /// How many events the log has ever received.
    events: u64,
    /// The size of the data folder.
    disk_bytes: u64,
    /// When the model in use was trained. It is null while the built-in one serves.
    #[schema(value_type = Option<String>, format = DateTime)]
    trained_at: Option<Time>,
    /// Whether a new model is being trained.
    training: bool,
    /// Whether deleted or forgotten content, already hidden, is still in the files.
    scrub_pending: bool,
}

/// Get the state of the store and the model
///
/// This needs the operator's token.
#[utoipa::path(
    get, path = "/v1/status", tag = "operating",
    responses((status = 200, description = "The state.", body = Status))
)]
pub(super) async fn status(State(app): State<App>, caller: Caller) -> Result<Json<Status>, Problem> {
    caller.must_be_operator()?;
    let ebbtide_service::Status { events, disk_bytes, model, training, scrub_pending, .. } =
        app.reading(|app| Ok(app.service.status()?)).await?;
    let (version, trained_at) = (env!("CARGO_PKG_VERSION"), model.map(|model| model.trained_at));
    Ok(Json(Status { version, events, disk_bytes, trained_at, training, scrub_pending }))
}

/// Get Prometheus metrics
///
/// This needs the operator's token.
#[utoipa::path(
    get, path = "/metrics", tag = "operating",
    responses((status = 200, description = "The metrics.", body = String, content_type = "application/openmetrics-text"))
)]
pub(super) async fn metrics(State(app): State<App>, caller: Caller) -> Result<impl IntoResponse, Problem> {
    caller.must_be_operator()?;
    let (status, mut text) = (app.blocking(|app| Ok(app.service.status()?)).await?, String::new());
    app.metrics.write(&mut text, &status, &app.sources.sources(Time::now())).map_err(Problem::internal)?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
