//! A log after the thesis's cleaning recipe, and the topics of what remains.

use std::sync::Arc;

use ebbtide_baselines::RankerSettings;
use ebbtide_baselines::thesis::{Space, fit_lifespans};
use ebbtide_engine::history::Act;
use ebbtide_engine::{Delays, Engine, History, Model, Step, TextModel, TrainSettings, train};
use ebbtide_events::{Event, Time};
use ebbtide_models::attention::{Attention, Depth};
use ebbtide_report::{Cell, Table};
use ebbtide_text::cleaning::{Cleaned, Outcome, Recipe};
use rayon::prelude::*;
use serde::Serialize;

/// Topics are fitted on the authors who have more words than this, and a lower mean rate of unknown words.
const FEWEST_WORDS: usize = 30;
const MOST_UNKNOWN: f32 = 0.3;

/// How many posts the recipe keeps and discards.
#[derive(Debug, Serialize)]
pub struct Funnel {
    posts: usize,
    foreign: usize,
    too_short: usize,
    kept: usize,
}

impl Funnel {
    /// Cleans every post of a history.
    pub fn of(history: &History, recipe: &Recipe) -> Self {
        let posts: Vec<&Act> = history.posts_during(Time::MIN..Time::MAX).collect();
        let outcome = |act: &Act| recipe.clean(history.content(act.post, Time::MAX).text).outcome;
        let outcomes: Vec<Outcome> = posts.into_par_iter().map(outcome).collect();
        let [foreign, too_short, kept] = [Outcome::Foreign, Outcome::TooShort, Outcome::Kept]
            .map(|wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count());
        Self { posts: outcomes.len(), foreign, too_short, kept }
    }

    /// A row for each stage.
    pub fn table(&self) -> Table {
        let mut table = Table::new(["Stage", "Posts", "Share"]);
        for (stage, count) in [
            ("read", self.posts),
            ("discarded as foreign (step 9)", self.foreign),
            ("discarded as too short (step 10)", self.too_short),
            ("kept", self.kept),
        ] {
            table.row([stage.into(), count.into(), Cell::Share(count as f64 / self.posts as f64)]);
        }
        table
    }
}

/// The same events with each post's text cleaned, less the posts that the recipe discards.
pub fn clean_events(events: Vec<Event>, recipe: &Recipe) -> Vec<Event> {
    let clean = |mut event: Event| {
        if let Event::Post(post) = &mut event {
            (post.text, post.warning) = (kept(recipe, &post.text)?.text, None);
        }
        Some(event)
    };
    events.into_par_iter().filter_map(clean).collect()
}

/// The topics of a history's public posts, cleaned and pooled by author.
pub fn cleaned_topics(
    history: &History,
    recipe: &Recipe,
    settings: &TrainSettings,
    progress: &(dyn Fn(Step) + Sync),
) -> TextModel {
    let posts_of = |author| {
        let acts = history.user(author).posts.before(settings.until).iter().filter(|act| history.post(act.post).public);
        let clean = |act: &Act| Some((*act, kept(recipe, history.content(act.post, settings.until).text)?));
        let mut posts: Vec<(Act, Cleaned)> = acts.filter_map(clean).collect();
        let words: usize = posts.iter().map(|(_, post)| post.text.split(' ').count()).sum();
        let unknown = posts.iter().map(|(_, post)| post.unknown_rate).sum::<f32>() / posts.len() as f32;
        if words <= FEWEST_WORDS || unknown >= MOST_UNKNOWN {
            posts.clear();
        }
        let author = history.user_id(author);
        posts.into_iter().map(move |(act, post)| Event::post(history.post_id(act.post), author, post.text, act.time))
    };
    let corpus: Vec<Event> = history.users().into_par_iter().flat_map_iter(posts_of).collect();
    train(&corpus.iter().collect(), &TrainSettings { questions: Vec::new(), ..settings.clone() }, progress).text
}

/// An engine over [cleaned events](clean_events) with [their topics](cleaned_topics), and lifespans up to `cut`.
pub fn cleaned_engine(cleaned: History, text: TextModel, cut: Time) -> Engine {
    let model = Model { trained_until: Some(cut), text, ..Model::default() };
    let mut engine = Engine::new(cleaned, Arc::new(model.clone()));
    let lifespans = fit_lifespans(&engine, Space::Topics, &RankerSettings::default());
    let attention = Attention::fit(&Delays::during(engine.view(), Time::MIN..cut).samples(), Depth::Reader);
    engine.set_model(Arc::new(Model { lifespans, attention, ..model }));
    engine
}

fn kept(recipe: &Recipe, text: &str) -> Option<Cleaned> {
    Some(recipe.clean(text)).filter(|cleaned| cleaned.outcome == Outcome::Kept)
}
