//! The three protocols: which moments are cases, and what is measured in each.

use std::ops::Range;

use ebbtide_engine::cases::{self, Case};
use ebbtide_engine::{History, Query, Question};
use ebbtide_events::{Span, Time};

use crate::metrics::{Standing, ndcg, recall};

/// The share of a history, by engagements, that is tested on when no cut is given.
const DEFAULT_TEST_SHARE: usize = 7;

/// A way to test rankers against what readers really engaged with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// At each engagement, rank what the last 48 hours delivered.
    Replay,
    /// At the end of each UTC day, rank what that day delivered, as if the reader had been away.
    CatchUp,
    /// At each engagement, rank the last 48 hours' public posts that were never delivered.
    Discover,
}

/// One figure that a protocol reports.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// Its name in JSON.
    pub key: &'static str,
    /// Its name for people.
    pub title: &'static str,
    /// Its value in one case, from the standings of the relevant posts.
    pub measure: fn(&[Standing]) -> f64,
}

const MRR: Metric = Metric { key: "mrr", title: "MRR", measure: |relevant| relevant[0].reciprocal_rank() };
const REPLAY: [Metric; 3] = [
    MRR,
    Metric { key: "s5", title: "S@5", measure: |relevant| recall(relevant, 5) },
    Metric { key: "s10", title: "S@10", measure: |relevant| recall(relevant, 10) },
];
const CATCH_UP: [Metric; 2] = [
    Metric { key: "ndcg20", title: "nDCG@20", measure: |relevant| ndcg(relevant, 20) },
    Metric { key: "recall20", title: "Recall@20", measure: |relevant| recall(relevant, 20) },
];
const DISCOVER: [Metric; 2] =
    [Metric { key: "recall50", title: "Recall@50", measure: |relevant| recall(relevant, 50) }, MRR];

/// How far back the candidates of a replay reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// The same for everyone.
    Fixed(Span),
    /// Each reader's mean delay before the cut, as in the pilot study of Casimiro (2015).
    Personal,
}

/// The moments that may be cases, before it is known whether the engaged post is a candidate.
#[derive(Clone)]
pub struct Trial {
    /// Which protocol they are for.
    pub protocol: Protocol,
    /// From the cut to the end of testing.
    pub period: Range<Time>,
    /// The candidate window; 48 hours unless changed. Only replay may have another.
    pub window: Window,
    /// The moments, oldest first.
    pub moments: Vec<Case>,
    /// The user of each first engagement in the period, whether or not it is a case.
    pub engagers: Vec<ebbtide_engine::UserIx>,
}

impl Protocol {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Replay => "replay",
            Self::CatchUp => "catch-up",
            Self::Discover => "discover",
        }
    }

    /// The question that it puts to rankers.
    pub fn question(self) -> Question {
        match self {
            Self::Replay => Question::Now,
            Self::CatchUp => Question::CatchUp,
            Self::Discover => Question::Discover,
        }
    }

    /// What it reports, the headline figure first.
    pub fn metrics(self) -> &'static [Metric] {
        match self {
            Self::Replay => &REPLAY,
            Self::CatchUp => &CATCH_UP,
            Self::Discover => &DISCOVER,
        }
    }

    /// Finds the moments in `period`, which runs from the cut.
    pub fn trial(self, history: &History, period: Range<Time>) -> Trial {
        let mut engagements = cases::first_engagements(history, period.clone());
        engagements.retain(|act| self == Self::Discover || history.is_reader(act.user, act.time));
        let moments = match self {
            Self::Replay => cases::replay(history, &engagements),
            Self::CatchUp => cases::catch_up(history, &engagements, period.clone(), Span::DAY, Span::ZERO),
            Self::Discover => cases::discover(history, &engagements),
        };
        let engagers = engagements.iter().map(|act| act.user).collect();
        Trial { protocol: self, period, window: Window::Fixed(Query::WINDOW), moments, engagers }
    }
}

/// The midnight that leaves about the last seventh of the engagements before `until` for testing. Counting
/// engagements rather than days keeps one wrong time from moving it.
pub fn default_cut(history: &History, until: Time) -> Option<Time> {
    let engagements = cases::first_engagements(history, Time::MIN..until);
    let cut = engagements.get(engagements.len() - engagements.len().div_ceil(DEFAULT_TEST_SHARE))?.time;
    Some(Some(cut.floor(Span::DAY)).filter(|&midnight| midnight > engagements[0].time).unwrap_or(cut))
}
