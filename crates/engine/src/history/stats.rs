//! A history's size and extent.

use ebbtide_events::Time;
use serde::Serialize;

use super::{ActKind, History};

/// How much a history holds now: repeats count once, and what was undone or erased not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Stats {
    /// Everyone whom an event names.
    pub users: usize,
    /// Users with follows or deliveries.
    pub readers: usize,
    pub posts: usize,
    pub reposts: usize,
    pub likes: usize,
    pub bookmarks: usize,
    pub follows: usize,
    pub mutes: usize,
    pub blocks: usize,
}

impl History {
    /// Counts everything, in time proportional to the users and their engagements.
    pub fn stats(&self) -> Stats {
        let mut stats = Stats::default();
        for user in self.users.iter().filter(|user| !user.forgotten) {
            let follows = user.follows.targets(Time::MAX).count();
            stats.users += 1;
            stats.readers += usize::from(follows > 0 || !user.given().is_empty());
            stats.posts += user.posts.len();
            stats.follows += follows;
            stats.mutes += user.mutes().targets(Time::MAX).count();
            stats.blocks += user.blocks().targets(Time::MAX).count();
            for act in user.responses.iter().filter(|act| self.counts(act, Time::MAX)) {
                stats.reposts += usize::from(act.kind == ActKind::Repost);
                stats.likes += usize::from(act.kind == ActKind::Like);
                stats.bookmarks += usize::from(act.kind == ActKind::Bookmark);
            }
        }
        stats
    }

    /// The time of the last post, engagement or delivery before `cutoff`. Pass the present, so that an event
    /// wrongly dated in the future is not taken for the last.
    pub fn last_activity(&self, cutoff: Time) -> Option<Time> {
        let lists = self.users.iter().flat_map(|user| [&user.posts, &user.responses, user.given()]);
        lists.filter_map(|acts| acts.before(cutoff).last()).map(|act| act.time).max()
    }
}
