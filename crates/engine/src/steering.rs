//! What a reader asks for outright. It is added to the learned score, so it acts at once and survives retraining.

use ebbtide_models::sparse::unpack;
use ebbtide_text::{TokenKind, words};
use rustc_hash::FxHashMap;

use crate::history::{ActKind, PostIx, Setting, UserIx};
use crate::phrases::Phrases;
use crate::scene::Scene;
use crate::tags::AskedTags;

const REMEMBERED_FEEDBACK: usize = 500;
// Scores are log odds, so 1.0 makes a post about e times as likely to come first.
const SAME_AUTHOR: f32 = 0.75;
const SAME_TOPIC: f32 = 2.5;
const SAME_WORDS: f32 = 6.0;
const WITHIN_LIFESPAN: f32 = 0.7;
const OUTLIVED: f32 = -12.0;
/// A lifespan's word names a topic if it is among this many of the topic's first words, as in its label.
const NAMING_WORDS: usize = 3;
/// A post is about a topic that has this share of it.
const MAIN_TOPIC: f32 = 0.5;

/// One reader's more and less, tags and lifespans.
#[derive(Default)]
pub(crate) struct Steering<'a> {
    authors: FxHashMap<UserIx, f32>,
    topics: Vec<f32>,
    words: FxHashMap<u32, f32>,
    tags: Option<AskedTags<'a>>,
    lifespans: Option<ChosenLifespans<'a>>,
}

/// What the controls do to one post.
#[derive(Default)]
pub(crate) struct Nudge<'a> {
    pub feedback: f32,
    pub tags: f32,
    pub tag: Option<&'a str>,
    pub lifespan: Option<(&'a Setting, f32)>,
}

impl Nudge<'_> {
    pub fn total(&self) -> f32 {
        self.feedback + self.tags + self.lifespan.map_or(0.0, |(_, effect)| effect)
    }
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
        steering.lifespans = ChosenLifespans::new(scene, reader.lifespans(until).collect());
        steering
    }

    /// What to add to each candidate's score.
    pub fn nudges(&self, scene: &Scene<'_>) -> Vec<f32> {
        if self.authors.is_empty() && self.tags.is_none() && self.lifespans.is_none() {
            return vec![0.0; scene.candidates().len()];
        }
        scene.candidates().iter().map(|candidate| self.nudge(scene, candidate.post).total()).collect()
    }

    pub fn nudge(&self, scene: &Scene<'_>, post: PostIx) -> Nudge<'a> {
        let (tags, tag) = self.tags.as_ref().map_or((0.0, None), |tags| tags.nudge(scene, post));
        let lifespan = self.lifespans.as_ref().and_then(|lifespans| lifespans.nudge(scene, post));
        let feedback = if self.authors.is_empty() { 0.0 } else { self.feedback(scene, post) };
        Nudge { feedback, tags, tag, lifespan }
    }

    fn add_feedback(&mut self, scene: &Scene<'_>, post: PostIx, sign: f32) {
        let annotation = scene.annotation(post);
        *self.authors.entry(scene.post(post).author).or_default() += sign * SAME_AUTHOR;
        self.topics.resize(scene.view.model.text.topics.topic_count(), 0.0);
        for (topic, share) in unpack(annotation.topics()) {
            self.topics[topic as usize] += sign * SAME_TOPIC * share;
        }
        for term in annotation.words() {
            *self.words.entry(term.index()).or_default() += sign * SAME_WORDS * term.weight();
        }
    }

    fn feedback(&self, scene: &Scene<'_>, post: PostIx) -> f32 {
        let annotation = scene.annotation(post);
        let topics = unpack(annotation.topics()).map(|(topic, share)| self.topics[topic as usize] * share);
        let words = annotation.words().iter();
        let words = words.filter_map(|term| Some(self.words.get(&term.index())? * term.weight()));
        topics.chain(words).chain(self.authors.get(&scene.post(post).author).copied()).sum()
    }
}

/// A lifespan covers the posts that hold its word, and those about a topic that the word names.
struct ChosenLifespans<'a> {
    settings: Vec<&'a Setting>,
    phrases: Phrases,
    topics: Vec<(u32, &'a Setting)>,
}

impl<'a> ChosenLifespans<'a> {
    fn new(scene: &Scene<'a>, settings: Vec<&'a Setting>) -> Option<Self> {
        if settings.is_empty() {
            return None;
        }
        let model = &scene.view.model.text;
        let mut topics = Vec::new();
        for &setting in &settings {
            if let [word] = &words(&setting.word)[..] {
                let uses = model.topics.topics_of_term(model.vocabulary.slot(TokenKind::Word, word)).into_iter();
                let named = uses.filter(|&(topic, share)| {
                    share >= 0.1 && model.top_words(topic, NAMING_WORDS).contains(&word.as_str())
                });
                topics.extend(named.map(|(topic, _)| (topic, setting)));
            }
        }
        let phrases = Phrases::new(scene, &settings.iter().map(|setting| &*setting.word).collect::<Vec<_>>());
        Some(Self { settings, phrases, topics })
    }

    fn nudge(&self, scene: &Scene<'_>, post: PostIx) -> Option<(&'a Setting, f32)> {
        let by_word = self.phrases.found_in(scene, post).into_iter().map(|place| self.settings[place]);
        let main = scene.annotation(post).topics().first().filter(|topic| topic.weight() >= MAIN_TOPIC);
        let by_topic = self.topics.iter().filter(|(topic, _)| main.is_some_and(|main| main.index() == *topic));
        let shortest = by_word.chain(by_topic.map(|&(_, setting)| setting)).min_by_key(|setting| setting.span)?;
        // Within a chosen lifespan, give back most of what the scorer takes for age.
        let outlived = scene.at - scene.post(post).written > shortest.span;
        Some((shortest, if outlived { OUTLIVED } else { WITHIN_LIFESPAN * scene.age_hours(post).ln_1p() }))
    }
}
