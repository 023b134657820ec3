//! One reader, one moment, and the posts that may be shown to them.

use std::cell::OnceCell;

use ebbtide_events::Time;

use crate::annotation::Annotation;
use crate::candidates::{self, Candidate};
use crate::engine::View;
use crate::features::Signals;
use crate::filters::Filters;
use crate::history::{History, PostFacts, PostIx, UserFacts, UserIx};
use crate::query::{Query, Question, Scope};
use crate::ranker::{DROPPED, Ranker, best_first};

/// What a [`Ranker`] scores. It may read posts and others' responses to them before [`at`](Self::at), and all else
/// before [`habits_until`](Self::habits_until).
pub struct Scene<'a> {
    /// The facts and models.
    pub view: View<'a>,
    /// The reader, unless nothing has named them.
    pub reader: Option<UserIx>,
    /// Which question is being asked.
    pub question: Question,
    /// The moment of ranking.
    pub at: Time,
    /// The earliest delivery that counts.
    pub start: Time,
    /// The cutoff for the reader's own actions, and for statistics of users and pairs: `at`, unless they are away.
    pub habits_until: Time,
    pub(crate) filters: Filters,
    /// Posts that arrived after this one are not candidates, whatever times they claim.
    pub(crate) last_arrival: PostIx,
    candidates: Vec<Candidate>,
    signals: OnceCell<Signals<'a>>,
}

/// A candidate, by its place in [`Scene::candidates`], and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ranked {
    /// Its place.
    pub candidate: usize,
    /// Its score; higher is better.
    pub score: f32,
}

impl<'a> Scene<'a> {
    /// Gathers and filters the candidates for a query.
    pub fn new(view: View<'a>, query: &Query) -> Self {
        Self::up_to_arrival(view, query, None)
    }

    pub(crate) fn up_to_arrival(view: View<'a>, query: &Query, last_arrival: Option<PostIx>) -> Self {
        let reader = view.history.find_user(&query.reader);
        let has_deliveries = || reader.is_some_and(|reader| view.history.has_deliveries(reader, query.at));
        let scope =
            query.scope.clone().unwrap_or_else(|| if has_deliveries() { Scope::Following } else { Scope::Discover });
        let question = match scope {
            Scope::Discover | Scope::AllPublic => Question::Discover,
            Scope::Following | Scope::Given(_) if query.since.is_some() => Question::CatchUp,
            Scope::Following | Scope::Given(_) => Question::Now,
        };
        let mut scene = Self {
            view,
            reader,
            question,
            at: query.at,
            start: query.start(),
            habits_until: if query.away && query.since.is_some() { query.start() } else { query.at },
            filters: Filters::new(view.history, reader),
            last_arrival: last_arrival.unwrap_or(PostIx(u32::MAX)),
            candidates: Vec::new(),
            signals: OnceCell::new(),
        };
        scene.candidates = candidates::gather(&scene, &scope);
        scene
    }

    /// The candidates, latest delivery first.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// The facts.
    #[inline]
    pub fn history(&self) -> &'a History {
        self.view.history
    }

    /// What is known of the reader.
    pub fn reader_facts(&self) -> Option<&'a UserFacts> {
        self.reader.map(|reader| self.history().user(reader))
    }

    /// What is known of a post.
    #[inline]
    pub fn post(&self, post: PostIx) -> &'a PostFacts {
        self.history().post(post)
    }

    /// The terms and topics of an existing post, as it reads at this moment.
    #[inline]
    pub fn annotation(&self, post: PostIx) -> &'a Annotation {
        self.view.annotation(post, self.at)
    }

    /// Hours since a post was written.
    pub fn age_hours(&self, post: PostIx) -> f32 {
        (self.at - self.post(post).written).hours() as f32
    }

    /// Whether the reader may see a post that is known at this moment.
    #[inline]
    pub fn may_show(&self, post: PostIx) -> bool {
        post <= self.last_arrival
            && self.post(post).known < self.at
            && self.filters.allow(self.history(), post, self.at)
    }

    /// The candidates that a ranker keeps, best first.
    pub fn rank(&self, ranker: &dyn Ranker) -> Vec<Ranked> {
        let scores = ranker.score(self);
        assert_eq!(scores.len(), self.candidates.len(), "a ranker gives one score for each candidate");
        let mut ranking: Vec<Ranked> =
            scores.into_iter().zip(0..).map(|(score, candidate)| Ranked { candidate, score }).collect();
        ranking.retain(|ranked| ranked.score > DROPPED);
        if ranker.shuffles_ties() {
            let seed = self.reader_facts().map_or(0, |reader| reader.key) ^ self.at.micros() as u64;
            let key = |ranked: &Ranked| self.post(self.candidates[ranked.candidate].post).key;
            ranking.sort_by_cached_key(|ranked| xxhash_rust::xxh3::xxh3_64_with_seed(&key(ranked).to_le_bytes(), seed));
        }
        best_first(ranking.iter().map(|ranked| ranked.score), usize::MAX)
            .into_iter()
            .map(|place| ranking[place])
            .collect()
    }

    pub(crate) fn signals(&self) -> &Signals<'a> {
        self.signals.get_or_init(|| Signals::new(self))
    }
}
