//! How close an author's circle is to the reader's, which says something even of authors they never responded to.

use super::author::Author;
use super::habits::Habits;
use super::{NEVER, flag, last, minutes};

use crate::scene::Scene;

const FOLLOWEES_SAMPLED: usize = 16;
const RESPONSES_SAMPLED: usize = 48;

/// Means over whom an author follows and who responds to them.
#[derive(Default)]
pub(super) struct Circle {
    pub follows_reader: bool,
    pub shared_followees: f32,
    pub likeness: f32,
    pub trust: f32,
    pub followed: f32,
    pub since_active: f32,
}

impl Circle {
    pub fn of(scene: &Scene<'_>, habits: &Habits, author: &Author<'_>) -> Self {
        let (history, until) = (scene.history(), scene.habits_until);
        let facts = history.user(author.user);
        let follows_reader = scene.reader.is_some_and(|reader| history.follows(author.user, reader, until));
        let last_act = [author.posts, facts.responses.before(until)].into_iter().filter_map(<[_]>::last);
        let since_active = last_act.map(|act| minutes(until - act.time)).fold(NEVER, f32::min);
        let mut circle = Self { follows_reader, since_active, ..Self::default() };

        let mut followees = 4.0;
        for followee in facts.follows.targets(until).take(FOLLOWEES_SAMPLED) {
            circle.shared_followees += flag(habits.pair(followee).followed);
            followees += 1.0;
        }
        circle.shared_followees /= followees;

        let audience = last(author.received, RESPONSES_SAMPLED);
        let weight = 1.0 / (audience.len() as f32 + 4.0);
        for pair in audience.iter().map(|act| habits.pair(act.user)) {
            circle.likeness += weight * pair.peer.likeness;
            circle.trust += weight * pair.engaged / (habits.responses + 20.0);
            circle.followed += weight * flag(pair.followed);
        }
        circle
    }
}
