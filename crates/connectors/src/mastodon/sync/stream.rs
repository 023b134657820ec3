//! Listens to the account's stream, so that posts, edits and deletes arrive without waiting for a poll.

use std::convert::Infallible;
use std::time::Duration;

use ebbtide_events::Time;
use ebbtide_formats::Digits;
use ebbtide_formats::mastodon_status::Status;
use serde::Deserialize;

use super::lists::List;
use super::{Chore, Session};
use crate::http::{Liveness, Socket};
use crate::mastodon::api::{Page, parse};
use crate::mastodon::error::Result;
use crate::mastodon::ledger::{Boost, Entry, Route, Uri};

/// The least silence after which the server is pinged.
const LEAST_SILENCE: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Frame {
    event: String,
    /// An id, or JSON encoded a second time.
    payload: Option<Digits>,
}

impl Session {
    /// Listens until the stream fails, and gives the number of beats until the next try. Polling goes on regardless,
    /// so no failure here is the source's.
    pub(super) async fn listen(&self) -> u32 {
        let Some(url) = &self.account.stream else { return 60 };
        let client = self.context.client.with_token(url, self.account.token.clone());
        let socket = match client.socket(url, Liveness::Heartbeats(self.context.beat.max(LEAST_SILENCE))).await {
            Ok(socket) => socket,
            Err(error) => {
                tracing::debug!(%error, "cannot stream");
                return if error.is_transient() { 2 } else { 60 };
            }
        };
        self.report(|pulse| pulse.streaming = true);
        // A stream has no replay.
        self.wake(Chore::Home);
        let Err(error) = self.follow(socket).await;
        tracing::debug!(%error, "the stream ended");
        self.report(|pulse| pulse.streaming = false);
        1
    }

    async fn follow(&self, mut socket: Socket) -> Result<Infallible> {
        loop {
            let message = socket.receive().await?;
            let Ok(Frame { event, payload }) = serde_json::from_slice(&message) else { continue };
            let Digits(payload) = payload.unwrap_or_default();
            match &*event {
                "update" => self.take_streamed(&payload, Route::Home).await?,
                "status.update" => self.take_streamed(&payload, Route::Elsewhere).await?,
                "delete" => self.doubt(payload)?,
                "filters_changed" => self.wake(Chore::List(List::Filters)),
                _ => {}
            }
        }
    }

    async fn take_streamed(&self, json: &str, route: Route) -> Result<()> {
        let Some(mut status) = parse::<Status>(json) else { return Ok(()) };
        if route == Route::Elsewhere && self.records.get::<Entry>(&status.uri)?.is_none() {
            return Ok(());
        }
        // A server may render one payload for all its listeners.
        status.drop_viewer_flags();
        let page = Page { items: vec![status], next: None, asked: Time::now() };
        self.ledger.take(&page, route, Vec::new()).await.map(drop)
    }

    /// Mastodon also sends `delete` for posts that only leave the timeline, as after a mute. So the server is asked.
    fn doubt(&self, id: String) -> Result<()> {
        if self.records.get::<Uri>(&id)?.is_some() || self.records.get::<Boost>(&id)?.is_some() {
            self.doubted.lock().insert(id);
            self.wake(Chore::Recheck);
        }
        Ok(())
    }
}
