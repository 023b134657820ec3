//! One transaction in the making, and the records that the connector keeps beside the events.

use std::collections::HashMap;
use std::sync::Arc;

use ebbtide_events::{Event, Time, User};
use ebbtide_formats::jetstream::{self, Collection, Memory, Message, RecordKey};

use super::Bluesky;
use super::syntax::is_record_key;
use crate::{Change, Sink, SinkError};

/// `did/collection/rkey` to the post or account that the record is about, which its deletion will not say.
const SUBJECTS: &str = "bluesky.subject";
/// `did post` to the key of that repost, which a feed needs to credit it.
const REPOSTS: &str = "bluesky.repost";
/// A DID to its last `user` event.
const PROFILES: &str = "bluesky.profile";

/// Events and changes that will be committed together. It reads its own writes.
pub(super) struct Ledger {
    sink: Arc<dyn Sink>,
    events: Vec<Event>,
    changes: Vec<Change>,
    written: HashMap<String, Option<String>>,
    now: Time,
    /// [`Memory`] cannot fail, so a failed read waits here and stops the commit.
    failure: Option<SinkError>,
}

impl Ledger {
    pub fn new(sink: Arc<dyn Sink>) -> Self {
        Self { sink, events: vec![], changes: vec![], written: HashMap::new(), now: Time::now(), failure: None }
    }

    /// Adds what a message means, if anything.
    pub fn enter(&mut self, message: Message) {
        let event = message.into_event(self);
        self.events.extend(event);
    }

    /// Adds a change that did not come from the stream.
    pub fn enter_fetched(&mut self, did: &str, change: jetstream::Change) {
        self.enter(Message { did: did.to_owned(), time: self.now, seq: None, change });
    }

    /// Notes an account's handle, unless it is known.
    pub fn name(&mut self, did: &str, handle: &str) {
        if self.profile(did).handle.as_deref() != Some(handle) {
            self.enter_fetched(did, jetstream::Change::Identity(Some(handle.to_owned())));
        }
    }

    pub fn push(&mut self, event: Event) {
        self.events.push(event);
    }

    pub fn change(&mut self, change: Change) {
        self.changes.push(change);
    }

    pub async fn commit(self) -> Result<(), SinkError> {
        match self.failure {
            Some(failure) => Err(failure),
            None => self.sink.commit(self.events, self.changes).await,
        }
    }

    /// The keys of subjects and of profiles never collide, so one map of writes serves both.
    fn read(&mut self, space: &str, key: &str) -> Option<String> {
        let stored = || self.sink.get(space, key).map_err(|failure| self.failure = Some(failure)).ok()?;
        self.written.get(key).cloned().unwrap_or_else(stored)
    }

    fn profile(&mut self, did: &str) -> User {
        match self.read(PROFILES, did).map(|json| Event::from_json(&json)) {
            Some(Ok(Event::User(user))) => *user,
            _ => User { id: did.to_owned(), ..User::default() },
        }
    }
}

impl Memory for Ledger {
    fn remember(&mut self, did: &str, key: RecordKey, subject: &str) {
        let put = |space, name: &str, value: &str| {
            let change = Change::put(space, name, value).owned_by(did);
            match key.collection {
                Collection::Follow | Collection::Block => change.about_user(subject),
                _ => change.about_post(subject).dated(self.now),
            }
        };
        if key.collection == Collection::Repost {
            self.changes.push(put(REPOSTS, &repost_name(did, subject), &key.rkey));
        }
        let name = subject_name(did, key.collection, &key.rkey);
        self.changes.push(put(SUBJECTS, &name, subject));
        self.written.insert(name, Some(subject.to_owned()));
    }

    fn recall(&mut self, did: &str, key: RecordKey) -> Option<String> {
        let name = subject_name(did, key.collection, &key.rkey);
        let subject = self.read(SUBJECTS, &name)?;
        if key.collection == Collection::Repost {
            self.changes.push(Change::remove(REPOSTS, repost_name(did, &subject)));
        }
        self.changes.push(Change::remove(SUBJECTS, &name));
        self.written.insert(name, None);
        Some(subject)
    }

    fn update_profile(&mut self, did: &str, change: impl FnOnce(&mut User)) -> User {
        let mut user = self.profile(did);
        change(&mut user);
        let json = Event::from(user.clone()).to_json();
        self.changes.push(Change::put(PROFILES, did, &json).owned_by(did));
        self.written.insert(did.to_owned(), Some(json));
        user
    }
}

impl Bluesky {
    /// The address of an account's repost of a post, if it is known.
    pub fn repost_uri(&self, did: &str, post: &str) -> Result<Option<String>, SinkError> {
        let rkey = self.store.get(REPOSTS, &repost_name(did, post))?.filter(|rkey| is_record_key(rkey));
        Ok(rkey.map(|rkey| RecordKey { collection: Collection::Repost, rkey }.uri(did)))
    }

    /// An account's standing records in a collection, each with its subject.
    pub(super) fn subjects(&self, did: &str, collection: Collection) -> Result<Vec<(RecordKey, String)>, SinkError> {
        let prefix = subject_name(did, collection, "");
        let key = |name: String| RecordKey { collection, rkey: name[prefix.len()..].to_owned() };
        Ok(self.store.list(SUBJECTS, &prefix)?.into_iter().map(|(name, subject)| (key(name), subject)).collect())
    }
}

fn subject_name(did: &str, collection: Collection, rkey: &str) -> String {
    format!("{did}/{}/{rkey}", collection.name().trim_start_matches("app.bsky."))
}

fn repost_name(did: &str, post: &str) -> String {
    format!("{did} {post}")
}
