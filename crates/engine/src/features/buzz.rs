//! What is being talked about around the reader, as words. It carries a story over to posts on it that nobody has
//! responded to yet.

use super::table::Glance;
use super::{HOUR, fade, minutes};
use crate::annotation::Annotation;
use crate::history::PostIx;
use crate::query::Question;
use crate::scene::Scene;

const MOST_POSTS: usize = 100;
const LEAST_LIKENESS: f32 = 3.0;
/// The reader's responses per thousand posts that make an author a favourite.
const FAVOURITE: f32 = 20.0;
/// Words share this many weights, so that the table stays in the cache.
const BUCKETS: usize = 8192;

/// Three profiles: posts that like readers responded to, posts that mention the reader, and posts by favourites.
pub(super) struct Buzz([Profile; 3]);

struct Profile {
    weights: Vec<f32>,
    scale: f32,
}

impl Buzz {
    pub fn new(scene: &Scene<'_>, glances: &[Glance]) -> Self {
        // In a catch-up, all of the absence counts alike.
        let fading = |age: f32| if scene.question == Question::CatchUp { 1.0 } else { fade(age, 4.0 * HOUR) };
        let candidates = || scene.candidates().iter().map(|candidate| candidate.post).zip(glances);
        let taken_up = candidates().filter(|(_, glance)| glance.peer_likeness > LEAST_LIKENESS);
        let by_favourites = candidates().filter(|(_, glance)| glance.engaged_per_post > FAVOURITE);
        let mentions = scene.reader_facts().map_or(&[][..], |reader| reader.mentions.during(scene.start..scene.at));
        let mentions = mentions.iter().rev().filter(|act| scene.post(act.post).public);
        Self([
            Profile::of(scene, taken_up.map(|(post, it)| (post, fading(it.since_response) * it.peer_likeness.sqrt()))),
            Profile::of(scene, mentions.map(|act| (act.post, fading(minutes(scene.at - act.time))))),
            Profile::of(
                scene,
                by_favourites.map(|(post, it)| (post, fading(it.age) * it.engaged_per_post / FAVOURITE)),
            ),
        ])
    }

    /// The cosine of each profile with a post's words.
    pub fn matches(&self, post: &Annotation) -> [f32; 3] {
        let mut sums = [0.0; 3];
        for word in post.words() {
            for (sum, profile) in sums.iter_mut().zip(&self.0) {
                *sum += word.weight() * profile.weights[word.index() as usize % BUCKETS] * profile.scale;
            }
        }
        sums
    }
}

impl Profile {
    fn of(scene: &Scene<'_>, posts: impl Iterator<Item = (PostIx, f32)>) -> Self {
        let (mut weights, mut squares) = (vec![0.0; BUCKETS], 0.0f32);
        for (post, strength) in posts.take(MOST_POSTS) {
            for word in scene.annotation(post).words() {
                let (weight, added) = (&mut weights[word.index() as usize % BUCKETS], strength * word.weight());
                squares += added * (2.0 * *weight + added);
                *weight += added;
            }
        }
        Self { weights, scale: (squares.sqrt() + 1.0).recip() }
    }
}
