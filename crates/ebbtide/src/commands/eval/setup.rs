//! The options that split a history and fit models to its first part.

use std::ops::Range;

use anyhow::{Result, ensure};
use ebbtide_engine::{Engine, History, Step, TrainSettings};
use ebbtide_eval::{NoCases, Protocol, Trial, default_cut};
use ebbtide_events::Time;
use ebbtide_report::Report;
use indicatif::ProgressBar;
use serde::Serialize;

#[derive(clap::Args, Serialize)]
pub struct Setup {
    /// Train before this time or date, and test from it on [default: before the last seventh of the engagements]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    cut: Option<Time>,
    /// Test only before this time or date
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<Time>,
    /// The number of topics [default: follows the amount of text]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    #[serde(skip_serializing_if = "Option::is_none")]
    topics: Option<u16>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().seed)]
    pub seed: u64,
}

impl Setup {
    /// Settles the cut, and finds the moments to test on.
    pub fn trial(&mut self, protocol: Protocol, history: &History) -> Result<Trial> {
        let until = self.until.unwrap_or(Time::MAX);
        let cut = self.cut.or_else(|| default_cut(history, until)).ok_or(NoCases::without_engagements(protocol))?;
        ensure!(cut < until, "--cut {cut} must be before --until {until}");
        self.cut = Some(cut);
        let trial = protocol.trial(history, cut..until);
        trial.check()?;
        Ok(trial)
    }

    /// Training on what came before `period`, without any scorer.
    pub fn training(&self, period: &Range<Time>) -> TrainSettings {
        let topics = self.topics.map(usize::from);
        TrainSettings {
            until: period.start,
            seed: self.seed,
            topics,
            questions: Vec::new(),
            ..TrainSettings::default()
        }
    }

    /// A report that starts with these settings.
    pub fn report(&self, title: &str, engine: &Engine, period: &Range<Time>) -> Report {
        let mut report = Report::new(title);
        let until = self.until.map_or("the last event".to_owned(), |until| until.to_string());
        report.fact("Topics", engine.model().text.topics.topic_count()).fact("Seed", self.seed);
        report.paragraph(format!("Trained before {}, and tested from then until {until}.", period.start));
        report
    }
}

/// Shows the steps of training on a spinner.
pub fn show_steps(spinner: &ProgressBar) -> impl Fn(Step) + Sync {
    |step| spinner.set_message(format!("Training: {}", step.describe()))
}
