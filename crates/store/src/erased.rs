//! What has been erased, remembered only as keyed hashes of ids, and the rule that keeps it out.

use ebbtide_events::{Delete, Event, Post};
use rusqlite::Connection;
use rustc_hash::FxHashSet;
use siphasher::sip128::SipHasher13;

use crate::error::Result;

pub(crate) type Hash = [u8; 16];

/// A copy of the `erased` table, which only grows.
pub(crate) struct Erased {
    users: SipHasher13,
    posts: SipHasher13,
    hashes: FxHashSet<Hash>,
    /// The last row copied.
    pub last: i64,
}

impl Erased {
    pub fn new(key: [u8; 16]) -> Self {
        // A user and a post may share an id, so each kind has its own key.
        let keyed = |kind: &[u8]| SipHasher13::new_with_key(&SipHasher13::new_with_key(&key).hash(kind).as_bytes());
        Self { users: keyed(b"user"), posts: keyed(b"post"), hashes: FxHashSet::default(), last: 0 }
    }

    pub fn stored_key(connection: &Connection) -> Result<[u8; 16]> {
        Ok(connection.query_row("SELECT hash_key FROM state", [], |row| row.get(0))?)
    }

    pub fn last_stored(connection: &Connection) -> Result<i64> {
        Ok(connection.prepare_cached("SELECT ifnull(max(id), 0) FROM erased")?.query_row([], |row| row.get(0))?)
    }

    pub fn catch_up(&mut self, connection: &Connection) -> Result<()> {
        let mut query = connection.prepare_cached("SELECT id, hash FROM erased WHERE id > ? ORDER BY id")?;
        let mut rows = query.query([self.last])?;
        while let Some(row) = rows.next()? {
            self.hashes.insert(row.get(1)?);
            self.last = row.get(0)?;
        }
        Ok(())
    }

    pub fn user_hash(&self, id: &str) -> Hash {
        self.users.hash(id.as_bytes()).as_bytes()
    }

    pub fn post_hash(&self, id: &str) -> Hash {
        self.posts.hash(id.as_bytes()).as_bytes()
    }

    pub fn hashes(&self) -> impl Iterator<Item = Hash> {
        self.hashes.iter().copied()
    }

    pub fn contains(&self, hash: &Hash) -> bool {
        self.hashes.contains(hash)
    }

    /// Takes everything erased out of `events`, and tells whether there was any.
    pub fn clean(&self, events: &mut Vec<Event>) -> bool {
        let (before, mut altered) = (events.len(), false);
        if !self.hashes.is_empty() {
            events.retain_mut(|event| {
                let stays = !self.covers(event);
                altered |= stays && self.alter(event);
                stays
            });
        }
        altered || events.len() < before
    }

    fn covers(&self, event: &Event) -> bool {
        match event {
            Event::User(user) => self.has_user(&user.id),
            Event::Post(post) => self.has_post(&post.id),
            Event::Action(action) => self.has_user(&action.user) || self.has_post(&action.post),
            Event::Relation(relation) => self.has_user(&relation.user) || self.has_user(&relation.target),
            Event::Word(choice) => self.has_user(&choice.user),
            Event::Lifespan(lifespan) => self.has_user(&lifespan.user),
            Event::Counts(counts) => self.has_post(&counts.post),
            Event::Delete(delete) => self.has_post(&delete.post),
            Event::Forget(forget) => self.has_user(&forget.user),
        }
    }

    /// A forgotten author's post turns into its own delete, which in time takes with it what others did with the
    /// post, whichever arrived first. Other posts lose their references to what is erased.
    fn alter(&self, event: &mut Event) -> bool {
        let Event::Post(post) = event else { return false };
        if self.has_user(&post.author) {
            *event = Event::Delete(Delete { post: post.id.clone(), time: post.time });
            return true;
        }
        let Post { mentions, reply_to, quote_of, .. } = &mut **post;
        let users = mentions.extract_if(.., |user| self.has_user(user)).count();
        let posts = [reply_to, quote_of].into_iter().filter_map(|id| id.take_if(|id| self.has_post(id))).count();
        users + posts > 0
    }

    fn has_user(&self, id: &str) -> bool {
        self.contains(&self.user_hash(id))
    }

    fn has_post(&self, id: &str) -> bool {
        self.contains(&self.post_hash(id))
    }
}
