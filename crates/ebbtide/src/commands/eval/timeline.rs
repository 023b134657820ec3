//! The protocols that rank timelines.

use std::sync::Arc;

use anyhow::{Result, ensure};
use ebbtide_baselines::{RankerSettings, check_name};
use ebbtide_engine::{Engine, Group, Rule, Step, TrainSettings};
use ebbtide_eval::{Contender, NoCases, Protocol, Summary, default_cut};
use ebbtide_events::Time;
use ebbtide_store::Store;

use crate::global::Global;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Train before this time or date, and test from it on [default: before the last seventh of the engagements]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    cut: Option<Time>,
    /// Test only before this time or date
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    until: Option<Time>,
    /// The rankers to compare
    #[arg(long, value_name = "R,R…", value_delimiter = ',', value_parser = check_name,
          default_value = "default,newest,hot,popular,random")]
    ranker: Vec<String>,
    /// Train `default` without these groups of features
    #[arg(long, value_name = "GROUP,GROUP…", value_delimiter = ',')]
    without: Vec<Group>,
    /// The number of topics [default: follows the amount of text]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    topics: Option<u16>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().seed)]
    seed: u64,
}

impl Args {
    pub fn run(self, protocol: Protocol, global: &Global) -> Result<()> {
        let spinner = terminal::spinner("Loading events");
        let history = ebbtide_service::history(&Store::open(&global.existing_data_folder()?)?)?;
        let until = self.until.unwrap_or(Time::MAX);
        let cut = self.cut.or_else(|| default_cut(&history, until)).ok_or(NoCases::without_engagements(protocol))?;
        ensure!(cut < until, "--cut {cut} must be before --until {until}");
        let trial = protocol.trial(&history, cut..until);
        trial.check()?;

        let mut engine = Engine::new(history, Arc::default());
        let contenders = self
            .fit(&mut engine, protocol, cut, &|step| spinner.set_message(format!("Training: {}", step.describe())))?;
        drop(spinner);
        let bar = terminal::bar("Ranking", trial.moments.len() as u64);
        let evaluation = trial.evaluate(&engine, &contenders, &|| bar.inc(1))?;
        drop(bar);

        let summary = Summary::new(&evaluation, cut, self.until, self.seed);
        global.report(&summary, |out| write!(out, "{summary}"))
    }

    /// Trains only what the chosen rankers need.
    fn fit(
        &self,
        engine: &mut Engine,
        protocol: Protocol,
        cut: Time,
        progress: &(dyn Fn(Step) + Sync),
    ) -> Result<Vec<Contender>> {
        let is_rule = |name: &String| Rule::ALL.iter().any(|rule| rule.name() == name);
        if !self.ranker.iter().all(is_rule) {
            let learned = self.ranker.iter().any(|name| name.starts_with("default"));
            let questions = learned.then(|| protocol.question()).into_iter().collect();
            let (topics, without) = (self.topics.map(usize::from), self.without.clone());
            engine.train(&TrainSettings { until: cut, seed: self.seed, topics, questions, without }, progress);
        }
        let settings = RankerSettings { until: cut, seed: self.seed, ..RankerSettings::default() };
        let mut contenders: Vec<Contender> = Vec::new();
        for name in &self.ranker {
            if contenders.iter().all(|contender| contender.name != *name) {
                let ranker = ebbtide_baselines::ranker(name, engine, &settings)?;
                contenders.push(Contender { exhaustive: is_rule(name), ..Contender::new(name, ranker) });
            }
        }
        Ok(contenders)
    }
}
