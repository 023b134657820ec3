//! What is asked of the engine.

use ebbtide_events::{Span, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A request for a ranking. Start from [`Query::new`] and change what matters.
#[derive(Clone, Debug)]
pub struct Query {
    /// Whom it is for. An unknown reader gets a general page.
    pub reader: String,
    /// The moment of ranking. Only what was known strictly before it counts.
    pub at: Time,
    /// Asks for a catch-up on what was delivered from this time on, at most [`Query::LONGEST_CATCH_UP`] back.
    pub since: Option<Time>,
    /// How far back candidates reach without `since`.
    pub window: Span,
    /// Where candidates come from. By default, the reader's deliveries if they have any, else discovery.
    pub scope: Option<Scope>,
    /// The size of a page.
    pub limit: usize,
    /// Score order, with no page shaping.
    pub plain: bool,
    /// Treats the reader as away from `since` on: what is known of users and pairs stands as it did then.
    pub away: bool,
}

/// Where candidates come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Posts delivered to the reader.
    Following,
    /// Public posts never delivered to the reader, retrieved through indexes.
    Discover,
    /// Every post that discovery could have retrieved. It scans the window, so it is for baselines.
    AllPublic,
    /// The caller's own posts, by id. Those that are unknown or not for this reader are left out.
    Given(Vec<String>),
}

/// The questions that have a scorer each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    /// What should I read now?
    Now,
    /// What did I miss?
    CatchUp,
    /// What is there beyond my timeline?
    Discover,
}

impl Query {
    /// The usual [`window`](Self::window).
    pub const WINDOW: Span = Span::HOUR.times(48);
    /// An earlier [`since`](Self::since) is moved up to this far back.
    pub const LONGEST_CATCH_UP: Span = Span::DAY.times(14);

    /// What `reader` should read at `at`: a shaped page of 20.
    pub fn new(reader: impl Into<String>, at: Time) -> Self {
        let reader = reader.into();
        Self { reader, at, since: None, window: Self::WINDOW, scope: None, limit: 20, plain: false, away: false }
    }

    /// The earliest delivery that counts.
    pub fn start(&self) -> Time {
        self.since.map_or(self.at - self.window, |since| since.clamp(self.at - Self::LONGEST_CATCH_UP, self.at))
    }
}

impl Question {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Now, Self::CatchUp, Self::Discover];

    /// The question's name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Now => "now",
            Self::CatchUp => "catch-up",
            Self::Discover => "discover",
        }
    }
}
