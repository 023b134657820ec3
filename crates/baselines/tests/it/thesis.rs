//! The thesis's systems on a history small enough to check by hand.

use std::sync::Arc;

use ebbtide_baselines::{RankerSettings, ranker};
use ebbtide_engine::{DROPPED, Engine, Query, Scope, TrainSettings};
use ebbtide_events::{Event, Span, Tie, Time, Verb};

const NEWS: &str = "storm flood rain";
const FOOD: &str = "bread flour oven";

fn day(number: i64) -> Time {
    "2026-03-01T00:00:00Z".parse::<Time>().unwrap() + Span::DAY * number
}

/// Ana reposts all news after 1 hour and some food after 9. Cy reposts all news after 5.
fn engine() -> Engine {
    let mut events: Vec<Event> =
        ["news", "food"].map(|author| Event::relation(Tie::Follow, "ana", author, day(0))).into();
    for number in 0..12 {
        let (news, food, time) = (format!("n{number}"), format!("f{number}"), day(number));
        events
            .extend([Event::post(&news, "news", format!("{NEWS} #wet"), time), Event::post(&food, "food", FOOD, time)]);
        events.push(Event::action(Verb::Repost, "ana", &news, time + Span::HOUR));
        events.push(Event::action(Verb::Repost, "cy", &news, time + Span::HOUR * 5));
        events.extend((number < 4).then(|| Event::action(Verb::Repost, "ana", &food, time + Span::HOUR * 9)));
    }
    events.extend(
        [("news", NEWS), ("food", FOOD), ("mixed", "storm storm bread #WET")]
            .map(|(id, text)| Event::post(id, "news", text, day(20))),
    );
    let mut engine = Engine::new(events.iter().collect(), Arc::default());
    engine.train(
        &TrainSettings { until: day(15), topics: Some(2), questions: vec![], ..TrainSettings::default() },
        &|_| {},
    );
    engine
}

/// Ana's scores for the news, food and mixed posts, when they are `hours` old.
fn scores(engine: &Engine, name: &str, hours: i64) -> [f32; 3] {
    let ranker = ranker(name, engine, &RankerSettings::default()).unwrap();
    ["news", "food", "mixed"].map(|post| {
        let query =
            Query { scope: Some(Scope::Given(vec![post.into()])), ..Query::new("ana", day(20) + Span::HOUR * hours) };
        ranker.score(&engine.scene(&query))[0]
    })
}

#[test]
fn a_profile_is_the_sum_of_its_posts() {
    let engine = engine();
    let length = (4.0f32 * 12.0 * 12.0 + 3.0 * 4.0 * 4.0).sqrt();
    let expected = (2.0 * 12.0 + 4.0 + 12.0) / length / 6f32.sqrt();
    assert!((scores(&engine, "bow", 1)[2] - expected).abs() < 1e-6);
    assert_eq!(scores(&engine, "hashtag", 1), [0.0, 0.0, 1.0]);
    assert!((scores(&engine, "lda", 1)[0] - 3.0 / 10f32.sqrt()).abs() < 0.01);
}

#[test]
fn the_regression_prefers_what_was_not_passed_over() {
    let [news, food, mixed] = scores(&engine(), "svm", 1);
    assert!(news > mixed && mixed > food);
}

#[test]
fn the_shortest_lifespan_drops_a_post_and_survivors_keep_their_scores() {
    let engine = engine();
    for system in ["lda", "bow", "hot"] {
        let scores = |suffix, hours| scores(&engine, &format!("{system}{suffix}"), hours);
        assert_eq!(scores("+topic-lifespan", 5), scores("", 5));
        assert_eq!(scores("+topic-lifespan", 6), [DROPPED, scores("", 6)[1], DROPPED]);
        assert_eq!(scores("+personal-lifespan", 2), [DROPPED, scores("", 2)[1], DROPPED]);
    }
}

#[test]
fn the_personal_window_is_the_mean_delay() {
    let engine = engine();
    assert_eq!(scores(&engine, "random+personal-window", 3), [0.0; 3]);
    assert_eq!(scores(&engine, "random+personal-window", 4), [DROPPED; 3]);
}

#[test]
fn curves_let_a_slow_topic_overtake_a_quick_one() {
    let engine = engine();
    let lead = |hours| scores(&engine, "lda+curves", hours)[0] - scores(&engine, "lda+curves", hours)[1];
    assert!(lead(1) > 0.0 && lead(40) < lead(1));
}
