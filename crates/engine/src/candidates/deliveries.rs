//! Who was delivered what. Timelines are gathered on read, so nothing is stored per reader and post.

use std::ops::Range;

use ebbtide_events::Time;
use rustc_hash::FxHashMap;

use super::Candidate;
use super::flood::{self, Run};
use crate::history::{Act, ActKind, Acts, History, PostIx, UserIx, each_before};
use crate::scene::Scene;

impl History {
    /// Whether the user has followed anyone or been given a post before `cutoff`.
    pub fn is_reader(&self, user: UserIx, cutoff: Time) -> bool {
        let facts = self.user(user);
        facts.follows.spans().any(|(_, span)| span.start < cutoff) || !facts.given().before(cutoff).is_empty()
    }

    /// Whether anything was delivered to the reader before `cutoff`.
    pub fn has_deliveries(&self, reader: UserIx, cutoff: Time) -> bool {
        let mut acts = self.sources(reader, Time::MIN..cutoff).flat_map(|(_, acts, span)| acts.during(span));
        acts.any(|act| self.is_delivery(act, cutoff))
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

    /// Lists that hold every delivery to the reader during `window`, among responses that deliver nothing. Each comes
    /// with its account, if it has one, and the time for which it counts.
    fn sources(
        &self,
        reader: UserIx,
        window: Range<Time>,
    ) -> impl Iterator<Item = (Option<UserIx>, &Acts, Range<Time>)> {
        let (start, end, facts) = (window.start, window.end, self.user(reader));
        let followed = facts.follows.spans().flat_map(move |(followee, held)| {
            let (facts, span) = (self.user(followee), held.start.max(start)..held.end.min(end));
            [&facts.posts, &facts.responses].map(|list| (Some(followee), list, span.clone()))
        });
        [(None, facts.given(), window)].into_iter().chain(followed)
    }

    /// What those lists hold for their times, where that is anything.
    fn runs(&self, reader: UserIx, window: Range<Time>) -> Vec<Run<'_>> {
        let sources: Vec<_> = self.sources(reader, window).collect();
        let until_end = each_before(sources.iter().map(|(_, acts, span)| (&acts[..], span.end)));
        let too_early = each_before(until_end.iter().zip(&sources).map(|(&acts, (.., span))| (acts, span.start)));
        let cuts = sources.iter().zip(until_end).zip(too_early);
        let runs = cuts.map(|((&(source, ..), acts), early)| Run { source, acts: &acts[early.len()..] });
        runs.filter(|run| !run.acts.is_empty()).collect()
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
    let runs = history.runs(reader, scene.start..scene.at);
    match flood::thin(scene, &runs) {
        Some(acts) => acts.into_iter().for_each(deliver),
        None => runs.iter().flat_map(|run| run.acts).for_each(deliver),
    }
    candidates
}
