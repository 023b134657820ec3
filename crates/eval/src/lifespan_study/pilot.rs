//! The pilot study: hashtags against chance, in a fixed and a personal candidate window.

use std::sync::Arc;

use ebbtide_baselines::thesis::{FIXED_WINDOW, Naive, Space};
use ebbtide_engine::{Engine, Rule};
use ebbtide_report::{Cell, Report, Table};
use serde::Serialize;

use crate::summary::DECIMALS;
use crate::{Averaging, Comparison, Contender, Summary, Trial, Window};

const WINDOWS: [(&str, Window); Pilot::PASSES] =
    [("5 days", Window::Fixed(FIXED_WINDOW)), ("personal", Window::Personal)];

/// The results in each window that has any case.
#[derive(Serialize)]
pub struct Pilot(Vec<InWindow>);

#[derive(Serialize)]
struct InWindow {
    window: &'static str,
    #[serde(flatten)]
    summary: Summary,
    comparisons: Vec<Comparison>,
}

impl Pilot {
    /// How often [`run`](Self::run) goes through the trial's moments.
    pub const PASSES: usize = 2;

    /// Runs a replay trial in both windows.
    pub fn run(engine: &Engine, trial: &Trial, seed: u64, case_done: &(dyn Fn() + Sync)) -> Self {
        let contenders = [
            Contender::new("hashtag", Arc::new(Naive::new(Space::Hashtags, trial.period.start))),
            Contender::new("random", Arc::new(Rule::Random)),
        ];
        let run = |(name, window)| {
            let evaluation = Trial { window, ..trial.clone() }.evaluate(engine, &contenders, case_done).ok()?;
            let summary = Summary::new(&evaluation, engine.history(), seed);
            Some(InWindow { window: name, comparisons: summary.compare(&[(0, 1)], Averaging::Readers), summary })
        };
        Self(WINDOWS.into_iter().filter_map(run).collect())
    }

    pub(super) fn report(&self, report: &mut Report) {
        let mut means = Table::new(["Window", "Ranker", "MRR", "S@5", "S@10", "MRR*", "Missed", "Candidates"]);
        let mut tests =
            Table::new(["Hashtag against random"].into_iter().chain(Comparison::COLUMNS).chain(["Outcome"]));
        for InWindow { window, summary, comparisons } in &self.0 {
            for ranker in &summary.rankers {
                let with_misses = || ranker.estimates.iter().filter_map(|estimate| estimate.with_misses);
                let by_engagement = with_misses().take(1).map(|means| means.over_engagements);
                let figures = with_misses().map(|means| means.over_readers).chain(by_engagement);
                let figures = figures.map(|mean| Cell::Number(mean, DECIMALS));
                let rest = [Cell::Share(ranker.missed), Cell::Number(summary.listed_per_case(ranker), 0)];
                means.row([(*window).into(), ranker.name.as_str().into()].into_iter().chain(figures).chain(rest));
            }
            comparisons.iter().for_each(|test| _ = tests.row(test.row(window)));
        }
        report.heading("Pilot");
        report.paragraph(
            "Means are taken within readers, then across them, with every miss counted. MRR* is over engagements.",
        );
        report.table(means).table(tests);
    }

    pub(super) fn add_readers(&self, table: &mut Table) {
        self.0.iter().for_each(|InWindow { window, summary, .. }| summary.add_readers(&format!("@{window}"), table));
    }
}
