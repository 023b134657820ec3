//! The whole study of Casimiro (2015).

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ebbtide_engine::{Engine, History, TrainSettings};
use ebbtide_eval::lifespan_study::{Funnel, Pilot, Study, clean_events, cleaned_engine, cleaned_topics};
use ebbtide_eval::{Protocol, report_attention};
use ebbtide_store::Store;
use ebbtide_text::cleaning::Recipe;
use serde::Serialize;

use super::output::Outputs;
use super::setup::{Setup, show_steps};
use crate::global::Global;
use crate::recipe::RecipeOptions;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    recipe: RecipeOptions,
}

#[derive(Serialize)]
struct Results<'a> {
    #[serde(flatten)]
    setup: &'a Setup,
    #[serde(skip_serializing_if = "Option::is_none")]
    funnel: Option<Funnel>,
    #[serde(flatten)]
    study: &'a Study,
}

impl Args {
    pub fn run(mut self, global: &Global) -> Result<()> {
        const TOO_CLEAN: &str = "too few posts survive cleaning; `ebbtide clean` shows why";
        self.outputs.check()?;
        let recipe = self.recipe.is_asked_for().then(|| self.recipe.load()).transpose()?;
        let spinner = terminal::spinner("Loading events");
        let store = Store::open(&global.existing_data_folder()?)?;
        let mut engine = Engine::new(ebbtide_service::history(&store)?, Arc::default());
        let mut trial = self.setup.trial(Protocol::Replay, engine.history())?;
        let training = self.setup.training(&trial.period);
        // The pilot reads raw posts, of which it needs only the vocabulary.
        let topics = if recipe.is_some() { Some(0) } else { training.topics };
        engine.train(&TrainSettings { topics, ..training.clone() }, &show_steps(&spinner));
        drop(spinner);

        let bar = terminal::bar("Pilot", (Pilot::PASSES * trial.moments.len()) as u64);
        let pilot = Pilot::run(&engine, &trial, self.setup.seed, &|| bar.inc(1));
        drop(bar);

        let funnel = recipe.as_ref().map(|recipe| Funnel::of(engine.history(), recipe));
        if let Some(recipe) = &recipe {
            let spinner = terminal::spinner("Cleaning posts");
            let text = cleaned_topics(engine.history(), recipe, &training, &show_steps(&spinner));
            ensure!(text.topics.topic_count() > 0, TOO_CLEAN);
            drop(engine);
            engine = cleaned_engine(cleaned_history(&store, recipe)?, text, trial.period.start);
            trial = self.setup.trial(Protocol::Replay, engine.history()).context(TOO_CLEAN)?;
        }

        let bar = terminal::bar("Main grid and curves", (Study::PASSES * trial.moments.len()) as u64);
        let study = Study::run(&engine, &trial, pilot, self.setup.seed, &|| bar.inc(1))?;
        let mut report = self.setup.report("The lifespan study", &engine, &trial.period);
        report.fact("Cleaning", recipe.map_or("none".to_owned(), |_| self.recipe.to_string()));
        funnel.iter().for_each(|funnel| _ = report.table(funnel.table()));
        study.report(&mut report);
        if self.outputs.wants_html() {
            report_attention(&engine, &trial.period, report.end_text());
        }
        drop(bar);
        let results = Results { setup: &self.setup, funnel, study: &study };
        self.outputs.finish(global, &store, &results, report, &study.readers_table())
    }
}

fn cleaned_history(store: &Store, recipe: &Recipe) -> Result<History> {
    let mut history = History::default();
    for batch in store.read(0) {
        clean_events(batch?.events, recipe).iter().for_each(|event| history.apply(event));
    }
    Ok(history)
}
