use anyhow::Result;
use ebbtide_engine::TrainSettings;
use ebbtide_eval::lifespan_study::{Funnel, cleaned_topics};
use ebbtide_report::Table;
use ebbtide_store::Store;
use ebbtide_text::cleaning::{Outcome, Recipe};
use serde::Serialize;

use crate::global::Global;
use crate::recipe::RecipeOptions;
use crate::terminal;

const TOP_WORDS: usize = 12;

/// Show what the cleaning recipe of Casimiro (2015) does to a text, or to the stored posts
///
/// Nothing is changed. `eval lifespan-study` takes the same options.
#[derive(clap::Args)]
pub struct Args {
    /// A text to show after each step. Without one, the stored posts are counted as kept or discarded
    text: Option<String>,
    /// Also fit this many topics to the posts that are kept, and show their words
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000), conflicts_with = "text")]
    topics: Option<u16>,
    #[command(flatten)]
    recipe: RecipeOptions,
}

#[derive(Serialize)]
struct Trace {
    steps: Vec<After>,
    unknown_rate: f32,
    outcome: &'static str,
}

#[derive(Serialize)]
struct After {
    step: u8,
    name: &'static str,
    text: String,
}

#[derive(Serialize)]
struct Corpus<'a> {
    #[serde(flatten)]
    funnel: Funnel,
    /// The words that best describe each topic.
    topics: Vec<Vec<&'a str>>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let recipe = self.recipe.load()?;
        match &self.text {
            Some(text) => trace(text, &recipe, global),
            None => self.count(&recipe, global),
        }
    }

    fn count(&self, recipe: &Recipe, global: &Global) -> Result<()> {
        let spinner = terminal::spinner("Cleaning posts");
        let history = ebbtide_service::history(&Store::open(&global.existing_data_folder()?)?)?;
        let fit = |count: u16| {
            let settings = TrainSettings { topics: Some(count.into()), ..TrainSettings::default() };
            cleaned_topics(&history, recipe, &settings, &|_| {})
        };
        let text = self.topics.map(fit).unwrap_or_default();
        let topics = (0..text.topics.topic_count() as u32).map(|topic| text.top_words(topic, TOP_WORDS)).collect();
        let corpus = Corpus { funnel: Funnel::of(&history, recipe), topics };
        drop(spinner);
        if self.topics.is_some() && corpus.topics.is_empty() {
            terminal::note("No author has enough known words left to find topics in.");
        }
        global.report(&corpus, |out| {
            write!(out, "{}", corpus.funnel.table())?;
            let mut table = Table::new(["Topic", "Words"]);
            for (topic, words) in corpus.topics.iter().enumerate() {
                table.row([topic.into(), words.join(" ").into()]);
            }
            if corpus.topics.is_empty() { Ok(()) } else { write!(out, "\n{table}") }
        })
    }
}

fn trace(text: &str, recipe: &Recipe, global: &Global) -> Result<()> {
    let mut steps = Vec::new();
    let cleaned = recipe.trace(text, |step, text| {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        steps.push(After { step: step.number, name: step.name, text });
    });
    let outcome = match cleaned.outcome {
        Outcome::Kept => "kept",
        Outcome::Foreign => "foreign",
        Outcome::TooShort => "too short",
    };
    let trace = Trace { steps, unknown_rate: cleaned.unknown_rate, outcome };
    global.report(&trace, |out| {
        let mut table = Table::new(["Step", "Does", "Leaves"]);
        for After { step, name, text } in &trace.steps {
            table.row([usize::from(*step).into(), (*name).into(), text.as_str().into()]);
        }
        write!(out, "{table}\nThe post is {outcome}.")?;
        if recipe.lexicon.is_some() {
            write!(out, " The lexicon lacks {:.0}% of its words.", 100.0 * trace.unknown_rate)?;
        }
        writeln!(out)
    })
}
