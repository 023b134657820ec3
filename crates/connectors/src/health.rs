//! How each source is doing, for health checks and the status page.

use std::fmt::Display;
use std::sync::{Arc, Weak};

use ebbtide_events::Time;
use parking_lot::Mutex;
use serde::Serialize;

/// The sources of one server. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Health(Arc<Mutex<Vec<Weak<Mutex<SourceStatus>>>>>);

/// A source's handle for reporting. The source is listed for as long as a clone of it lives.
#[derive(Clone, Debug)]
pub struct Monitor(Arc<Mutex<SourceStatus>>);

/// One source at one moment.
#[derive(Clone, Debug, Serialize)]
pub struct SourceStatus {
    /// `mastodon` or `bluesky`.
    pub kind: &'static str,
    /// The account or host. Like `last_error`, it is not for callers without a token.
    pub name: String,
    /// What it is doing.
    pub state: SourceState,
    /// Everything up to this time has been stored.
    pub current_to: Option<Time>,
    /// How far `current_to` is behind the clock.
    pub lag_seconds: Option<f64>,
    /// Why it is retrying or stopped.
    pub last_error: Option<String>,
}

/// What a source is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceState {
    /// Has not heard from its server yet.
    Starting,
    /// Is fetching what it missed.
    CatchingUp,
    /// Receives events as they happen.
    Streaming,
    /// Asks for news at intervals.
    Polling,
    /// Failed, and will try again.
    Retrying,
    /// Failed in a way that needs a person.
    Stopped,
}

impl SourceState {
    /// The state in words.
    pub fn label(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::CatchingUp => "catching up",
            Self::Streaming => "streaming",
            Self::Polling => "polling",
            Self::Retrying => "retrying",
            Self::Stopped => "stopped",
        }
    }
}

impl Health {
    /// Adds a source.
    pub fn monitor(&self, kind: &'static str, name: impl Into<String>) -> Monitor {
        let (name, state) = (name.into(), SourceState::Starting);
        let status = SourceStatus { kind, name, state, current_to: None, lag_seconds: None, last_error: None };
        let status = Arc::new(Mutex::new(status));
        let mut sources = self.0.lock();
        sources.retain(|source| source.strong_count() > 0);
        sources.push(Arc::downgrade(&status));
        Monitor(status)
    }

    /// Every source, in the order they were added.
    pub fn sources(&self, now: Time) -> Vec<SourceStatus> {
        self.0.lock().iter().filter_map(Weak::upgrade).map(|status| Monitor(status).status(now)).collect()
    }
}

impl Monitor {
    /// The source works, and has stored everything up to `current_to`.
    pub fn progressed(&self, state: SourceState, current_to: Time) {
        let mut status = self.0.lock();
        (status.state, status.current_to, status.last_error) = (state, Some(current_to), None);
    }

    /// The source failed and will try again.
    pub fn retrying(&self, error: &impl Display) {
        self.failed(SourceState::Retrying, error);
    }

    /// A part of the source failed and will try again, while the rest has got as far as `current_to`.
    pub fn limping(&self, error: &impl Display, current_to: Option<Time>) {
        self.retrying(error);
        let mut status = self.0.lock();
        status.current_to = status.current_to.max(current_to);
    }

    /// The source has given up.
    pub fn stopped(&self, error: &impl Display) {
        self.failed(SourceState::Stopped, error);
    }

    /// How the source stands.
    pub fn status(&self, now: Time) -> SourceStatus {
        let status = self.0.lock().clone();
        SourceStatus { lag_seconds: status.current_to.map(|time| (now - time).seconds().max(0.0).round()), ..status }
    }

    fn failed(&self, state: SourceState, error: &impl Display) {
        let error = Some(error.to_string());
        let mut status = self.0.lock();
        // A night without a network is one line in the log.
        if status.last_error != error {
            tracing::warn!(source = status.name, error, "{} is {}", status.kind, state.label());
        }
        (status.state, status.last_error) = (state, error);
    }
}
