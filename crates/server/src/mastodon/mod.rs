//! Mastodon accounts in a running server: their sync, signing in from a browser, and acting on them.

mod interests;
mod sign_in;
mod sync;

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::{get, post};
use ebbtide_connectors::http::{self, Client, Reach};
use ebbtide_connectors::mastodon::{Account, Mastodon, MastodonError, Server};
use ebbtide_connectors::{Health, Sink};
use ebbtide_events::Verb;
use ebbtide_service::Service;
use serde::{Deserialize, Serialize};

pub use self::sync::{is_syncing_mastodon, sync_mastodon};
use crate::web::Reader;
use crate::{App, Config, Problem};

/// `[mastodon]` in the settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub poll_seconds: NonZero<u16>,
    pub servers: Vec<Server>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { poll_seconds: NonZero::new(60).unwrap(), servers: Vec::new() }
    }
}

#[derive(Deserialize)]
struct Subject {
    post: String,
}

pub(crate) fn connector(service: &Arc<Service>, sink: Arc<dyn Sink>, config: &Config, health: &Health) -> Mastodon {
    // Only the operator and a person at this machine choose servers, so those may be on a private network.
    let client = Client::new(http::Settings::new(Reach::Any));
    let interests = interests::Ranked { service: Arc::clone(service), config: config.clone() };
    let poll = Duration::from_secs(config.mastodon.poll_seconds.get().into());
    Mastodon::new(client, sink, Arc::new(interests), health.clone(), poll)
}

/// The routes under `/connect/mastodon`. This also starts the sync.
pub(crate) fn routes(app: &App) -> Router {
    app.spawn_on_leader(sync_mastodon);
    Router::new()
        .route("/connect/mastodon/reply", get(reply))
        .route("/connect/mastodon/disconnect", post(disconnect))
        .with_state(app.clone())
        .merge(sign_in::routes(app))
}

impl App {
    /// Repeats a favourite, boost or bookmark on the reader's Mastodon account, if they have one and allowed that.
    /// Write the event once this has succeeded.
    pub async fn mirror(&self, reader: &str, post: &str, verb: Verb, undo: bool) -> Result<(), Problem> {
        Ok(self.mastodon.mirror(reader, post, verb, undo).await?)
    }
}

async fn reply(State(app): State<App>, reader: Reader, Query(subject): Query<Subject>) -> Result<Redirect, Problem> {
    let page = account(&app, &reader)?.reply_page(&subject.post);
    let page = page.ok_or_else(|| Problem::not_found("your server has no page for replying; use its own app"))?;
    Ok(Redirect::to(page.as_str()))
}

async fn disconnect(State(app): State<App>, reader: Reader) -> Result<Redirect, Problem> {
    reader.must_not_be_preview()?;
    account(&app, &reader)?.disconnect(app.mastodon.client(), &app.sink()).await?;
    Ok(Redirect::to("/"))
}

fn account(app: &App, reader: &Reader) -> Result<Account, Problem> {
    app.mastodon.account(&reader.id).ok_or_else(|| Problem::not_found("no Mastodon account is connected"))
}

impl From<MastodonError> for Problem {
    fn from(error: MastodonError) -> Self {
        use MastodonError::*;
        let status = match error {
            Sink(_) => return Self::internal(error),
            BadServer(_) | Unencrypted(_) | NotMastodon(_) | NotAToken | BadCode(_) => StatusCode::BAD_REQUEST,
            Taken(_) | Forgotten(_) => StatusCode::CONFLICT,
            UnknownPost => StatusCode::NOT_FOUND,
            NotAllowed(_) => StatusCode::FORBIDDEN,
            // Not 401, which would be about the session here.
            Refused(_) | Rebuilding | Endless(..) | Http(_) => StatusCode::BAD_GATEWAY,
        };
        Self::new(status, error)
    }
}
