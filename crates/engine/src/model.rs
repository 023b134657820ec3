//! Everything that training fits, as one immutable value.

use std::sync::LazyLock;

use ebbtide_events::Time;
use ebbtide_models::attention::Attention;
use ebbtide_models::content::ContentModel;
use ebbtide_models::kernels::add_scaled;
use ebbtide_models::lda::TopicModel;
use ebbtide_models::lifespan::Lifespans;
use ebbtide_models::network::Network;
use ebbtide_models::trees::Trees;
use serde::{Deserialize, Serialize};

use crate::query::Question;
use crate::tags::TagModel;
use crate::vocabulary::Vocabulary;

const LABEL_WORDS: usize = 3;

/// Written by `cargo xtask fit-builtin`.
static BUILT_IN: LazyLock<Scorers> =
    LazyLock::new(|| postcard::from_bytes(include_bytes!("builtin.bin")).expect("the built-in scorers match the code"));

/// A snapshot of all fitted models. It names users only by key, so it suits any [`History`](crate::History).
///
/// The default has no topics and uses the built-in scorers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Model {
    /// It was fitted on events before this time; `None` if it was never trained.
    pub trained_until: Option<Time>,
    /// The vocabulary and topics.
    pub text: TextModel,
    /// What is usual in posts, against which a reader's own terms stand out.
    pub content: ContentModel,
    /// Each reader's learned tags, and how tags go together.
    pub tags: TagModel,
    /// Lifespans by topic and by reader, for the drop rule.
    pub lifespans: Lifespans,
    /// How attention fades, by topic, group and reader.
    pub attention: Attention,
    /// The scorers that beat the built-in ones.
    pub scorers: Scorers,
    /// How each scorer did on held-back events.
    pub reports: Vec<ScorerReport>,
}

/// The part of a model that annotates posts. It is fitted on public posts only.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TextModel {
    /// The known terms.
    pub vocabulary: Vocabulary,
    /// Topics over the vocabulary's slots.
    pub topics: TopicModel,
}

/// A scorer for each [`Question`], where there is one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scorers([Option<Scorer>; Question::ALL.len()]);

/// The two stages of the learned ranker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scorer {
    /// Picks the finalists from cheap features.
    pub first: Network,
    /// Their mean score orders the finalists, from all features.
    pub second: Vec<Network>,
    /// Corrects that mean.
    pub trees: Trees,
}

/// Mean reciprocal ranks on the latest events, which the scorer had not been fitted on when it was measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScorerReport {
    /// Which scorer.
    pub question: Question,
    /// Cases it learned from.
    pub training_cases: usize,
    /// Cases it was measured on.
    pub held_back_cases: usize,
    /// The scorer fitted on this store, if there were enough cases for one.
    pub trained: Option<f64>,
    /// The built-in scorer.
    pub built_in: f64,
    /// Time order.
    pub newest: f64,
}

impl Model {
    /// Changes whenever a stored model would be misread, or its scorers given other features.
    pub const VERSION: u32 = 2;

    /// The model before any training.
    pub fn builtin() -> Self {
        Self::default()
    }

    /// The scorer that serves a question.
    pub fn scorer(&self, question: Question) -> &Scorer {
        self.scorers.get(question).unwrap_or_else(|| Scorer::built_in(question))
    }
}

impl TextModel {
    /// The words that best describe a topic.
    pub fn top_words(&self, topic: u32, count: usize) -> Vec<&str> {
        self.topics.top_terms(topic, count).iter().filter_map(|&(slot, _)| self.vocabulary.term(slot)).collect()
    }

    /// A short name for a topic.
    pub fn label(&self, topic: u32) -> String {
        self.top_words(topic, LABEL_WORDS).join(", ")
    }
}

impl Scorers {
    /// The scorer for a question.
    pub fn get(&self, question: Question) -> Option<&Scorer> {
        self.0[question as usize].as_ref()
    }

    /// Sets or clears it.
    pub fn set(&mut self, question: Question, scorer: Option<Scorer>) {
        self.0[question as usize] = scorer;
    }
}

impl Scorer {
    /// The second stage's score for each row.
    pub(crate) fn score_in_full(&self, rows: &[f32]) -> Vec<f32> {
        let mut means = mean_scores(&self.second, |network| network.score(rows));
        self.trees.correct(rows, &mut means);
        means
    }

    pub(crate) fn built_in(question: Question) -> &'static Self {
        BUILT_IN.get(question).expect("every question has a built-in scorer")
    }
}

/// Each row's score, averaged over the networks.
pub(crate) fn mean_scores(networks: &[Network], score: impl Fn(&Network) -> Vec<f32>) -> Vec<f32> {
    let mut means = Vec::new();
    for scores in networks.iter().map(score) {
        means.resize(scores.len(), 0.0);
        add_scaled(&mut means, (networks.len() as f32).recip(), &scores);
    }
    means
}
