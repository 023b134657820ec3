//! Fits every model from a history.

mod examples;
mod lifespans;
mod scorer;
mod text;

use ebbtide_events::Time;
use rayon::prelude::*;

pub use examples::Examples;
pub use lifespans::Delays;

use crate::annotation::Annotations;
use crate::cases;
use crate::content;
use crate::engine::View;
use crate::features::Group;
use crate::history::History;
use crate::model::Model;
use crate::query::Question;
use crate::tags::TagModel;

/// How to train.
#[derive(Clone, Debug)]
pub struct TrainSettings {
    /// Only what was known before this time is used.
    pub until: Time,
    /// Decides every random choice.
    pub seed: u64,
    /// The number of topics. By default it follows the size of the corpus.
    pub topics: Option<usize>,
    /// The questions to fit scorers for; the built-in scorers serve the rest.
    pub questions: Vec<Question>,
    /// Features that the scorers are denied, for an ablation.
    pub without: Vec<Group>,
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self { until: Time::MAX, seed: 1, topics: None, questions: Question::ALL.to_vec(), without: Vec::new() }
    }
}

/// The steps of training, each reported as it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Reading the posts.
    Words,
    /// Fitting topics.
    Topics,
    /// Fitting lifespans and attention curves.
    Lifespans,
    /// Fitting the scorers.
    Scorers,
}

impl Step {
    /// What is being done, for a progress display.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Words => "reading posts",
            Self::Topics => "finding topics",
            Self::Lifespans => "measuring lifespans",
            Self::Scorers => "learning to rank",
        }
    }
}

/// Fits every model. It succeeds on any history, even an empty one; large ones are sampled to bound time and memory.
pub fn train(history: &History, settings: &TrainSettings, progress: &(dyn Fn(Step) + Sync)) -> Model {
    train_annotating(history, settings, progress).0
}

pub(crate) fn train_annotating(
    history: &History,
    settings: &TrainSettings,
    progress: &(dyn Fn(Step) + Sync),
) -> (Model, Annotations) {
    let until = history.last_activity(settings.until).map_or(Time::MIN, Time::next);
    let mut model =
        Model { trained_until: Some(until), text: text::fit(history, settings, progress), ..Model::default() };
    let annotations = Annotations::for_history(history);
    let view = View { history, model: &model, annotations: &annotations };
    (model.content, model.tags) = (content::fit(view, until), TagModel::fit(view, until));

    progress(Step::Lifespans);
    (model.lifespans, model.attention) =
        lifespans::fit(View { history, model: &model, annotations: &annotations }, until);

    progress(Step::Scorers);
    let view = View { history, model: &model, annotations: &annotations };
    let engagements =
        if settings.questions.is_empty() { vec![] } else { cases::first_engagements(history, Time::MIN..until) };
    let fit = |&question: &Question| scorer::fit(view, question, &engagements, until, settings);
    let fitted: Vec<_> = settings.questions.par_iter().map(fit).collect();
    for (scorer, report) in fitted {
        model.scorers.set(report.question, scorer);
        model.reports.push(report);
    }
    (model, annotations)
}
