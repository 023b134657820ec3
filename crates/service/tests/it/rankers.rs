use std::sync::Arc;

use ebbtide_engine::Query;
use ebbtide_events::{Event, Span, Tie, Verb};

use crate::support::*;

#[test]
fn a_published_system_is_fitted_once_for_each_model() {
    let (_folder, service) = serving(community());
    let ranker = |name| service.engine_and_ranker(name).map(|(_, ranker)| ranker);
    let first = ranker("bow+topic-lifespan").unwrap();
    assert!(Arc::ptr_eq(&first, &ranker("BOW topic-lifespan").unwrap()));
    service.train(&quick_training(), &|_| {}).unwrap();
    assert!(!Arc::ptr_eq(&first, &ranker("bow+topic-lifespan").unwrap()));
    assert!(ranker("best").is_err_and(|error| error.to_string().contains("choose from")));
}

#[test]
fn a_flood_is_thinned_to_the_latest_the_favourites_and_for_a_catch_up_the_most_answered() {
    let long_ago = end() - Span::DAY * 30;
    let follows = (0..5000).map(|n| Event::relation(Tie::Follow, "ana", format!("a{n}"), long_ago));
    let posts =
        (1..=30_000).map(|n| Event::post(format!("p{n}"), format!("a{}", n % 5000), "", end() - Span::SECOND * n));
    let mut events: Vec<Event> = follows.chain(posts).collect();
    let likes = [("ana", "p10007"), ("bo", "p29000")];
    events.extend(likes.map(|(user, post)| Event::action(Verb::Like, user, post, end() - Span::SECOND)));
    let candidates = |events: Vec<Event>, since| {
        let (_folder, service) = serving(events);
        let engine = service.engine();
        let scene = engine.scene(&Query { since, ..Query::new("ana", end()) });
        Vec::from_iter(scene.candidates().iter().map(|candidate| engine.history().post_id(candidate.post).to_owned()))
    };
    let now = candidates(events.clone(), None);
    assert!((1500..4000).contains(&now.len()), "{}", now.len());
    assert!(now[0] == "p1" && now.contains(&"p25007".into()) && !now.contains(&"p29000".into()));
    assert!(candidates(events.clone(), Some(end() - Span::DAY)).contains(&"p29000".into()));
    events.reverse();
    assert!(candidates(events, None) == now);
}
