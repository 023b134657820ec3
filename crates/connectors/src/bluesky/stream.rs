//! Follows Jetstream, version 1 or 2, from a position that is committed with each batch of events.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ebbtide_events::{Span, Time};
use ebbtide_formats::jetstream::{Collection, Frame, Message};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};
use zstd::bulk::Decompressor;
use zstd::zstd_safe::{MAGICNUMBER, get_dict_id_from_dict};

use super::ledger::Ledger;
use super::sieve::Sieve;
use super::{Bluesky, BlueskyError, xrpc};
use crate::http::{Backoff, Failure, HttpError, Liveness, Priority, Socket, Url};
use crate::{Change, Monitor, SinkError, SourceState};

const POSITION: (&str, &str) = ("bluesky", "position");
/// A batch is committed when it is this large or this old.
const BATCH_FRAMES: usize = 8_192;
const BATCH_BYTES: usize = 16 << 20;
const BATCH_AGE: Duration = Duration::from_millis(250);
const MAX_EVENT_BYTES: usize = 4 << 20;
/// Events are only roughly in order of time, so a cursor of time goes back this far.
const OVERLAP: Span = Span::SECOND.times(5);
/// The first connection starts this far back, so that the pool has posts to choose from at once.
const FIRST_START: Span = Span::MINUTE.times(15);
/// A stream that resumes this much later than it stopped has lost what lay between.
const GAP: Span = Span::MINUTE.times(10);
/// No event moves the position further ahead of the clock than this, whatever time it claims.
const SKEW: Span = Span::SECOND.times(5);
const LIVE: Span = Span::MINUTE;

/// The last event that was stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Position {
    time: Time,
    /// It means something only on `host`.
    seq: Option<u64>,
    host: Url,
}

/// What outlives a connection.
struct Consumer {
    sieve: Sieve,
    position: Option<Position>,
    decompressor: Option<Decompressor<'static>>,
    unpacked: Vec<u8>,
}

/// A batch after the sieve.
struct Sifted {
    ledger: Ledger,
    end: Option<Position>,
    /// The error with which the server ended the stream.
    farewell: Option<String>,
}

impl Bluesky {
    pub(super) async fn follow_stream(self: &Arc<Self>, monitor: Monitor) {
        let (sieve, unpacked) = (Sieve::new(&self.settings.languages), Vec::with_capacity(MAX_EVENT_BYTES));
        let consumer = Arc::new(Mutex::new(Consumer { sieve, position: None, decompressor: None, unpacked }));
        let mut backoff = self.client.backoff();
        loop {
            let Err(error) = self.consume(&consumer, &monitor, &mut backoff).await;
            monitor.retrying(&error);
            backoff.wait().await;
        }
    }

    /// Lasts for one connection.
    async fn consume(
        self: &Arc<Self>,
        consumer: &Arc<Mutex<Consumer>>,
        monitor: &Monitor,
        backoff: &mut Backoff,
    ) -> Result<Infallible, BlueskyError> {
        let position: Option<Position> = self.sink().load(POSITION.0, POSITION.1)?;
        if let Some(position) = position.as_ref().filter(|_| monitor.status(Time::now()).current_to.is_none()) {
            monitor.progressed(SourceState::Starting, position.time);
        }
        let (dictionary, decompressor) = self.dictionary().await.unzip();
        let mut socket = self.subscribe(position.as_ref(), dictionary).await?;
        consumer.lock().restart(self, position, decompressor);
        loop {
            let (frames, broken) = receive_batch(&mut socket).await;
            let consumer = Arc::clone(consumer);
            let Sifted { ledger, end, farewell } =
                self.blocking(move |this| consumer.lock().sift(this, &frames)).await?;
            ledger.commit().await?;
            if let Some(Position { time, .. }) = end {
                let state = if Time::now() - time < LIVE { SourceState::Streaming } else { SourceState::CatchingUp };
                monitor.progressed(state, time);
                backoff.reset();
            }
            if let Some(name) = farewell {
                return Err(BlueskyError::Other(format!("the server ended the stream with the error {name:?}")));
            }
            broken?;
        }
    }

    async fn subscribe(&self, position: Option<&Position>, dictionary: Option<u32>) -> Result<Socket, HttpError> {
        let host = &self.settings.jetstream;
        let liveness = Liveness::Messages(Duration::from_secs(self.settings.stall_seconds));
        let open = async |cursor: String| self.client.socket(&subscription(host, &cursor, dictionary), liveness).await;
        if let Some(seq) = position.filter(|position| position.host == *host && !is_v1(host)).and_then(|it| it.seq) {
            match open(seq.to_string()).await {
                // By time, the server starts from the oldest event that it has.
                Err(HttpError { failure: Failure::Status { error: Some(name), .. }, .. }) if name == "CursorTooOld" => {
                }
                outcome => return outcome,
            }
        }
        open(position.map_or(Time::now() - FIRST_START, |position| position.time - OVERLAP).micros().to_string()).await
    }

