//! The authors of a scene's candidates.

use std::cell::OnceCell;

use ebbtide_events::Span;
use rustc_hash::FxHashMap;

use super::circle::Circle;
use super::habits::Habits;
use super::record::Record;
use crate::history::{Act, UserFacts, UserIx, count_about, each_before};
use crate::scene::Scene;

/// An author's popularity and output are measured over this long.
const MEMORY: Span = Span::DAY.times(60);

pub(super) struct Authors<'a> {
    pub all: Vec<Author<'a>>,
    /// For each candidate, its author's place in `all`.
    pub places: Vec<u32>,
}

pub(super) struct Author<'a> {
    pub user: UserIx,
    /// Their posts, and others' responses to those, before the reader's habits end.
    pub posts: &'a [Act],
    pub received: &'a [Act],
    pub candidates: f32,
    pub output: f32,
    /// Responses per post: anyone's, and the reader's.
    pub popularity: f32,
    pub engaged_per_post: f32,
    // These are worked out only for the authors of finalists.
    pub circle: OnceCell<Circle>,
    pub record: OnceCell<Box<Record<'a>>>,
}

impl<'a> Authors<'a> {
    pub fn new(scene: &Scene<'a>, habits: &Habits) -> Self {
        let (history, until) = (scene.history(), scene.habits_until);
        let mut known = FxHashMap::with_capacity_and_hasher(scene.candidates().len() / 2, Default::default());
        let mut users: Vec<(UserIx, f32)> = Vec::with_capacity(known.capacity());
        let place_of = |user: UserIx| {
            let place = *known.entry(user).or_insert_with(|| {
                users.push((user, 0.0));
                users.len() as u32 - 1
            });
            users[place as usize].1 += 1.0;
            place
        };
        let places =
            scene.candidates().iter().map(|candidate| scene.post(candidate.post).author).map(place_of).collect();

        let cut = |list: fn(&UserFacts) -> &[Act]| {
            let lists = each_before(users.iter().map(|&(user, _)| (list(history.user(user)), until)));
            let counts: Vec<f32> = lists.iter().map(|acts| count_about(acts, MEMORY, until)).collect();
            lists.into_iter().zip(counts)
        };
        let lists = cut(|facts| &facts.posts).zip(cut(|facts| &facts.received));
        let all =
            users.iter().zip(lists).map(|(&(user, candidates), ((posts, output), (received, responses)))| Author {
                user,
                posts,
                received,
                candidates,
                output,
                popularity: responses / (output + 5.0),
                engaged_per_post: habits.pair(user).engaged / (count_about(posts, habits.memory, until) + 5.0),
                circle: OnceCell::new(),
                record: OnceCell::new(),
            });
        Self { all: all.collect(), places }
    }
}
