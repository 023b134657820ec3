//! Events in.

use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use ebbtide_events::Event;
use ebbtide_formats::{Piece, ReadError, read_events};
use futures_util::StreamExt;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{App, Caller, Problem};

const UPLOAD_TIME: Duration = Duration::from_secs(120);

/// The events are durable, and the next request sees them.
#[derive(Serialize, ToSchema)]
pub(super) struct Accepted {
    /// How many events the request held, repeats included.
    pub accepted: usize,
}

/// Add events
///
/// The batch is kept whole or not at all, and sending it again changes nothing. This needs the operator's token.
#[utoipa::path(
    post, path = "/v1/events", tag = "events",
    request_body(
        content = Option<String>, content_type = "text/plain",
        description = "JSON Lines, one event a line, under any `Content-Type`",
        example = r#"{"type":"post","id":"p1","author":"bo","time":"2026-03-01T09:00:00Z","text":"Spring tide"}"#
    ),
    responses((status = 200, description = "The events are durable.", body = Accepted))
)]
pub(super) async fn add_events(State(app): State<App>, caller: Caller, body: Body) -> Result<Json<Accepted>, Problem> {
    caller.must_be_operator()?;
    let (most, size) = (app.limits.batch_bytes, body.size_hint());
    if size.lower() > most as u64 {
        return Err(too_large(most));
    }
    let room = app.limits.room_to_upload(size.exact().map_or(most, |bytes| bytes as usize)).await?;
    let too_slow = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly; send smaller batches");
    let bytes = tokio::time::timeout(UPLOAD_TIME, receive(body, most)).await.map_err(too_slow)??;
    let stored = app.blocking(move |app| {
        let (events, _room) = (parse(bytes)?, room);
        let accepted = events.len();
        app.service.append(events, &[])?;
        Ok(Json(Accepted { accepted }))
    });
    stored.await
}

async fn receive(body: Body, most: usize) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::with_capacity(body.size_hint().lower() as usize);
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Problem::bad_request("the body was cut short"))?;
        if bytes.len() + chunk.len() > most {
            return Err(too_large(most));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

fn parse(bytes: Vec<u8>) -> Result<Vec<Event>, Problem> {
    let mut events = Vec::new();
    let outcome = read_events(&bytes[..], "the batch", |piece| {
        match piece {
            Piece::Events(batch) => events.extend(batch),
            Piece::Invalid(record) => return Err(ReadError::from(record)),
            _ => {}
        }
        Ok(())
    });
    match outcome {
        Ok(_) => Ok(events),
        Err(ReadError::Record(bad)) => {
            let detail = format!("line {}: {}; nothing of the batch was kept", bad.line, bad.cause);
            Err(Problem { line: Some(bad.line), ..Problem::bad_request(detail) })
        }
        Err(error) => Err(Problem::bad_request(error)),
    }
}

fn too_large(most: usize) -> Problem {
    let detail = format!("a batch may hold {} MB; split it, or load the file with `ebbtide import`", most >> 20);
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
}
