//! Turns the whole network's likes, reposts and replies into a few `counts` events for each post that is held.

use std::collections::HashSet;

use ebbtide_events::{Counts, Event, Time};
use hashlink::LruCache;

use super::Holdings;

const TRACKED: usize = 200_000;

/// The ways of responding to a post.
#[derive(Clone, Copy)]
pub(super) enum Response {
    Like,
    Repost,
    Reply,
}

/// A post's responses so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally([u64; 3]);

impl Tally {
    pub fn add(&mut self, response: Response) {
        self.0[response as usize] = self.0[response as usize].saturating_add(1);
    }

    /// Likes and reposts. Replies are left out, since they are as often a quarrel.
    pub fn approval(self) -> u64 {
        self.0[Response::Like as usize].saturating_add(self.0[Response::Repost as usize])
    }

    fn sum(self) -> u64 {
        self.approval().saturating_add(self.0[Response::Reply as usize])
    }

    fn at_least(self, counts: &Counts) -> Self {
        let observed = [counts.likes, counts.reposts, counts.replies];
        Self(std::array::from_fn(|kind| self.0[kind].max(observed[kind].unwrap_or(0))))
    }
}

/// The running totals of the held posts that drew responses lately.
pub(super) struct Tallies {
    /// Each tally, and its sum when it was last written.
    posts: LruCache<String, (Tally, u64)>,
    /// A tally is written when it has grown by a quarter, so a post costs events in the logarithm of its fame.
    due: HashSet<String>,
}

impl Tallies {
    pub fn new() -> Self {
        Self { posts: LruCache::new(TRACKED), due: HashSet::new() }
    }

    /// Starts on a post that is being stored.
    pub fn start(&mut self, post: &str, tally: Tally) {
        self.posts.insert(post.to_owned(), (tally, 0));
        if tally.sum() > 0 {
            self.due.insert(post.to_owned());
        }
    }

    fn tracks(&self, post: &str) -> bool {
        self.posts.contains_key(post)
    }

    /// Counts a response, if the post is held.
    pub fn add(&mut self, post: &str, response: Response, time: Time, store: &dyn Holdings) {
        if !self.tracks(post) {
            let Some(stored) = store.totals(post, time) else { return };
            let tally = Tally::default().at_least(&stored);
            self.posts.insert(post.to_owned(), (tally, tally.sum()));
        }
        let Some((tally, written)) = self.posts.get_mut(post) else { return };
        tally.add(response);
        if tally.sum() - *written > *written / 4 && !self.due.contains(post) {
            self.due.insert(post.to_owned());
        }
    }

    /// The events for the tallies that are due. Totals that the AppView reported meanwhile are never lowered.
    pub fn flush(&mut self, time: Time, store: &dyn Holdings) -> Vec<Event> {
        let event = |post: String| {
            let (tally, written) = self.posts.peek_mut(&post)?;
            *tally = store.totals(&post, time).map_or(*tally, |stored| tally.at_least(&stored));
            *written = tally.sum();
            let [likes, reposts, replies] = tally.0.map(Some);
            Some(Event::Counts(Counts { post, time, likes, reposts, replies }))
        };
        self.due.drain().filter_map(event).collect()
    }
}
