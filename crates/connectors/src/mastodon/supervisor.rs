//! Runs one session for each saved account.

use std::collections::hash_map::{Entry, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use ebbtide_events::{Span, Time, Verb};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};

use super::error::Result;
use super::ledger::{self, Ledger};
use super::sync::{Context, Session};
use super::{Access, Account, Interests, Progress};
use crate::http::Client;
use crate::{Health, Sink, SourceStatus};

/// How soon an account that another process saved or removed is noticed.
const RESCAN: Duration = Duration::from_secs(2);
/// Mastodon undoes in the background, so for this long after an action it may still show the old state.
const SETTLING: Span = Span::MINUTE;

/// The connected accounts of one store.
pub struct Mastodon {
    context: Context,
    sessions: Sessions,
    changed: Notify,
}

type Sessions = Mutex<HashMap<String, (Arc<Session>, AbortHandle)>>;

/// Unlists the sessions when their tasks are dropped.
struct Running<'a>(&'a Sessions);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.lock().clear();
    }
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
        let (mut tasks, _running) = (JoinSet::new(), Running(&self.sessions));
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
        account.save(&self.context.client, &self.context.sink).await?;
        self.changed.notify_one();
        Ok(())
    }

    /// How a reader's account is doing, if it is being synced.
    pub fn status(&self, reader: &str) -> Result<Option<(SourceStatus, Progress)>> {
        let Some(session) = self.session(reader) else { return Ok(None) };
        Ok(Some((session.monitor.status(Time::now()), session.progress()?)))
    }

    /// Whether this process has read all of a reader's account once, history and gaps included.
    pub fn has_caught_up(&self, reader: &str) -> Result<bool> {
        self.session(reader).map_or(Ok(false), |session| session.has_caught_up())
    }

    /// A reader's saved account. One that cannot be read counts as none; [`run`](Self::run) reports it.
    pub fn account(&self, reader: &str) -> Option<Account> {
        Account::find(&self.context.sink, reader).ok().flatten()
    }

    /// The client that all accounts' requests go through.
    pub fn client(&self) -> &Client {
        &self.context.client
    }

    /// Repeats a favourite, boost or bookmark on the reader's real account, if they have one and allowed that. The
    /// caller writes the event, after this has succeeded.
    pub async fn mirror(&self, reader: &str, post: &str, verb: Verb, undo: bool) -> Result<()> {
        if !verb.is_engagement() {
            return Ok(());
        }
        let Context { client, sink, .. } = &self.context;
        let Some(account) = Account::find(sink, reader)?.filter(|account| account.access == Access::Write) else {
            return Ok(());
        };
        // Boosting has allowances of its own, which must not pace the sync. So this is not the session's API.
        let (api, records) = (account.api(client), account.records(sink));
        let id = match records.get::<ledger::Entry>(post)?.filter(|entry| !entry.id.is_empty()) {
            Some(entry) => entry.id,
            None if post.starts_with("http") => api.resolve(post).await?,
            // It came from another network.
            None => return Ok(()),
        };
        api.engage(&id, verb, undo).await?;
        let settles = Time::now() + SETTLING;
        match self.session(reader) {
            Some(session) => session.ledger.note_action(post, verb, undo, settles).await,
            None => Ledger::open(records, account)?.note_action(post, verb, undo, settles).await,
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
