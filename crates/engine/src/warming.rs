//! Filling an engine's caches ahead of requests. It only makes the first ones quicker.

use ebbtide_events::Time;

use crate::engine::Engine;
use crate::features::remembered_posts;
use crate::history::{PostIx, UserIx};
use crate::query::Query;

/// A step takes a few milliseconds.
const POSTS_PER_STEP: usize = 256;
const USERS_PER_STEP: usize = 64;

/// The work left to do for one engine, which may take in events between the steps.
pub struct Warming {
    now: Time,
    posts: Vec<PostIx>,
    users: Vec<UserIx>,
    indexed: bool,
}

impl Warming {
    /// Plans for requests at `now`.
    pub fn new(engine: &Engine, now: Time) -> Self {
        let posts = engine.history().posts_during(now - Query::WINDOW..now).map(|act| act.post).collect();
        Self { now, posts, users: engine.history().users(), indexed: false }
    }

    /// How many posts of the window are still to be read.
    pub fn posts_left(&self) -> usize {
        self.posts.len()
    }

    /// Does a little, and tells whether there is more.
    pub fn step(&mut self, engine: &Engine) -> bool {
        let (view, history, now) = (engine.view(), engine.history(), self.now);
        if !self.posts.is_empty() {
            let posts = take_last(&mut self.posts, POSTS_PER_STEP);
            posts
                .into_iter()
                .filter(|&post| history.post(post).exists())
                .for_each(|post| _ = view.annotation(post, now));
        } else if !self.users.is_empty() {
            let readers =
                take_last(&mut self.users, USERS_PER_STEP).into_iter().filter(|&user| history.is_reader(user, now));
            self.posts.extend(readers.flat_map(|reader| remembered_posts(history, reader, now)).map(|act| act.post));
        } else if !self.indexed {
            self.indexed = !view.annotations.index.warm_a_segment(view, now);
        }
        !self.indexed
    }
}

fn take_last<T>(list: &mut Vec<T>, count: usize) -> Vec<T> {
    if list.len() > count { list.split_off(list.len() - count) } else { std::mem::take(list) }
}
