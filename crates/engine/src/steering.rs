//! What a reader asks for outright. It is added to the learned score, so it acts at once and survives retraining.

use ebbtide_text::{PhraseSet, TokenKind};
use rustc_hash::FxHashMap;

use crate::history::{ActKind, PostIx, Setting, UserIx};
use crate::scene::Scene;
use crate::tags::AskedTags;

const REMEMBERED_FEEDBACK: usize = 500;
// Scores are log odds, so 1.0 makes a post about e times as likely to come first.
const SAME_AUTHOR: f32 = 0.75;
const SAME_TOPIC: f32 = 2.5;
const SAME_WORDS: f32 = 6.0;
const WITHIN_LIFESPAN: f32 = 0.7;
const OUTLIVED: f32 = -12.0;

/// One reader's more and less, tags and lifespans.
#[derive(Default)]
pub(crate) struct Steering<'a> {
    authors: FxHashMap<UserIx, f32>,
    topics: FxHashMap<u32, f32>,
    words: FxHashMap<u32, f32>,
    tags: Option<AskedTags<'a>>,
    lifespans: Option<(Vec<&'a Setting>, PhraseSet)>,
}

/// What the controls do to one post.
#[derive(Default)]
pub(crate) struct Nudge<'a> {
    pub feedback: f32,
    pub tags: f32,
    pub tag: Option<&'a str>,
    pub lifespan: Option<(&'a Setting, f32)>,
}

impl<'a> Steering<'a> {
    pub fn new(scene: &Scene<'a>) -> Self {
        let (mut steering, until) = (Self::default(), scene.habits_until);
        let Some(reader) = scene.reader_facts() else { return steering };
        for act in reader.feedback().latest(until, REMEMBERED_FEEDBACK) {
            if scene.history().stands(act, until) && scene.post(act.post).known < until {
                steering.add_feedback(scene, act.post, if act.kind == ActKind::More { 1.0 } else { -1.0 });
            }
        }
        steering.tags = AskedTags::new(scene);
        let lifespans: Vec<&Setting> = reader.lifespans(until).collect();
        let words = lifespans.iter().map(|lifespan| &lifespan.word);
        steering.lifespans = (!lifespans.is_empty()).then(|| (lifespans.clone(), PhraseSet::new(words)));
        steering
    }

    /// What to add to each candidate's score.
    pub fn nudges(&self, scene: &Scene<'_>) -> Vec<f32> {
        if self.authors.is_empty() && self.tags.is_none() && self.lifespans.is_none() {
            return vec![0.0; scene.candidates().len()];
        }
        let total = |nudge: Nudge<'_>| nudge.feedback + nudge.tags + nudge.lifespan.map_or(0.0, |(_, effect)| effect);
        scene.candidates().iter().map(|candidate| total(self.nudge(scene, candidate.post))).collect()
    }

    pub fn nudge(&self, scene: &Scene<'_>, post: PostIx) -> Nudge<'a> {
        let mut nudge = Nudge { feedback: self.feedback(scene, post), ..Nudge::default() };
        let text = || scene.history().content(post, scene.at).text;
        if let Some(tags) = &self.tags {
            (nudge.tags, nudge.tag) = tags.nudge(scene, post);
        }
        if let Some((lifespans, phrases)) = &self.lifespans {
            let shortest =
                phrases.found_in(text()).into_iter().map(|place| lifespans[place]).min_by_key(|set| set.span);
            nudge.lifespan = shortest.map(|set| {
                // Within a chosen lifespan, give back most of what the scorer takes for age.
                let outlived = scene.at - scene.post(post).written > set.span;
                (set, if outlived { OUTLIVED } else { WITHIN_LIFESPAN * scene.age_hours(post).ln_1p() })
            });
        }
        nudge
    }

    fn add_feedback(&mut self, scene: &Scene<'_>, post: PostIx, sign: f32) {
        let annotation = scene.annotation(post);
        *self.authors.entry(scene.post(post).author).or_default() += sign * SAME_AUTHOR;
        for &(topic, share) in &annotation.topics {
            *self.topics.entry(topic).or_default() += sign * SAME_TOPIC * share;
        }
        for term in annotation.terms(TokenKind::Word) {
            *self.words.entry(term.slot).or_default() += sign * SAME_WORDS * term.weight;
        }
    }

    fn feedback(&self, scene: &Scene<'_>, post: PostIx) -> f32 {
        let annotation = scene.annotation(post);
        let weigh = |weights: &FxHashMap<u32, f32>, key: u32, share: f32| {
            weights.get(&key).map_or(0.0, |weight| weight * share)
        };
        let topics: f32 = annotation.topics.iter().map(|&(topic, share)| weigh(&self.topics, topic, share)).sum();
        let words: f32 =
            annotation.terms(TokenKind::Word).iter().map(|term| weigh(&self.words, term.slot, term.weight)).sum();
        self.authors.get(&scene.post(post).author).unwrap_or(&0.0) + topics + words
    }
}
