//! A simulated community with trained models, shared by the tests.

use std::sync::{Arc, LazyLock};

use ebbtide_engine::{Engine, Learned, Model, Query, Ranker, Rule, Scope, TrainSettings, train};
use ebbtide_events::{Event, Span, Time};
use ebbtide_sim::{Settings, Simulation, account_id};

pub static EVENTS: LazyLock<Vec<Event>> = LazyLock::new(|| Simulation::new(&Settings::tiny()).unwrap().collect());
pub static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| Arc::new(trained_on(&EVENTS)));

pub fn day(number: i64) -> Time {
    Settings::tiny().start() + Span::DAY * number
}

/// Models fitted before day 6.
pub fn trained_on(events: &[Event]) -> Model {
    train(&events.iter().collect(), &TrainSettings { until: day(6), ..TrainSettings::default() }, &|_| {})
}

pub fn engine(events: &[Event]) -> Engine {
    Engine::new(events.iter().collect(), MODEL.clone())
}

/// Each candidate's id and score, under the default ranker and every rule.
pub fn scores(engine: &Engine, query: &Query) -> Vec<(String, f32)> {
    let scene = engine.scene(query);
    assert!(!scene.candidates().is_empty(), "{query:?} has no candidates");
    let ids = scene.candidates().iter().map(|candidate| engine.history().post_id(candidate.post).to_owned());
    let rules = Rule::ALL.into_iter().flat_map(|rule| rule.score(&scene));
    ids.cycle().zip(Learned.score(&scene).into_iter().chain(rules)).collect()
}

/// Those of several readers, for all three questions.
pub fn all_scores(engine: &Engine, at: Time) -> Vec<Vec<(String, f32)>> {
    let queries = (0..6).map(|reader| Query::new(account_id(reader), at)).flat_map(|now| {
        let catch_up = Query { since: Some(at - Span::DAY), ..now.clone() };
        [Query { scope: Some(Scope::Discover), ..now.clone() }, catch_up, now]
    });
    queries.map(|query| scores(engine, &query)).collect()
}
