//! Who was delivered what. Timelines are gathered on read, so nothing is stored per reader and post.

use std::ops::Range;

use ebbtide_events::Time;
use rustc_hash::FxHashMap;

use super::Candidate;
use super::flood::{self, Run};
use crate::history::{Act, ActKind, History, PostIx, UserIx};
use crate::scene::Scene;

impl History {
    /// Whether the user has followed anyone or been given a post before `cutoff`.
    pub fn is_reader(&self, user: UserIx, cutoff: Time) -> bool {
        let facts = self.user(user);
        facts.follows.spans().any(|(_, span)| span.start < cutoff) || !facts.given().before(cutoff).is_empty()
    }

    /// Whether anything was delivered to the reader before `cutoff`.
    pub fn has_deliveries(&self, reader: UserIx, cutoff: Time) -> bool {
        self.runs(reader, Time::MIN..cutoff).flat_map(|run| run.acts).any(|act| self.is_delivery(act, cutoff))
    }

    /// Whether an existing post was delivered to the reader at any time before `cutoff`.
    pub fn was_delivered(&self, reader: UserIx, post: PostIx, cutoff: Time) -> bool {
        let facts = self.post(post);
        facts.known < cutoff && self.follows(reader, facts.author, facts.known.next())
            || self.was_given(reader, post, cutoff)
            || self.reposts_followed(reader, post, cutoff).next().is_some()
    }

    /// The reposts that delivered a post to the reader before `cutoff`, latest first.
    pub fn reposts_followed(&self, reader: UserIx, post: PostIx, cutoff: Time) -> impl Iterator<Item = &Act> {
        let responses = self.post(post).responses.before(cutoff).iter().rev();
        responses.filter(move |act| self.delivers(act, cutoff) && self.follows(reader, act.user, act.time.next()))
    }

    /// Lists that hold every delivery to the reader during `window`, among responses that deliver nothing.
    fn runs(&self, reader: UserIx, window: Range<Time>) -> impl Iterator<Item = Run<'_>> {
        let (start, end, facts) = (window.start, window.end, self.user(reader));
        let followed = facts.follows.spans().flat_map(move |(followee, held)| {
            let (facts, span) = (self.user(followee), held.start.max(start)..held.end.min(end));
            [&facts.posts, &facts.responses].map(|list| Run { source: Some(followee), acts: list.during(span.clone()) })
        });
        [Run { source: None, acts: facts.given().during(window) }].into_iter().chain(followed)
    }

    #[inline]
    fn is_delivery(&self, act: &Act, cutoff: Time) -> bool {
        matches!(act.kind, ActKind::Write | ActKind::Deliver) || self.delivers(act, cutoff)
    }

    #[inline]
    fn delivers(&self, act: &Act, cutoff: Time) -> bool {
        act.kind == ActKind::Repost && self.stands(act, cutoff)
    }
}

/// The posts delivered during a scene's window, each once.
pub(super) fn in_window(scene: &Scene<'_>) -> Vec<Candidate> {
    let Some(reader) = scene.reader else { return Vec::new() };
    let history = scene.history();
    let mut candidates: Vec<Candidate> = Vec::with_capacity(2048);
    let mut places: FxHashMap<PostIx, u32> = FxHashMap::with_capacity_and_hasher(2048, Default::default());
    let deliver = |act @ &Act { post, time, user, kind, .. }: &Act| {
        if !history.is_delivery(act, scene.at) || kind == ActKind::Repost && scene.filters.shuns(history, user) {
            return;
        }
        let place = *places.entry(post).or_insert_with(|| {
            candidates.push(Candidate { post, delivered: time, first_delivered: time, deliveries: 0 });
            candidates.len() as u32 - 1
        });
        let candidate = &mut candidates[place as usize];
        candidate.delivered = candidate.delivered.max(time);
        candidate.first_delivered = candidate.first_delivered.min(time);
        candidate.deliveries += 1;
    };
    let runs: Vec<Run<'_>> = history.runs(reader, scene.start..scene.at).filter(|run| !run.acts.is_empty()).collect();
    match flood::thin(scene, &runs) {
        Some(acts) => acts.into_iter().for_each(deliver),
        None => runs.iter().flat_map(|run| run.acts).for_each(deliver),
    }
    candidates
}
