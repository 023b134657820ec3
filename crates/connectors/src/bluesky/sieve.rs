//! Decides which of the network's events this feed needs.
//!
//! | From | Kept |
//! |---|---|
//! | A reader | Everything, and the posts they engage with |
//! | An account that a reader follows | Posts and reposts, and the posts reposted |
//! | Anybody | Blocks of a reader; edits, deletes and account status for what is held; responses, as totals |

use std::collections::HashSet;
use std::time::{Duration, Instant};

use ebbtide_events::{Action, Event, Post, Relation, Span, Tie, Time, Verb};
use ebbtide_formats::jetstream::{Change, Collection, Message};

use super::allowance::Allowance;
use super::ledger::Ledger;
use super::syntax::is_post_uri;
use super::tally::{Response, Tallies, Tally};
use super::window::Window;
use super::{Bluesky, lookup};
use crate::SinkError;

/// The pool gets this many posts at a start, and then one in each interval: 100 an hour.
const NOMINATIONS: (u32, Duration) = (200, Duration::from_secs(36));
/// A stream that lags more than this has posts that are stale, or have had no time to be liked.
const CURRENT: Span = Span::MINUTE.times(5);
/// Such a stream nominates only this many at once, so that the first viewer has a page.
const STOPGAP: u32 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Reader,
    Followee,
    Stranger,
}

/// What the stream's consumer remembers from one batch to the next.
pub(super) struct Sieve {
    window: Window,
    tallies: Tallies,
    nominations: Allowance,

    /// Responses up to this time were counted on an earlier connection.
    counted_until: Time,
}

/// One batch passing through the sieve.
struct Pass<'a> {
    bluesky: &'a Bluesky,
    sieve: &'a mut Sieve,
    ledger: &'a mut Ledger,
    /// The posts and authors that this batch stores, of which the store cannot tell yet.
    storing: HashSet<String>,
}

impl Sieve {
    pub fn new(languages: &[String]) -> Self {
        let nominations = Allowance::new(NOMINATIONS.0, NOMINATIONS.1);
        Self { window: Window::new(languages), tallies: Tallies::new(), nominations, counted_until: Time::MIN }
    }

    /// Prepares for a connection that repeats events from before `position`.
    pub fn rewind(&mut self, position: Time) {
        self.counted_until = position;
    }

    /// Enters what is needed of a batch that ends at `end`.
    pub fn sift(
        &mut self,
        bluesky: &Bluesky,
        messages: Vec<Message>,
        end: Time,
        ledger: &mut Ledger,
    ) -> Result<(), SinkError> {
        let mut pass = Pass { bluesky, sieve: self, ledger, storing: HashSet::new() };
        for message in messages {
            if pass.needs(&message)? || bluesky.settings.keep_everything {
                pass.keep(message);
            }
        }
        pass.nominate(Time::now() - end < CURRENT)?;

        self.tallies.flush(end, &*bluesky.store).into_iter().for_each(|counts| ledger.push(counts));
        Ok(())
    }
}

impl Pass<'_> {
    /// Takes note of a message, and tells whether it must be stored.
    fn needs(&mut self, Message { did, time, change, .. }: &Message) -> Result<bool, SinkError> {
        let role = match self.bluesky {
            Bluesky { readers, .. } if readers.contains(did) => Role::Reader,
            Bluesky { followed, .. } if followed.contains(did) => Role::Followee,
            _ => Role::Stranger,
        };
        let watched = role != Role::Stranger;
        Ok(match change {
            Change::Written(_, Event::Post(post)) => self.needs_post(post, *time) || watched,
            Change::Written(_, Event::Action(action)) => self.needs_action(action, role),
            Change::Written(_, Event::Relation(relation)) => self.needs_relation(relation, role),
            Change::Deleted(key) if key.collection == Collection::Post => {
                let uri = key.uri(did);
                self.sieve.window.remove(&uri);
                watched || self.holds(&uri)
            }
            // An undoing gives an event only if its record was kept.
            Change::Deleted(key) => watched || matches!(key.collection, Collection::Block | Collection::Repost),
            Change::Identity(_) => {
                self.bluesky.directory.invalidate(did);
                watched
            }
            Change::Active(_) | Change::AccountDeleted => {
                self.sieve.window.set_active(did, *change == Change::Active(true));
                watched || self.storing.contains(did) || self.bluesky.store.names(did)
            }
            Change::Sync if role == Role::Reader => self.bluesky.repair(did, self.ledger).map(|()| false)?,
            Change::Written(..) | Change::Sync | Change::Unused(_) | Change::Invalid(_) => false,
        })
    }

    fn needs_post(&mut self, post: &Post, time: Time) -> bool {
        self.sieve.window.add(post, time);
        if let Some(parent) = post.reply_to.as_ref().filter(|_| post.edited_at.is_none()) {
            self.count(parent, Response::Reply, time);
        }
        post.edited_at.is_some() && self.holds(&post.id)
    }

    fn needs_action(&mut self, action: &Action, role: Role) -> bool {
        let is_repost = action.verb == Verb::Repost;
        self.count(&action.post, if is_repost { Response::Repost } else { Response::Like }, action.time);
        let needed = role == Role::Reader || role == Role::Followee && is_repost;
        if needed && is_post_uri(&action.post) {
            self.obtain(&action.post);
        }
        needed
    }

    fn needs_relation(&self, relation: &Relation, role: Role) -> bool {
        if role == Role::Reader && relation.tie == Tie::Follow {
            self.bluesky.followed.confirm(&relation.target);
        }
        role == Role::Reader || relation.tie == Tie::Block && self.bluesky.readers.contains(&relation.target)
    }

    fn keep(&mut self, message: Message) {
        if let Change::Written(_, Event::Post(post)) = &message.change
            && !self.holds(&post.id)
        {
            self.sieve.tallies.start(&post.id, Tally::default());
            self.storing.insert(post.id.clone());
        }
        self.ledger.enter(message);
    }

    fn count(&mut self, post: &str, response: Response, time: Time) {
        if time > self.sieve.counted_until {
            self.sieve.window.count(post, response);
            self.sieve.tallies.add(post, response, time, &*self.bluesky.store);
        }
    }

    /// Sees to it that a post is held: now if it is in the window, and otherwise soon.
    fn obtain(&mut self, uri: &str) {
        if self.holds(uri) {
            return;
        }
        let Some((post, tally)) = self.sieve.window.get(uri) else { return self.ledger.change(lookup::want(uri)) };
        self.sieve.tallies.start(uri, tally);
        self.storing.extend([post.id.clone(), post.author.clone()]);
        self.ledger.push(post.clone().into());
    }

    fn nominate(&mut self, current: bool) -> Result<(), SinkError> {
        let now = Instant::now();
        let reserved = if current { 0 } else { NOMINATIONS.0 - STOPGAP };
        let count = self.sieve.nominations.available(now).saturating_sub(reserved);
        if count == 0 {
            return Ok(());
        }
        for uri in self.sieve.window.pick(count, self.bluesky.pool_languages()?) {
            self.sieve.nominations.take(now);
            self.obtain(&uri);
            self.sieve
                .window
                .get(&uri)
                .into_iter()
                .for_each(|(post, _)| self.ledger.change(self.bluesky.nominate(post)));
        }
        Ok(())
    }

    fn holds(&self, post: &str) -> bool {
        self.storing.contains(post) || self.bluesky.holds(post)
    }
}
