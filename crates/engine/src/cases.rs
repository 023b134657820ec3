//! Moments in a history where it is known what a reader chose. Training learns from them and evaluation scores them.

use std::ops::Range;

use ebbtide_events::{Span, Time};

use crate::history::{Act, History, PostIx, UserIx};
use crate::query::{Query, Question, Scope};
use crate::scene::Scene;

/// A question, and the posts that the reader went on to engage with. It is a case only if one is a candidate.
#[derive(Clone, Debug)]
pub struct Case {
    /// Who chose.
    pub reader: UserIx,
    /// What they would have asked.
    pub question: Question,
    /// The moment of ranking.
    pub at: Time,
    /// For a catch-up, since when they were away.
    pub since: Option<Time>,
    /// What they engaged with.
    pub engaged: Vec<PostIx>,
}

impl Case {
    /// The request that a server would have got.
    pub fn query(&self, history: &History) -> Query {
        let scope = if self.question == Question::Discover { Scope::Discover } else { Scope::Following };
        Query {
            since: self.since,
            scope: Some(scope),
            plain: true,
            away: true,
            ..Query::new(history.user_id(self.reader), self.at)
        }
    }

    /// The places of the engaged posts among a scene's candidates.
    pub fn relevant(&self, scene: &Scene<'_>) -> Vec<usize> {
        let candidates = scene.candidates().iter().enumerate();
        candidates.filter(|(_, candidate)| self.engaged.contains(&candidate.post)).map(|(place, _)| place).collect()
    }

    fn of(question: Question, act: &Act) -> Self {
        Self { reader: act.user, question, at: act.time, since: None, engaged: vec![act.post] }
    }
}

/// Each user's first engagement with each post by someone else, if its time is exact and within `span`. Oldest first.
pub fn first_engagements(history: &History, span: Range<Time>) -> Vec<Act> {
    let is_first = |act: &&Act| {
        let first = history.responses_by(act.user, act.post).find(|other| other.kind.is_engagement());
        first.is_some_and(|first| (first.time, first.kind) == (act.time, act.kind))
    };
    let by_another = |act: &&Act| history.post(act.post).exists() && history.post(act.post).author != act.user;
    let responses = history.users().into_iter().flat_map(|user| history.user(user).responses.during(span.clone()));
    let mut acts: Vec<Act> =
        responses.filter(|act| !act.estimated).filter(by_another).filter(is_first).copied().collect();
    acts.sort_by_key(|act| act.time);
    acts
}

/// "What should I read now?" at each of these engagements whose post had been delivered.
pub fn replay(history: &History, engagements: &[Act]) -> Vec<Case> {
    let delivered = engagements.iter().filter(|act| history.was_delivered(act.user, act.post, act.time));
    delivered.map(|act| Case::of(Question::Now, act)).collect()
}

/// Discovery at each of these engagements whose post was public, recent and never delivered.
pub fn discover(history: &History, engagements: &[Act]) -> Vec<Case> {
    let discovered = engagements.iter().filter(|act| {
        let post = history.post(act.post);
        post.public
            && (act.time - Query::WINDOW..act.time).contains(&post.known)
            && !history.was_delivered(act.user, act.post, act.time)
    });
    discovered.map(|act| Case::of(Question::Discover, act)).collect()
}

/// "What did I miss?" for each reader and each absence of `length` that holds one of these engagements. Absences
/// start `offset` after midnight UTC, and not before `span` does; the last is cut short where `span` ends.
pub fn catch_up(history: &History, engagements: &[Act], span: Range<Time>, length: Span, offset: Span) -> Vec<Case> {
    let absence = |act: &Act| ((act.time - offset).floor(length) + offset, history.user(act.user).key);
    let mut acts = engagements.to_vec();
    acts.sort_by_key(absence);
    let cases = acts.chunk_by(|a, b| absence(a) == absence(b)).filter_map(|acts| {
        let (reader, since) = (acts[0].user, absence(&acts[0]).0);
        let at = (since + length).min(span.end);
        let engaged: Vec<PostIx> =
            acts.iter().map(|act| act.post).filter(|&post| history.was_delivered(reader, post, at)).collect();
        (since >= span.start && !engaged.is_empty()).then_some(Case {
            reader,
            question: Question::CatchUp,
            at,
            since: Some(since),
            engaged,
        })
    });
    cases.collect()
}
