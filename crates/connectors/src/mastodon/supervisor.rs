//! Runs one session for each saved account.

use std::collections::hash_map::{Entry, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use ebbtide_events::{Time, Verb};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};

use super::error::Result;
use super::sync::{Context, Session};
use super::{Account, Interests, Progress};
use crate::http::Client;
use crate::{Health, Sink, SourceStatus};

/// How soon an account that another process saved or removed is noticed.
const RESCAN: Duration = Duration::from_secs(2);

/// The connected accounts of one store.
pub struct Mastodon {
    context: Context,
    sessions: Mutex<HashMap<String, (Arc<Session>, AbortHandle)>>,
    changed: Notify,
}

impl Mastodon {
    /// `poll` is the time between polls of a home timeline; all other work is paced in multiples of it.
    pub fn new(
        client: Client,
        sink: Arc<dyn Sink>,
        interests: Arc<dyn Interests>,
        health: Health,
        poll: Duration,
    ) -> Self {
        let context = Context { client, sink, interests, health, beat: poll };
        Self { context, sessions: Mutex::default(), changed: Notify::new() }
    }

    /// Keeps every saved account in sync, until this future is dropped.
    pub async fn run(&self) -> Infallible {
        let mut tasks = JoinSet::new();
        loop {
            if let Err(error) = self.reconcile(&mut tasks) {
                tracing::warn!(%error, "cannot read the Mastodon accounts");
            }
            while tasks.try_join_next().is_some() {}
            let _ = tokio::time::timeout(RESCAN, self.changed.notified()).await;
        }
    }

    /// Saves an account, and starts syncing it at once.
    pub async fn connect(&self, account: &Account) -> Result<()> {
        account.save(&self.context.sink).await?;
        self.changed.notify_one();
        Ok(())
    }

    /// How a reader's account is doing, if it is being synced.
    pub fn status(&self, reader: &str) -> Result<Option<(SourceStatus, Progress)>> {
        let Some(session) = self.session(reader) else { return Ok(None) };
        Ok(Some((session.monitor.status(Time::now()), session.progress()?)))
    }

    /// A reader's account, if it is being synced.
    pub fn account(&self, reader: &str) -> Option<Account> {
        self.session(reader).map(|session| session.account.clone())
    }

    /// Repeats a favourite, boost or bookmark on the reader's real account, if they have one and allowed that. The
    /// caller writes the event, after this has succeeded.
    pub async fn mirror(&self, reader: &str, post: &str, verb: Verb, undo: bool) -> Result<()> {
        match self.session(reader) {
            Some(session) => session.mirror(post, verb, undo).await,
            None => Ok(()),
        }
    }

    fn session(&self, reader: &str) -> Option<Arc<Session>> {
        self.sessions.lock().get(reader).map(|(session, _)| session.clone())
    }

    fn reconcile(&self, tasks: &mut JoinSet<Infallible>) -> Result<()> {
        let saved = Account::all(&self.context.sink)?;
        let mut sessions = self.sessions.lock();
        let stale = sessions.extract_if(|_, (session, task)| task.is_finished() || !saved.contains(&session.account));
        stale.for_each(|(_, (_, task))| task.abort());
        for account in saved {
            if let Entry::Vacant(place) = sessions.entry(account.reader()) {
                let session = Arc::new(Session::open(&self.context, account)?);
                place.insert((session.clone(), tasks.spawn(session.run())));
            }
        }
        Ok(())
    }
}