    /// The server's current dictionary, with its id. Without one the stream comes uncompressed.
    async fn dictionary(&self) -> Option<(u32, Decompressor<'static>)> {
        let host = Some(&self.settings.jetstream).filter(|host| !is_v1(host))?;
        let mut url = xrpc(host, "network.bsky.jetstream.getZstdDictionary");
        let scheme = url.scheme().replace("ws", "http");
        url.set_scheme(&scheme).ok()?;
        let dictionary = self.client.get(url).priority(Priority::Interactive).send().await.ok()?.body;
        Some((get_dict_id_from_dict(&dictionary)?.get(), Decompressor::with_dictionary(&dictionary).ok()?))
    }
}

impl Consumer {
    fn restart(&mut self, bluesky: &Bluesky, position: Option<Position>, decompressor: Option<Decompressor<'static>>) {
        if self.position != position {
            // A commit failed, so the sieve has counted events that will come again.
            self.sieve = Sieve::new(&bluesky.settings.languages);
        }
        self.sieve.rewind(position.as_ref().map_or(Time::MIN, |position| position.time));
        (self.position, self.decompressor) = (position, decompressor);
    }

    fn sift(&mut self, bluesky: &Bluesky, frames: &[Bytes]) -> Result<Sifted, SinkError> {
        let (mut messages, mut farewell) = (Vec::with_capacity(frames.len()), None);
        for frame in frames {
            match self.read(frame) {
                Ok(Frame::Message(message)) => messages.push(message),
                Ok(Frame::Info(name)) => tracing::info!(name, "Jetstream sent a notice"),
                Ok(Frame::Error(name)) => farewell = Some(name.chars().take(80).collect()),
                Err(cause) => tracing::warn!(cause, "skipped a Jetstream frame"),
            }
        }
        let mut ledger = Ledger::new(bluesky.sink());
        let (Some(first), Some(&Message { time, seq, .. })) = (messages.first(), messages.last()) else {
            return Ok(Sifted { ledger, end: None, farewell });
        };
        let end = Position { time: time.min(Time::now() + SKEW), seq, host: bluesky.settings.jetstream.clone() };
        if let Some(before) =
            self.position.replace(end.clone()).filter(|before| first.time.min(end.time) - before.time > GAP)
        {
            let (from, to) = (before.time, first.time);
            tracing::warn!(%from, %to, "Jetstream no longer has these events; fetching the readers' share");
            bluesky.repair_all(&mut ledger)?;
        }
        self.sieve.sift(bluesky, messages, end.time, &mut ledger)?;
        ledger.change(Change::put(POSITION.0, POSITION.1, serde_json::json!(end).to_string()));
        Ok(Sifted { ledger, end: Some(end), farewell })
    }

    fn read(&mut self, frame: &[u8]) -> Result<Frame, String> {
        let json = match &mut self.decompressor {
            Some(decompressor) if frame.starts_with(&MAGICNUMBER.to_le_bytes()) => {
                decompressor.decompress_to_buffer(frame, &mut self.unpacked).map_err(|error| error.to_string())?;
                &self.unpacked
            }
            _ => frame,
        };
        Frame::parse(str::from_utf8(json).map_err(|error| error.to_string())?)
    }
}

/// Waits for a frame and gathers those that follow it closely. If the connection breaks, that comes with them.
async fn receive_batch(socket: &mut Socket) -> (Vec<Bytes>, Result<(), HttpError>) {
    let (mut frames, mut size) = (Vec::new(), 0);
    let mut next = socket.receive().await;
    let deadline = Instant::now() + BATCH_AGE;
    loop {
        match next {
            Ok(frame) => {
                size += frame.len();
                frames.push(frame);
            }
            Err(error) => return (frames, Err(error)),
        }
        if frames.len() >= BATCH_FRAMES || size >= BATCH_BYTES {
            return (frames, Ok(()));
        }
        let Ok(received) = timeout_at(deadline, socket.receive()).await else { return (frames, Ok(())) };
        next = received;
    }
}

fn is_v1(host: &Url) -> bool {
    host.path().trim_end_matches('/').ends_with("/subscribe")
}

fn subscription(host: &Url, cursor: &str, dictionary: Option<u32>) -> Url {
    let (mut url, filter) = match is_v1(host) {
        true => (host.clone(), "wantedCollections"),
        false => (xrpc(host, "network.bsky.jetstream.subscribeEvents"), "collections"),
    };
    url.query_pairs_mut()
        .clear()
        .extend_pairs(Collection::ALL.map(|collection| (filter, collection.name())))
        .extend_pairs(dictionary.map(|id| ("zstdDictionary", id.to_string())))
        .append_pair("cursor", cursor);
    url
}
