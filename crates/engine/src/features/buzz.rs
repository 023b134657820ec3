//! What readers like this one are responding to at the moment, as words. It carries a story over to posts on it that
//! nobody has responded to yet.

use ebbtide_text::TokenKind;

use super::table::Glance;
use super::{HOUR, fade};
use crate::annotation::Annotation;
use crate::query::Question;
use crate::scene::Scene;

const MOST_POSTS: usize = 100;
const LEAST_LIKENESS: f32 = 3.0;
/// Words share this many weights, so that the table stays in the first-level cache.
const BUCKETS: usize = 8192;

pub(super) struct Buzz {
    weights: Vec<f32>,
    scale: f32,
}

impl Buzz {
    pub fn new(scene: &Scene<'_>, glances: &[Glance]) -> Self {
        let (mut weights, mut squares) = (vec![0.0; BUCKETS], 0.0f32);
        let taken_up =
            scene.candidates().iter().zip(glances).filter(|(_, glance)| glance.peer_likeness > LEAST_LIKENESS);
        for (candidate, glance) in taken_up.take(MOST_POSTS) {
            let fading =
                if scene.question == Question::CatchUp { 1.0 } else { fade(glance.since_response, 4.0 * HOUR) };
            let strength = fading * glance.peer_likeness.sqrt();
            for word in scene.annotation(candidate.post).terms(TokenKind::Word) {
                let (weight, added) = (&mut weights[word.slot as usize % BUCKETS], strength * word.weight);
                squares += added * (2.0 * *weight + added);
                *weight += added;
            }
        }
        Self { weights, scale: (squares.sqrt() + 1.0).recip() }
    }

    /// The cosine with a post's words.
    pub fn matches(&self, post: &Annotation) -> f32 {
        let words = post.terms(TokenKind::Word).iter();
        self.scale * words.map(|word| word.weight * self.weights[word.slot as usize % BUCKETS]).sum::<f32>()
    }
}
