//! What to simulate.

use ebbtide_events::{Span, Time};

/// The size and habits of a community. Start from a preset and change what matters.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Decides every random choice.
    pub seed: u64,
    /// Accounts that follow and engage. They are the first accounts, so they also write.
    pub readers: usize,
    /// Accounts that write.
    pub authors: usize,
    /// Original posts, spread evenly over the days. Readers' replies and quotes come on top.
    pub posts: usize,
    /// The length of the history.
    pub days: u32,
    /// Every event is before this time.
    pub end: Time,
    /// How many accounts the median reader follows. With 0 nobody follows anyone, and readers browse all posts.
    pub follows: usize,
    /// How often a reader opens the timeline.
    pub visits_per_day: f64,
    /// How many new posts a visit marks as `seen`, besides those engaged with. With 0 there are no `seen` events.
    pub seen_per_visit: usize,
    /// How readers show interest.
    pub mix: Mix,
}

/// The relative weights of the ways to show interest in a post.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mix {
    /// Likes.
    pub likes: f64,
    /// Reposts, which deliver the post to the reader's followers.
    pub reposts: f64,
    /// Bookmarks.
    pub bookmarks: f64,
    /// Replies, which are posts.
    pub replies: f64,
    /// Quotes, which are posts.
    pub quotes: f64,
}

/// Settings that describe no community.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("cannot simulate: {0}")]
pub struct InvalidSettings(pub(crate) &'static str);

impl Settings {
    /// About 2,000 posts over the ten days before 2026-03-11, for tests.
    pub fn tiny() -> Self {
        Self {
            seed: 1,
            readers: 30,
            authors: 96,
            posts: 1_900,
            days: 10,
            end: "2026-03-11T00:00:00Z".parse().expect("the time is well formed"),
            follows: 25,
            visits_per_day: 6.0,
            seen_per_visit: 2,
            mix: Mix { likes: 0.62, reposts: 0.25, bookmarks: 0.06, replies: 0.045, quotes: 0.025 },
        }
    }

    /// A lively community that still trains in seconds.
    pub fn demo() -> Self {
        Self { readers: 80, authors: 240, posts: 6_000, follows: 50, seen_per_visit: 3, ..Self::tiny() }
    }

    /// 100,000 readers, 1 million authors and 10 million posts in two days, for benchmarks.
    pub fn large() -> Self {
        let (readers, authors, posts) = (100_000, 1_000_000, 10_000_000);
        Self { readers, authors, posts, days: 2, follows: 80, visits_per_day: 2.0, ..Self::tiny() }
    }

    /// The time of the first event.
    pub fn start(&self) -> Time {
        self.end - Span::DAY * i64::from(self.days)
    }

    pub(crate) fn validate(&self) -> Result<(), InvalidSettings> {
        let rules = [
            ((1..=20_000_000).contains(&self.authors), "authors must be from 1 to 20 million"),
            (self.readers <= 2_000_000, "readers must be at most 2 million"),
            (self.posts <= 500_000_000, "posts must be at most 500 million"),
            (self.follows <= 10_000, "follows must be at most 10,000"),
            ((1..=3650).contains(&self.days), "days must be from 1 to 3,650"),
            ((0.01..=100.0).contains(&self.visits_per_day), "visits per day must be from 0.01 to 100"),
        ];
        rules.into_iter().try_for_each(|(holds, rule)| holds.then_some(()).ok_or(InvalidSettings(rule)))
    }
}
