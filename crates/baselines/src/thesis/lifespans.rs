//! The drop rule in front of any ranker.

use std::sync::Arc;

use ebbtide_engine::{Candidate, Delays, Engine, Ranker, Scene};
use ebbtide_events::Time;
use ebbtide_models::lifespan::{Estimator, Level, Lifespans};

use super::{Space, drop_where};
use crate::RankerSettings;

/// The lifespans of the subjects of `space`, from the engagements before the settings' cutoff.
pub fn fit_lifespans(engine: &Engine, space: Space, settings: &RankerSettings) -> Lifespans {
    let cap = (!settings.uncapped).then_some(Delays::CAP);
    let delays = Delays::during(engine.view(), Time::MIN..settings.cutoff(engine));
    delays.lifespans(cap, |post| space.subjects(&engine.model().text, post))
}

/// Drops the candidates that have outlived any of their subjects. The rest keep their scores.
pub struct WithLifespans {
    inner: Arc<dyn Ranker>,
    space: Space,
    /// `None` where the model's own are the ones wanted.
    lifespans: Option<Lifespans>,
    level: Level,
    estimator: Estimator,
}

impl WithLifespans {
    /// Puts the rule in front of `inner`.
    pub fn new(inner: Arc<dyn Ranker>, engine: &Engine, space: Space, level: Level, settings: &RankerSettings) -> Self {
        let same_period = engine.model().trained_until.is_none_or(|trained| trained <= settings.until);
        let in_model = space == Space::Topics && !settings.uncapped && same_period;
        let lifespans = (!in_model).then(|| fit_lifespans(engine, space, settings));
        Self { inner, space, lifespans, level, estimator: settings.estimator() }
    }
}

impl Ranker for WithLifespans {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        let (model, reader) = (scene.view.model, scene.reader_facts().map_or(0, |reader| reader.key));
        let rule = self.lifespans.as_ref().unwrap_or(&model.lifespans).rule(reader, self.level, self.estimator);
        drop_where(scene, self.inner.score(scene), |&Candidate { post, .. }| {
            rule.drops(self.space.subjects(&model.text, scene.annotation(post)), scene.age_hours(post).into())
        })
    }

    fn explain(&self, scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
        self.inner.explain(scene, shown)
    }

    fn shuffles_ties(&self) -> bool {
        self.inner.shuffles_ties()
    }
}
