//! How the server is doing.

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use ebbtide_connectors::SourceState;
use ebbtide_events::Time;
use serde::Serialize;

use crate::{App, Caller, Problem};

/// The server is ready. Nothing here names an account.
#[derive(Serialize)]
pub(super) struct Health {
    /// `ok`, or `degraded` while a source is failing.
    status: &'static str,
    /// How far the slowest source is behind the clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    lag_seconds: Option<f64>,
    /// The connected sources.
    sources: Vec<SourceHealth>,
}

#[derive(Serialize)]
struct SourceHealth {
    /// `mastodon` or `bluesky`.
    kind: &'static str,
    /// `starting`, `catching_up`, `streaming`, `polling`, `retrying` or `stopped`.
    state: SourceState,
    /// How far it is behind the clock.
    lag_seconds: Option<f64>,
}

pub(super) async fn health(State(app): State<App>) -> Json<Health> {
    let sources: Vec<SourceHealth> = (app.sources.sources(Time::now()).into_iter())
        .map(|source| SourceHealth { kind: source.kind, state: source.state, lag_seconds: source.lag_seconds })
        .collect();
    let failing = sources.iter().any(|source| matches!(source.state, SourceState::Retrying | SourceState::Stopped));
    let lag_seconds = sources.iter().filter_map(|source| source.lag_seconds).reduce(f64::max);
    Json(Health { status: if failing { "degraded" } else { "ok" }, lag_seconds, sources })
}

pub(super) async fn metrics(State(app): State<App>, caller: Caller) -> Result<impl IntoResponse, Problem> {
    caller.must_be_operator()?;
    let (status, mut text) = (app.blocking(|app| Ok(app.service.status()?)).await?, String::new());
    app.metrics.write(&mut text, &status, &app.sources.sources(Time::now())).map_err(Problem::internal)?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
