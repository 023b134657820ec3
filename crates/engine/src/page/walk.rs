//! A walk through a ranking, page by page.
//!
//! Each page ranks again at the moment of the first, and leaves out what the walk has shown. So nothing repeats or is
//! skipped even if the model changes on the way, and the filters always apply as they stand.

use ebbtide_events::{Span, Time};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::cascade::Cascade;
use super::{Page, shape};
use crate::engine::Engine;
use crate::history::{Mark, PostIx};
use crate::query::{Query, Question, Scope};
use crate::ranker::Ranker;
use crate::scene::Scene;

/// A quiet window grows to these multiples of itself, counted back from the newest post of anyone.
const REACHES: [i64; 3] = [4, 16, 64];
/// A repost can bring back a post that was seen this long before the window.
const SEEN_EARLIER: Span = Span::DAY.times(14);
const REMEMBERED_SEEN: usize = 50_000;

/// How a ranking becomes a page.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    /// The largest share of a shaped page that one account takes, while there are others to show.
    pub account_share: f64,
    /// Whether to work out what raised each score.
    pub explain: bool,
    /// A further filter. Other posts take the place of those that it refuses.
    pub keep: &'a dyn Fn(&Scene<'_>, PostIx) -> bool,
    /// Where the page before ended. Of the query, only the reader, the limit and any given posts then count.
    pub after: Option<&'a Position>,
}

impl Layout<'_> {
    /// The usual [`account_share`](Self::account_share).
    pub const ACCOUNT_SHARE: f64 = 0.3;
}

impl Default for Layout<'_> {
    fn default() -> Self {
        Self { account_share: Self::ACCOUNT_SHARE, explain: true, keep: &|_, _| true, after: None }
    }
}

/// How far a walk has come. It is small, and holds for any engine with the same events.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    at: Time,
    since: Option<Time>,
    window: Span,
    question: Question,
    plain: bool,
    last_arrival: Option<Mark>,
    shown: Cascade,
}

impl Position {
    /// The moment of the walk's first page.
    pub fn at(&self) -> Time {
        self.at
    }

    fn resume(&self, query: &Query) -> Query {
        let scope = match (&query.scope, self.question) {
            (Some(given @ Scope::Given(_)), _) => given.clone(),
            (_, Question::Discover) => Scope::Discover,
            (_, Question::Now | Question::CatchUp) => Scope::Following,
        };
        let Self { at, since, window, plain, .. } = *self;
        Query { at, since, window, plain, scope: Some(scope), limit: query.limit, ..Query::new(&query.reader, at) }
    }
}

impl Engine {
    /// The first page for a query.
    pub fn page(&self, query: &Query, ranker: &dyn Ranker) -> Page {
        self.lay_out(query, ranker, &Layout::default()).0
    }

    /// A page, and the position after it unless it is the last.
    pub fn lay_out(&self, query: &Query, ranker: &dyn Ranker, layout: &Layout<'_>) -> (Page, Option<Position>) {
        let resumed = layout.after.map(|position| position.resume(query));
        let query = resumed.as_ref().unwrap_or(query);
        let (scene, open) = self.fill(query, layout);
        let mut ranking = scene.rank(ranker);
        ranking.retain(|ranked| open[ranked.candidate]);
        let shown = if query.plain {
            ranking[..query.limit.min(ranking.len())].to_vec()
        } else {
            shape::spread(&scene, &ranking, query.limit, layout.account_share)
        };
        let next = (shown.len() < ranking.len()).then(|| {
            let mut done = shown_before(&scene, layout.after);
            shown.iter().for_each(|ranked| done[ranked.candidate] = true);
            let keys = |wanted: bool| {
                let side = scene.candidates().iter().zip(&done).filter(|(_, done)| **done == wanted);
                side.map(|(candidate, _)| scene.post(candidate.post).key).collect()
            };
            Position {
                at: scene.at,
                since: query.since,
                window: scene.at - scene.start,
                question: scene.question,
                plain: query.plain,
                last_arrival: layout.after.map_or_else(|| self.history().mark(), |position| position.last_arrival),
                shown: Cascade::new(keys(true), keys(false)),
            }
        });
        (scene.page(&shown, layout.explain.then_some(ranker)), next)
    }

    /// The scene for a query, reaching back if need be, and which of its candidates the page may show.
    fn fill(&self, query: &Query, layout: &Layout<'_>) -> (Scene<'_>, Vec<bool>) {
        let last_arrival = layout.after.and_then(|position| self.history().find_mark(position.last_arrival?));
        let gather = |query: &Query| {
            let scene = Scene::up_to_arrival(self.view(), query, last_arrival);
            let open = open_candidates(&scene, query, layout);
            (open.iter().filter(|&&open| open).count(), scene, open)
        };
        let mut best = gather(query);
        let fixed = query.plain || query.since.is_some() || matches!(query.scope, Some(Scope::Given(_)));
        if best.0 < query.limit
            && !fixed
            && layout.after.is_none()
            && let Some(newest) = self.history().posts_during(Time::MIN..query.at).next_back()
        {
            for times in REACHES {
                let wider = gather(&Query { window: query.at - (newest.time - query.window * times), ..query.clone() });
                best = if wider.0 > best.0 { wider } else { best };
                if best.0 >= query.limit {
                    break;
                }
            }
        }
        (best.1, best.2)
    }
}

fn open_candidates(scene: &Scene<'_>, query: &Query, layout: &Layout<'_>) -> Vec<bool> {
    let seen = if query.plain { FxHashSet::default() } else { seen_posts(scene) };
    let mut open = shown_before(scene, layout.after);
    for (open, candidate) in open.iter_mut().zip(scene.candidates()) {
        let (post, shown) = (candidate.post, *open);
        *open = !shown && !seen.contains(&post) && (layout.keep)(scene, post);
    }
    open
}

fn shown_before(scene: &Scene<'_>, after: Option<&Position>) -> Vec<bool> {
    let was_shown = |post| after.is_some_and(|position| position.shown.contains(scene.post(post).key));
    scene.candidates().iter().map(|candidate| was_shown(candidate.post)).collect()
}

fn seen_posts(scene: &Scene<'_>) -> FxHashSet<PostIx> {
    let acts =
        scene.reader_facts().map_or(&[][..], |reader| reader.seen().during(scene.start - SEEN_EARLIER..scene.at));
    let mut seen = FxHashSet::with_capacity_and_hasher(acts.len().min(REMEMBERED_SEEN), Default::default());
    let standing = acts.iter().rev().take(REMEMBERED_SEEN).filter(|act| scene.history().stands(act, scene.at));
    seen.extend(standing.map(|act| act.post));
    seen
}
