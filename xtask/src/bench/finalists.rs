//! The second stage's data, gathered once so that learners and features can be compared on the same rows.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use ebbtide_engine::cases::first_engagements;
use ebbtide_engine::{Engine, Examples, History, TrainSettings};
use ebbtide_eval::metrics::Standing;
use ebbtide_eval::{Protocol, default_cut};
use ebbtide_events::Time;
use ebbtide_models::network::{Lists, Network, Outcome};

/// A log with its text models fitted before the default cut. The built-in first stage picks the finalists.
pub struct Finalists {
    engine: Engine,
    cut: Time,
}

impl Finalists {
    pub fn new(log: &Path) -> Result<Self> {
        let history: History = crate::log::read(log)?.into_iter().collect();
        let cut = default_cut(&history, Time::MAX).context("the log has no engagements")?;
        let mut engine = Engine::new(history, Arc::default());
        engine.train(&TrainSettings { until: cut, questions: vec![], ..TrainSettings::default() }, &|_| {});
        Ok(Self { engine, cut })
    }

    /// Training lists from before the cut, and all finalists after it.
    pub fn lists(&self, protocol: Protocol) -> [Lists; 2] {
        let (history, question) = (self.engine.history(), protocol.question());
        let examples = Examples { view: self.engine.view(), question, without: &[], seed: 1 };
        let first = &self.engine.model().scorer(question).first;
        let earlier = question.training_cases(history, &first_engagements(history, Time::MIN..self.cut), self.cut);
        let later = protocol.trial(history, self.cut..Time::MAX).moments;
        [examples.second_stage(&earlier, first), examples.all_finalists(&later, first)]
    }
}

/// The protocol's headline figure, over the engaged posts that are finalists.
pub fn measure(protocol: Protocol, network: &Network, lists: &Lists) -> f64 {
    let of_list = |(scores, outcomes): (Vec<f32>, &[Outcome])| {
        let chosen = (0..scores.len()).filter(|&place| outcomes[place] == Outcome::Chosen);
        (protocol.metrics()[0].measure)(&chosen.map(|place| Standing::of(&scores, place)).collect::<Vec<_>>())
    };
    network.score_lists(lists).map(of_list).sum::<f64>() / lists.len() as f64
}
