use std::io::{self, Write};

use ebbtide_engine::{Model, ScorerReport, TrainSettings};
use ebbtide_events::Time;
use serde::Serialize;

use crate::global::Global;
use crate::terminal;

/// Fit topics, lifespans and the ranker to the stored events
///
/// A running server changes to the new model by itself.
#[derive(clap::Args)]
pub struct Args {
    /// Learn only from what was known before this time or date [default: now]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    until: Option<Time>,
    /// The number of topics [default: follows the amount of text]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    topics: Option<u16>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().seed)]
    seed: u64,
}

#[derive(Serialize)]
struct Trained<'a> {
    seconds: f64,
    topics: usize,
    scorers: &'a [ScorerReport],
}

impl Args {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let settings = TrainSettings {
            until: self.until.unwrap_or_else(Time::now),
            topics: self.topics.map(usize::from),
            seed: self.seed,
            ..TrainSettings::default()
        };
        let store = global.writable_store()?;
        let spinner = terminal::spinner("Training: loading events");
        store.scrub(u64::MAX)?;
        let show = |step: ebbtide_engine::Step| spinner.set_message(format!("Training: {}", step.describe()));
        let (model, info) = ebbtide_service::train(&store, &settings, &show)?;
        drop(spinner);
        if model.trained_until == Some(Time::MIN) {
            terminal::note(format_args!("There are no posts or engagements before {} to learn from.", settings.until));
        }
        let trained =
            Trained { seconds: info.seconds, topics: model.text.topics.topic_count(), scorers: &model.reports };
        global.report(&trained, |out| {
            writeln!(out, "Trained in {:.1} s, with {} topics.", trained.seconds, trained.topics)?;
            write_scorers(out, &model)
        })
    }
}

fn write_scorers(out: &mut dyn Write, model: &Model) -> io::Result<()> {
    writeln!(out, "\nMean reciprocal rank on held-back engagements:")?;
    writeln!(out, "question     cases  time order  built-in  trained  in use")?;
    for report in &model.reports {
        let figure = |mrr: Option<f64>| match mrr.filter(|_| report.held_back_cases > 0) {
            Some(mrr) => format!("{mrr:.3}"),
            None => "-".to_owned(),
        };
        let [newest, built_in, trained] = [Some(report.newest), Some(report.built_in), report.trained].map(figure);
        let in_use = if model.scorers.get(report.question).is_some() { "trained" } else { "built-in" };
        let (question, cases) = (report.question.name(), report.held_back_cases);
        writeln!(out, "{question:<10}{cases:>8}{newest:>12}{built_in:>10}{trained:>9}  {in_use}")?;
    }
    Ok(())
}
