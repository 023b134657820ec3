//! The one kind of entry that all time-ordered lists hold.

use std::ops::{Deref, Range};

use ebbtide_events::{Time, Verb};
use serde::{Deserialize, Serialize};

use super::{PostIx, UserIx, recently_before};

/// What a user did with a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ActKind {
    /// Wrote it. The act's time is when it became known.
    Write,
    /// Reposted it.
    Repost,
    /// Liked it.
    Like,
    /// Bookmarked it.
    Bookmark,
    /// Answered it with a post.
    Reply,
    /// Quoted it in a post.
    Quote,
    /// Had it on screen.
    Seen,
    /// Asked for more like it.
    More,
    /// Asked for less like it.
    Less,
    /// Was given it by the source.
    Deliver,
}

impl ActKind {
    /// Reposts, likes and bookmarks. Replies and quotes show interest too, but are not engagements.
    #[inline]
    pub fn is_engagement(self) -> bool {
        matches!(self, Self::Repost | Self::Like | Self::Bookmark)
    }
}

impl From<Verb> for ActKind {
    fn from(verb: Verb) -> Self {
        match verb {
            Verb::Repost => Self::Repost,
            Verb::Like => Self::Like,
            Verb::Bookmark => Self::Bookmark,
            Verb::Seen => Self::Seen,
            Verb::More => Self::More,
            Verb::Less => Self::Less,
            Verb::Deliver => Self::Deliver,
        }
    }
}

/// A user, a post, and what happened between them. Ask [`History::counts`](super::History::counts) whether it
/// was a repeat or has been undone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Act {
    /// When.
    pub time: Time,
    /// Who.
    pub user: UserIx,
    /// With which post.
    pub post: PostIx,
    /// What.
    pub kind: ActKind,
    /// The time is a guess, so this is no evaluation case and no sample of delay.
    pub estimated: bool,
    /// Made from the ids' keys, to order acts of one instant the same way in every history.
    pub(super) tiebreak: u32,
    /// The same engagement was already in force.
    pub(super) repeat: bool,
    /// Some later undo ends it.
    pub(super) undone: bool,
}

impl Act {
    pub(super) fn new(kind: ActKind, user: UserIx, post: PostIx, time: Time, key: u64) -> Self {
        Self { time, user, post, kind, estimated: false, tiebreak: (key >> 32) as u32, repeat: false, undone: false }
    }

    fn order(&self) -> impl Ord + use<> {
        (self.time, self.tiebreak, self.kind, self.user, self.post)
    }
}

/// Distinct acts, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Acts(Vec<Act>);

impl Acts {
    pub(super) const EMPTY: Self = Self(Vec::new());

    /// The acts strictly before `cutoff`.
    #[inline]
    pub fn before(&self, cutoff: Time) -> &[Act] {
        match self.0.last() {
            Some(last) if last.time >= cutoff => &self.0[..self.0.partition_point(|act| act.time < cutoff)],
            _ => &self.0,
        }
    }

    /// The acts from `span.start` up to but not at `span.end`.
    #[inline]
    pub fn during(&self, span: Range<Time>) -> &[Act] {
        let earlier = self.before(span.end);
        &earlier[recently_before(earlier, span.start).len()..]
    }

    /// The last `count` acts before `cutoff`, oldest first.
    #[inline]
    pub fn latest(&self, cutoff: Time, count: usize) -> &[Act] {
        let earlier = self.before(cutoff);
        &earlier[earlier.len().saturating_sub(count)..]
    }

    /// Adds the act, or replaces its earlier copy.
    pub(super) fn put(&mut self, act: Act) {
        match self.search(&act) {
            Ok(place) => self.0[place] = act,
            Err(place) => {
                // Most posts get one response or none; the usual first allocation holds four.
                if self.0.is_empty() {
                    self.0.reserve_exact(1);
                }
                self.0.insert(place, act);
            }
        }
    }

    pub(super) fn remove(&mut self, act: &Act) {
        if let Ok(place) = self.search(act) {
            self.0.remove(place);
        }
    }

    pub(super) fn of_post_mut(&mut self, post: PostIx) -> impl Iterator<Item = &mut Act> {
        self.0.iter_mut().filter(move |act| act.post == post)
    }

    fn search(&self, act: &Act) -> Result<usize, usize> {
        match self.0.last() {
            Some(last) if last.time >= act.time => self.0.binary_search_by_key(&act.order(), Act::order),
            _ => Err(self.0.len()),
        }
    }
}

impl Deref for Acts {
    type Target = [Act];

    fn deref(&self) -> &[Act] {
        &self.0
    }
}
