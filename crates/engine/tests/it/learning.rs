//! What the default ranker makes of a reader's history.

use ebbtide_engine::history::{Act, ActKind};
use ebbtide_engine::{Engine, Learned, Query, Ranker, Rule, TrainSettings};
use ebbtide_events::{Event, Span, Time};
use ebbtide_sim::{Mix, Settings, Simulation};

use crate::community::{EVENTS, day, engine};

/// The share of the first five posts of every reader's catch-up that are on their planted favourite subjects.
fn share_on_favourites(simulation: &Simulation, engine: &Engine, ranker: &dyn Ranker, at: Time) -> f32 {
    let (mut favourites, mut shown) = (0.0, 0.0);
    for reader in simulation.readers() {
        let query = Query { since: Some(at - Span::DAY), limit: 5, plain: true, ..Query::new(&reader.id, at) };
        for subject in
            engine.page(&query, ranker).items.iter().filter_map(|item| simulation.subject_of(&item.post.post))
        {
            favourites += f32::from(u8::from(reader.favourites.contains(&subject)));
            shown += 1.0;
        }
    }
    favourites / shown
}

#[test]
fn every_kind_of_response_counts_as_interest() {
    let none = Mix::default();
    for (kind, mix) in [
        (ActKind::Like, Mix { likes: 1.0, ..none }),
        (ActKind::Bookmark, Mix { bookmarks: 1.0, ..none }),
        (ActKind::Reply, Mix { replies: 1.0, ..none }),
        (ActKind::Quote, Mix { quotes: 1.0, ..none }),
    ] {
        let settings = Settings { mix, ..Settings::tiny() };
        let mut simulation = Simulation::new(&settings).unwrap();
        let mut engine = Engine::new(simulation.by_ref().collect(), Default::default());
        let responses: &[Act] = &engine.history().user(engine.history().find_user("ana").unwrap()).responses;
        assert!(!responses.is_empty() && responses.iter().all(|act| act.kind == kind));
        engine.train(&TrainSettings::default(), &|_| {});
        let [learned, newest] = [&Learned as &dyn Ranker, &Rule::Newest]
            .map(|ranker| share_on_favourites(&simulation, &engine, ranker, settings.end));
        assert!(learned > newest + 0.2, "{kind:?}: {learned} against {newest}");
    }
}

#[test]
fn the_order_is_personal_before_any_training() {
    let settings = Settings::tiny();
    let mut simulation = Simulation::new(&settings).unwrap();
    let engine = Engine::new(simulation.by_ref().collect(), Default::default());
    let [learned, newest] = [&Learned as &dyn Ranker, &Rule::Newest]
        .map(|ranker| share_on_favourites(&simulation, &engine, ranker, settings.end));
    assert!(learned > newest + 0.2, "{learned} against {newest}");
}

#[test]
fn a_trained_scorer_serves_only_where_it_beat_the_built_in_one() {
    let engine = engine(&EVENTS);
    assert_eq!(engine.model().reports.len(), 3);
    for report in &engine.model().reports {
        assert_eq!(engine.model().scorers.get(report.question).is_some(), report.trained > Some(report.built_in));
    }
}

#[test]
fn training_succeeds_with_no_events_and_with_no_engagements() {
    let posts_and_follows: Vec<Event> =
        EVENTS.iter().filter(|event| !matches!(event, Event::Action(_))).cloned().collect();
    for (events, expected) in [(&[][..], 0), (&posts_and_follows[..], 20)] {
        let mut engine = engine(events);
        engine.train(&TrainSettings::default(), &|_| {});
        assert_eq!(engine.page(&Query::new("ana", day(9)), &Learned).items.len(), expected);
    }
}
