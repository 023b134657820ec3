//! Finds the posts that a scene ranks.

mod deliveries;
mod discover;
mod flood;
mod index;

use std::cmp::Reverse;

use ebbtide_events::Time;
use rustc_hash::FxHashMap;

pub(crate) use index::PostIndex;

use crate::fetch::fetch;
use crate::history::PostIx;
use crate::query::Scope;
use crate::scene::Scene;

/// A post that may be shown, and how it reached the reader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// The post.
    pub post: PostIx,
    /// Its latest delivery in the window. For a post that was not delivered, when it was written.
    pub delivered: Time,
    /// Its first delivery in the window.
    pub first_delivered: Time,
    /// How often it was delivered in the window.
    pub deliveries: u32,
}

impl Candidate {
    fn undelivered(scene: &Scene<'_>, post: PostIx) -> Self {
        let written = scene.post(post).written;
        Self { post, delivered: written, first_delivered: written, deliveries: 0 }
    }
}

/// The candidates that pass the filters, latest delivery first.
pub(crate) fn gather(scene: &Scene<'_>, scope: &Scope) -> Vec<Candidate> {
    let undelivered = |posts: Vec<PostIx>| posts.into_iter().map(|post| Candidate::undelivered(scene, post)).collect();
    let mut candidates: Vec<Candidate> = match scope {
        Scope::Following => deliveries::in_window(scene),
        Scope::Discover => undelivered(discover::retrieve(scene)),
        Scope::AllPublic => undelivered(discover::scan(scene)),
        Scope::Given(ids) => given(scene, ids),
    };
    let posts = || candidates.iter().map(|candidate| scene.post(candidate.post));
    fetch(posts().map(|post| post.public ^ post.exists() ^ post.responses.is_empty()));
    fetch(posts().map(|post| scene.history().user(post.author).hidden));
    fetch(posts().map(|post| post.responses.last().is_some_and(|act| act.estimated)));
    let chosen_by_caller = matches!(scope, Scope::Given(_));
    candidates
        .retain(|candidate| scene.may_show(candidate.post) && (chosen_by_caller || is_new(scene, candidate.post)));
    let key = |candidate: &Candidate| scene.post(candidate.post).key;
    candidates
        .sort_unstable_by(|a, b| Reverse(a.delivered).cmp(&Reverse(b.delivered)).then_with(|| key(a).cmp(&key(b))));
    candidates.dedup();
    candidates
}

/// Whether the reader neither wrote the post nor has engaged with it.
fn is_new(scene: &Scene<'_>, post: PostIx) -> bool {
    let (history, cutoff) = (scene.history(), scene.habits_until);
    scene.reader.is_none_or(|reader| {
        let mut own = history.responses_by(reader, post);
        scene.post(post).author != reader
            && !own.any(|act| act.kind.is_engagement() && act.time < cutoff && history.stands(act, cutoff))
    })
}

fn given(scene: &Scene<'_>, ids: &[String]) -> Vec<Candidate> {
    let delivered: FxHashMap<PostIx, Candidate> =
        deliveries::in_window(scene).into_iter().map(|candidate| (candidate.post, candidate)).collect();
    let posts = ids.iter().filter_map(|id| scene.history().find_post(id));
    posts.map(|post| delivered.get(&post).copied().unwrap_or_else(|| Candidate::undelivered(scene, post))).collect()
}
