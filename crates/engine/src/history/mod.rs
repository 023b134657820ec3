//! The facts: who wrote, followed and engaged with what, in time-ordered lists.
//!
//! Nothing here is a running total. Applying an event inserts into sorted lists, and everything else is worked out
//! on read from the entries before a cutoff. So repeats and the order of arrival change nothing, and the past can be
//! read as cheaply as the present. Indexes do follow the order of arrival, so they never break a tie; keys do.

mod act;
mod actions;
mod content;
mod erase;
mod ids;
mod mark;
mod people;
mod posts;
mod room;
mod search;
mod snapshot;
mod stats;

use std::collections::BTreeMap;

use ebbtide_events::{Event, Time};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use act::{Act, ActKind, Acts};
pub use content::{Attachment, Content, ContentIx};
pub use ids::{PostIx, UserIx};
pub(crate) use mark::Mark;
pub use people::{Account, Setting, Ties, UserFacts};
pub use posts::{PostFacts, Totals};
pub(crate) use room::with_room;
pub(crate) use search::{count_about, each_before, recently_before};
pub use snapshot::DamagedSnapshot;
pub use stats::Stats;

use content::Contents;
use ids::Ids;
use posts::Version;

/// All that the events say. Start from [`History::default`] and [`apply`](History::apply) events in any order.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    user_ids: Ids,
    post_ids: Ids,
    #[serde(deserialize_with = "room::list")]
    users: Vec<UserFacts>,
    #[serde(deserialize_with = "room::list")]
    posts: Vec<PostFacts>,
    contents: Contents,
    /// Every version of the posts that have more than one.
    versions: FxHashMap<PostIx, Vec<Version>>,
    totals: FxHashMap<PostIx, Vec<Totals>>,
    undos: FxHashMap<(UserIx, PostIx, ActKind), Vec<Time>>,
    /// When a `deliver` event first gave each post to each reader.
    first_given: FxHashMap<(UserIx, PostIx), Time>,
    /// Posts by the hour in which they became known.
    hours: BTreeMap<Time, Acts>,
}

impl History {
    /// Takes in one event.
    ///
    /// A delete or forget hides content for good, but its bytes stay until the history is rebuilt without it.
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::User(user) => self.apply_account(user),
            Event::Post(post) => self.apply_post(post),
            Event::Action(action) => self.apply_action(action),
            Event::Relation(relation) => self.apply_relation(relation),
            Event::Word(choice) => self.apply_word(choice),
            Event::Lifespan(lifespan) => self.apply_lifespan(lifespan),
            Event::Counts(counts) => self.apply_counts(counts),
            Event::Delete(delete) => {
                let post = self.intern_post(&delete.post);
                self.erase_post(post);
            }
            Event::Forget(forget) => {
                let user = self.intern_user(&forget.user);
                self.erase_user(user);
            }
        }
    }

    /// The user with this id, if anything has named them and they are not forgotten.
    pub fn find_user(&self, id: &str) -> Option<UserIx> {
        self.user_ids.find(id).map(UserIx).filter(|&user| !self.user(user).forgotten)
    }

    /// Whether this history has seen the user forgotten. One rebuilt without them has never heard of them.
    pub fn has_forgotten(&self, id: &str) -> bool {
        self.user_ids.find(id).is_some_and(|user| self.user(UserIx(user)).forgotten)
    }

    /// The post with this id, if it has arrived and is not erased.
    pub fn find_post(&self, id: &str) -> Option<PostIx> {
        self.post_ids.find(id).map(PostIx).filter(|&post| self.post(post).exists())
    }

    /// A user's id.
    pub fn user_id(&self, user: UserIx) -> &str {
        self.user_ids.get(user.0)
    }

    /// A post's id.
    pub fn post_id(&self, post: PostIx) -> &str {
        self.post_ids.get(post.0)
    }

    /// What is known of a user.
    #[inline]
    pub fn user(&self, user: UserIx) -> &UserFacts {
        &self.users[user.0 as usize]
    }

    /// What is known of a post.
    #[inline]
    pub fn post(&self, post: PostIx) -> &PostFacts {
        &self.posts[post.0 as usize]
    }

    /// Every user who is not forgotten, in an order that does not depend on arrival.
    pub fn users(&self) -> Vec<UserIx> {
        let mut users: Vec<UserIx> = self.users_by_arrival().collect();
        users.sort_by_cached_key(|&user| self.user(user).key);
        users
    }

    pub(crate) fn users_by_arrival(&self) -> impl Iterator<Item = UserIx> {
        (0..self.users.len() as u32).map(UserIx).filter(|&user| !self.user(user).forgotten)
    }

    fn user_mut(&mut self, user: UserIx) -> &mut UserFacts {
        &mut self.users[user.0 as usize]
    }

    fn post_mut(&mut self, post: PostIx) -> &mut PostFacts {
        &mut self.posts[post.0 as usize]
    }

    fn intern_user(&mut self, id: &str) -> UserIx {
        UserIx(self.user_ids.intern(id, |key| self.users.push(UserFacts::named(key))))
    }

    fn intern_post(&mut self, id: &str) -> PostIx {
        PostIx(self.post_ids.intern(id, |key| self.posts.push(PostFacts::named(key))))
    }
}

impl<E: std::borrow::Borrow<Event>> FromIterator<E> for History {
    fn from_iter<I: IntoIterator<Item = E>>(events: I) -> Self {
        let mut history = Self::default();
        events.into_iter().for_each(|event| history.apply(event.borrow()));
        history
    }
}
