//! What a reader's own choice of tags adds to a score. It needs no training, so it acts on the next page.

use ebbtide_models::sparse::{self, Vector};

use super::Held;
use crate::history::PostIx;
use crate::phrases::Phrases;
use crate::scene::Scene;

// In log odds, like the scores.
const HOLDS_GIVEN_TAG: f32 = 4.0;
const ON_A_GIVEN_TOPIC: f32 = 2.0;
const HOLDS_REJECTED_TAG: f32 = -2.0;
/// A topic stands for a tag if it accounts for this much of the word's use.
const LEAST_TOPIC_SHARE: f32 = 0.2;

/// The tags that one reader gave, and the learned ones that they removed.
pub(crate) struct AskedTags<'a> {
    given: Vec<&'a str>,
    phrases: Phrases,
    /// The slots of the words of the given tags.
    pub words: Vec<u32>,
    /// The topics that they belong to.
    pub topics: Vector,
    rejected: Vec<u32>,
}

impl<'a> AskedTags<'a> {
    /// `None` if the reader has asked for nothing.
    pub fn new(scene: &Scene<'a>) -> Option<Self> {
        let (view, reader) = (scene.view, scene.reader?);
        let Held { given: words, rejected, .. } = Held::new(view, reader, scene.habits_until);
        let given = view.history.user(reader).given_tags(scene.habits_until);
        let topics = words.iter().flat_map(|&word| view.model.text.topics.topics_of_term(word));
        let topics = sparse::sum(topics.filter(|&(_, share)| share >= LEAST_TOPIC_SHARE));
        (given.len() + rejected.len() > 0).then(|| Self {
            phrases: Phrases::new(scene, &given),
            given,
            words,
            topics,
            rejected,
        })
    }

    /// What to add to a post's score, and the given tag that it holds, if any.
    pub fn nudge(&self, scene: &Scene<'_>, post: PostIx) -> (f32, Option<&'a str>) {
        let found = self.phrases.found_in(scene, post);
        let (tag, annotation) = (found.first().map(|&place| self.given[place]), scene.annotation(post));
        let on_topic =
            sparse::unpack(annotation.topics()).map(|(topic, share)| share * sparse::get(&self.topics, topic).min(1.0));
        let wanted = if tag.is_some() { HOLDS_GIVEN_TAG } else { ON_A_GIVEN_TOPIC * on_topic.sum::<f32>() };
        let rejected = annotation.words().iter().any(|word| self.rejected.contains(&word.index()));
        (wanted + if rejected { HOLDS_REJECTED_TAG } else { 0.0 }, tag)
    }
}
