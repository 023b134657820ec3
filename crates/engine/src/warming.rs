//! Filling an engine's caches ahead of requests. It only makes the first ones quicker.

use ebbtide_events::Time;

use crate::engine::Engine;
use crate::features::remembered_posts;
use crate::history::{PostIx, UserIx};
use crate::query::Query;

/// A step takes about a millisecond.
const POSTS_PER_STEP: usize = 256;
const USERS_PER_STEP: usize = 64;

/// The work left to do for one engine, which may take in events between the steps.
pub struct Warming {
    now: Time,
    /// Those whose remembered posts are not yet among the `wanted`.
    users: Vec<UserIx>,
    /// A bit for each post. They are read latest arrival first, and so straight through the text as it is stored.
    wanted: Vec<u64>,
    indexed: bool,
}

impl Warming {
    /// Plans for requests at `now`.
    pub fn new(engine: &Engine, now: Time) -> Self {
        let history = engine.history();
        let mut warming = Self { now, users: history.users_by_arrival().collect(), wanted: Vec::new(), indexed: false };
        history.posts_during(now - Query::WINDOW..now).for_each(|act| warming.want(act.post));
        warming
    }

    /// Does a little, and tells whether there is more.
    pub fn step(&mut self, engine: &Engine) -> bool {
        let (view, history, now) = (engine.view(), engine.history(), self.now);
        if !self.users.is_empty() {
            let users = self.users.split_off(self.users.len().saturating_sub(USERS_PER_STEP));
            let readers = users.into_iter().filter(|&user| history.is_reader(user, now));
            readers.flat_map(|reader| remembered_posts(history, reader, now)).for_each(|act| self.want(act.post));
        } else if !self.wanted.is_empty() {
            let posts = std::iter::from_fn(|| self.take_wanted()).take(POSTS_PER_STEP);
            posts.filter(|&post| history.post(post).exists()).for_each(|post| _ = view.annotation(post, now));
        } else if !self.indexed {
            self.indexed = !view.annotations.index.warm_a_segment(view, now);
        }
        !self.indexed
    }

    fn want(&mut self, PostIx(post): PostIx) {
        let word = (post / u64::BITS) as usize;
        self.wanted.resize(self.wanted.len().max(word + 1), 0);
        self.wanted[word] |= 1 << (post % u64::BITS);
    }

    fn take_wanted(&mut self) -> Option<PostIx> {
        while self.wanted.pop_if(|bits| *bits == 0).is_some() {}
        let bits = self.wanted.last_mut()?;
        let bit = bits.ilog2();
        *bits ^= 1 << bit;
        Some(PostIx((self.wanted.len() as u32 - 1) * u64::BITS + bit))
    }
}
