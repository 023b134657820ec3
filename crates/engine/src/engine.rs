//! A history and a model, kept together with what the model makes of each post.

use std::sync::Arc;

use ebbtide_events::{Event, Time};

use crate::annotation::{Annotation, Annotations};
use crate::history::{History, PostIx};
use crate::model::Model;
use crate::query::Query;
use crate::scene::Scene;
use crate::train::{Step, TrainSettings, train_annotating};
use crate::warming::Warming;

/// The ranker's whole state. Reading takes `&self`, so any number of threads can rank at once.
#[derive(Default)]
pub struct Engine {
    history: History,
    model: Arc<Model>,
    annotations: Annotations,
}

/// A borrowed [`Engine`].
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The facts.
    pub history: &'a History,
    /// The fitted models.
    pub model: &'a Model,
    pub(crate) annotations: &'a Annotations,
}

impl Engine {
    /// An engine over these facts and models.
    pub fn new(history: History, model: Arc<Model>) -> Self {
        Self { annotations: Annotations::for_history(&history), history, model }
    }

    /// The facts.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The models in use.
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The engine as rankers see it.
    pub fn view(&self) -> View<'_> {
        View { history: &self.history, model: &self.model, annotations: &self.annotations }
    }

    /// Takes in one event. Repeats and the order of arrival change nothing.
    pub fn apply(&mut self, event: &Event) {
        self.history.apply(event);
        self.annotations.make_room(&self.history);
        self.annotations.index.note(self.view(), event);
    }

    /// Serves with another model from now on.
    pub fn set_model(&mut self, model: Arc<Model>) {
        (self.model, self.annotations) = (model, Annotations::for_history(&self.history));
    }

    /// Fits every model on this engine's history and serves with the result.
    pub fn train(&mut self, settings: &TrainSettings, progress: &(dyn Fn(Step) + Sync)) {
        let (model, annotations) = train_annotating(&self.history, settings, progress);
        (self.model, self.annotations) = (Arc::new(model), annotations);
    }

    /// Does all of a [`Warming`] at once.
    pub fn warm(&self, now: Time) {
        let mut warming = Warming::new(self, now);
        while warming.step(self) {}
    }

    /// The candidates for a query, ready to be scored.
    pub fn scene(&self, query: &Query) -> Scene<'_> {
        Scene::new(self.view(), query)
    }
}

impl<'a> View<'a> {
    /// The terms and topics of an existing post, as it read just before `cutoff`.
    #[inline]
    pub fn annotation(&self, post: PostIx, cutoff: Time) -> &'a Annotation {
        self.annotations.get(self.history, &self.model.text, post, cutoff)
    }
}
