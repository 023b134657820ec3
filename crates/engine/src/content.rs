//! The content model in the engine: how much a post sounds like what the reader writes and responds to.

use ebbtide_events::Time;
use ebbtide_models::content::ContentModel;
use rayon::prelude::*;

use crate::annotation::Annotation;
use crate::engine::View;
use crate::features::Taste;
use crate::history::{Act, PostIx, UserIx};
use crate::scene::Scene;

/// The background is fitted on this many of the most prolific authors, and on this many of each one's latest posts.
const MOST_AUTHORS: usize = 2_000;
const MOST_POSTS: usize = 1_000;
/// Of those posts it reads one in so many, so that most of what the scorer learns from is as new to it as tomorrow's.
const THINNING: u64 = 4;

/// Fits the background on public posts.
pub(crate) fn fit(view: View<'_>, until: Time) -> ContentModel {
    let history = view.history;
    let written = |user: UserIx| history.user(user).posts.latest(until, MOST_POSTS);
    let mut authors = history.users();
    authors.sort_by_cached_key(|&author| std::cmp::Reverse(written(author).len()));
    authors.truncate(MOST_AUTHORS);
    let sampled = |act: &&Act| history.post(act.post).public && history.post(act.post).key.is_multiple_of(THINNING);
    let read = |&author: &UserIx| {
        let posts = written(author).iter().filter(sampled);
        posts.map(|act| known_slots(view, view.annotation(act.post, until))).collect()
    };
    let posts: Vec<Vec<Vec<u32>>> = authors.par_iter().map(read).collect();
    let posts: Vec<Vec<&[u32]>> = posts.iter().map(|own| own.iter().map(Vec::as_slice).collect()).collect();
    ContentModel::fit(&posts, view.model.text.vocabulary.len())
}

/// A post's content score for a reader, and the part of it that is the same for every reader.
pub(crate) fn score(scene: &Scene<'_>, taste: &Taste, post: PostIx) -> (f32, f32) {
    let (view, slots) = (scene.view, known_slots(scene.view, scene.annotation(post)));
    let appeal = view.annotations.appeal(view.history.version(post, scene.at), || view.model.content.appeal(&slots));
    let share = |slot| taste.share_of_use(slot, &view.model.text.vocabulary);
    (view.model.content.affinity(share, &slots) - appeal, appeal)
}

fn known_slots(view: View<'_>, post: &Annotation) -> Vec<u32> {
    let mut slots: Vec<u32> = post.all_terms().iter().map(|term| term.index()).collect();
    slots.retain(|&slot| (slot as usize) < view.model.text.vocabulary.len());
    slots
}
