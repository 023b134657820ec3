//! The protocols that rank timelines.

use std::sync::Arc;

use anyhow::{Result, ensure};
use ebbtide_baselines::{RankerSettings, check_name};
use ebbtide_engine::{Engine, Group, Query, Rule, TrainSettings};
use ebbtide_eval::{Averaging, Comparison, Contender, Protocol, Summary, Trial, Window, report_attention};
use ebbtide_events::Span;
use ebbtide_report::Report;
use ebbtide_store::Store;
use serde::Serialize;

use super::lifespans::LifespanOptions;
use super::output::Outputs;
use super::setup::{Setup, show_steps};
use crate::global::Global;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The rankers to compare. Each of the others is tested against the first
    #[arg(long, value_name = "R,R…", value_delimiter = ',', value_parser = check_name,
          default_value = "default,newest,hot,popular,random")]
    ranker: Vec<String>,
    #[command(flatten)]
    setup: Setup,
    /// Train `default` without these groups of features
    #[arg(long, value_name = "GROUP,GROUP…", value_delimiter = ',')]
    without: Vec<Group>,
    /// In replay, how far back candidates reach: hours, or `personal` for each reader's mean delay [default: 48]
    #[arg(long, value_name = "HOURS", value_parser = window)]
    window: Option<Window>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    lifespans: LifespanOptions,
}

#[derive(Serialize)]
struct Results<'a> {
    #[serde(flatten)]
    setup: &'a Setup,
    #[serde(flatten)]
    summary: &'a Summary,
    comparisons: &'a [Comparison],
}

impl Args {
    pub fn run(mut self, protocol: Protocol, global: &Global) -> Result<()> {
        ensure!(self.window.is_none() || protocol == Protocol::Replay, "--window goes only with `eval replay`");
        self.outputs.check()?;
        let spinner = terminal::spinner("Loading events");
        let store = Store::open(&global.existing_data_folder()?)?;
        let mut engine = Engine::new(ebbtide_service::history(&store)?, Arc::default());
        let mut trial = self.setup.trial(protocol, engine.history())?;
        trial.window = self.window.unwrap_or(trial.window);
        if let Some(training) = self.training(&trial) {
            engine.train(&training, &show_steps(&spinner));
        }
        let contenders = self.contenders(&engine, &trial)?;
        drop(spinner);

        let bar = terminal::bar("Ranking", trial.moments.len() as u64);
        let evaluation = trial.evaluate(&engine, &contenders, &|| bar.inc(1))?;
        let summary = Summary::new(&evaluation, engine.history(), self.setup.seed);
        let pairs: Vec<_> = (1..contenders.len()).map(|other| (other, 0)).collect();
        let comparisons = summary.compare(&pairs, Averaging::Cases);
        let mut report = self.report(&engine, &trial);
        summary.report(&comparisons, &mut report);
        if self.outputs.wants_html() {
            report_attention(&engine, &trial.period, report.end_text());
        }
        drop(bar);

        let results = Results { setup: &self.setup, summary: &summary, comparisons: &comparisons };
        self.outputs.finish(global, &store, &results, report, &summary.readers_table())
    }

    /// Only what the chosen rankers need.
    fn training(&self, trial: &Trial) -> Option<TrainSettings> {
        let learned = self.ranker.iter().any(|name| name.starts_with("default"));
        (!self.ranker.iter().all(|name| is_rule(name))).then(|| TrainSettings {
            questions: learned.then(|| trial.protocol.question()).into_iter().collect(),
            without: self.without.clone(),
            ..self.setup.training(&trial.period)
        })
    }

    fn contenders(&self, engine: &Engine, trial: &Trial) -> Result<Vec<Contender>> {
        let settings = RankerSettings { until: trial.period.start, seed: self.setup.seed, ..self.lifespans.settings() };
        let mut contenders: Vec<Contender> = Vec::new();
        for name in &self.ranker {
            if contenders.iter().all(|contender| contender.name != *name) {
                let ranker = ebbtide_baselines::ranker(name, engine, &settings)?;
                contenders.push(Contender { exhaustive: is_rule(name), ..Contender::new(name, ranker) });
            }
        }
        Ok(contenders)
    }

    fn report(&self, engine: &Engine, trial: &Trial) -> Report {
        let mut report = self.setup.report(&format!("Evaluation: {}", trial.protocol.name()), engine, &trial.period);
        match trial.window {
            _ if trial.protocol == Protocol::CatchUp => report.fact("Candidate window", "one UTC day"),
            Window::Fixed(span) => report.fact("Candidate window", format!("{} hours", span.hours())),
            Window::Personal => report.fact("Candidate window", "personal"),
        };
        if self.ranker.iter().any(|name| name.contains("-lifespan")) {
            report.fact("Lifespans", &self.lifespans);
        }
        for (_, name) in Group::ALL.iter().filter(|(group, _)| self.without.contains(group)) {
            report.fact("Without features of", name);
        }
        report
    }
}

fn is_rule(name: &str) -> bool {
    Rule::ALL.iter().any(|rule| rule.name() == name)
}

fn window(text: &str) -> Result<Window, String> {
    if text.eq_ignore_ascii_case("personal") {
        return Ok(Window::Personal);
    }
    let longest = Query::LONGEST_CATCH_UP.hours();
    let hours = text.parse().ok().filter(|&hours| hours > 0.0 && hours <= longest);
    let window = hours.map(|hours| Window::Fixed(Span::from_hours(hours)));
    window.ok_or_else(|| format!("give a number of hours above 0 and up to {longest}, or `personal`"))
}
