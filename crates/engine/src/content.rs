//! The content model in the engine: how much a post sounds like what the reader writes and responds to.

use ebbtide_events::Time;
use ebbtide_models::content::{ContentModel, ContentProfile};
use rayon::prelude::*;

use crate::engine::View;
use crate::features::remembered_posts;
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
    let terms = |act: &Act| &*view.annotation(act.post, until).known_slots;
    let posts: Vec<Vec<&[u32]>> =
        authors.par_iter().map(|&author| written(author).iter().filter(sampled).map(terms).collect()).collect();
    ContentModel::fit(&posts, view.model.text.vocabulary.len())
}

/// One reader's content profile at one moment.
pub(crate) struct ContentTaste(ContentProfile);

impl ContentTaste {
    pub fn new(scene: &Scene<'_>) -> Self {
        let (view, until) = (scene.view, scene.habits_until);
        let acts = scene.reader.into_iter().flat_map(|reader| remembered_posts(view.history, reader, until));
        Self(view.model.content.profile(acts.map(|act| &*view.annotation(act.post, until).known_slots)))
    }

    /// The post's content score, and the part of it that is the same for every reader.
    pub fn of(&self, scene: &Scene<'_>, post: PostIx) -> (f32, f32) {
        let (model, annotation) = (&scene.view.model.content, scene.annotation(post));
        let appeal = *annotation.appeal.get_or_init(|| model.appeal(&annotation.known_slots));
        (model.affinity(&self.0, &annotation.known_slots) - appeal, appeal)
    }
}
