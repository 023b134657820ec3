//! Translates Bluesky's Jetstream, versions 1 and 2.
//!
//! [`Frame::parse`] keeps no state, so it can run in parallel. [`Message::into_event`] must then see the messages in
//! order, because a deleted record does not say what it was about. Users are DIDs and posts are AT URIs.

mod frame;
mod record;

use std::collections::HashMap;

use ebbtide_events::{Delete, Event, Forget, Tie, Time, User, Verb};

pub use self::frame::Frame;
pub use self::record::{Collection, RecordKey};

/// One event of the stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// The account it is about.
    pub did: String,
    /// When the stream's server saw it. In microseconds, this is a cursor.
    pub time: Time,
    /// The sequence number, a cursor on this host only; version 1 servers give none.
    pub seq: Option<u64>,
    /// What happened.
    pub change: Change,
}

/// What a [`Message`] says.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// A record was created or updated, and this valid event is its meaning.
    Written(RecordKey, Event),
    /// A record was deleted.
    Deleted(RecordKey),
    /// The account's DID document changed, and perhaps its handle.
    Identity(Option<String>),
    /// The account is shown (true), or deactivated, suspended or taken down (false).
    Active(bool),
    /// The account was deleted.
    AccountDeleted,
    /// The account's earlier records are void, and replacements follow.
    Sync,
    /// Nothing that a ranking uses, for this reason.
    Unused(&'static str),
    /// The record breaks its schema, in this way. The cursor still advances.
    Invalid(String),
}

/// What the stream leaves its consumer to remember.
pub trait Memory {
    /// Notes the post or account that a like, repost, follow or block is about.
    fn remember(&mut self, did: &str, key: RecordKey, subject: &str);
    /// Removes and returns what [`Memory::remember`] noted.
    fn recall(&mut self, did: &str, key: RecordKey) -> Option<String>;
    /// Applies `change` to the account's last profile, or to an empty one, and returns the result.
    /// Handle and status arrive apart, yet the latest `user` event wins whole.
    fn update_profile(&mut self, did: &str, change: impl FnOnce(&mut User)) -> User;
}

/// A [`Memory`] that keeps everything, for captures.
#[derive(Debug, Default)]
pub struct Unbounded {
    subjects: HashMap<(String, RecordKey), String>,
    profiles: HashMap<String, User>,
}

impl Memory for Unbounded {
    fn remember(&mut self, did: &str, key: RecordKey, subject: &str) {
        self.subjects.insert((did.to_owned(), key), subject.to_owned());
    }

    fn recall(&mut self, did: &str, key: RecordKey) -> Option<String> {
        self.subjects.remove(&(did.to_owned(), key))
    }

    fn update_profile(&mut self, did: &str, change: impl FnOnce(&mut User)) -> User {
        let profile = self.profiles.entry(did.to_owned()).or_default();
        change(profile);
        profile.clone()
    }
}

impl Message {
    /// The message's event, or why it has none.
    pub fn into_event(self, memory: &mut impl Memory) -> Result<Event, &'static str> {
        let Self { did, time, change, .. } = self;
        let profile = match change {
            Change::Written(key, event) => {
                match &event {
                    Event::Action(action) => memory.remember(&did, key, &action.post),
                    Event::Relation(relation) => memory.remember(&did, key, &relation.target),
                    _ => {}
                }
                return Ok(event);
            }
            Change::Deleted(key) => return deletion(did, key, time, memory),
            Change::AccountDeleted => return Ok(Event::Forget(Forget { user: did, time })),
            Change::Identity(Some(handle)) => memory.update_profile(&did, |user| user.handle = Some(handle)),
            Change::Active(active) => memory.update_profile(&did, |user| user.hidden = !active),
            Change::Identity(None) => return Err("identity changes without a handle"),
            Change::Sync => return Err("notices that an account was synchronised"),
            Change::Unused(reason) => return Err(reason),
            Change::Invalid(_) => return Err("records that break their schema"),
        };
        Ok(User { id: did, time, ..profile }.into())
    }
}

fn deletion(did: String, key: RecordKey, time: Time, memory: &mut impl Memory) -> Result<Event, &'static str> {
    let mut subject = || memory.recall(&did, key.clone()).ok_or("undoings of records made before the stream began");
    Ok(match key.collection {
        Collection::Post => Event::Delete(Delete { post: key.uri(&did), time }),
        Collection::Like => Event::action(Verb::Like, &did, subject()?, time).undone(),
        Collection::Repost => Event::action(Verb::Repost, &did, subject()?, time).undone(),
        Collection::Follow => Event::relation(Tie::Follow, &did, subject()?, time).undone(),
        Collection::Block => Event::relation(Tie::Block, &did, subject()?, time).undone(),
    })
}
