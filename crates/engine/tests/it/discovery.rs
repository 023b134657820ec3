//! Retrieval through indexes.

use std::collections::BTreeSet;
use std::sync::Arc;

use ebbtide_engine::{Engine, Query, Scope, TrainSettings};
use ebbtide_events::{Delete, Event, Span, Tie, Time, Verb, WordUse};
use ebbtide_sim::{Settings, Simulation};
use rand::seq::SliceRandom;
use rand::{SeedableRng, rngs::StdRng};

const FILLERS: i64 = 5_000;

fn hours_ago(hours: i64) -> Time {
    Settings::tiny().end - Span::HOUR * hours
}

fn candidates(engine: &Engine, reader: &str, scope: Scope, at: Time) -> BTreeSet<String> {
    let scene = engine.scene(&Query { scope: Some(scope), ..Query::new(reader, at) });
    scene.candidates().iter().map(|candidate| engine.history().post_id(candidate.post).to_owned()).collect()
}

/// What `ana` discovers when `events` are buried under thousands of later posts.
fn discovered(events: impl IntoIterator<Item = Event>) -> BTreeSet<String> {
    let filler = |n| {
        Event::post(format!("filler {n}"), format!("u{}", n % 50), "nothing much", hours_ago(20) + Span::SECOND * n)
    };
    let events: Vec<Event> = (0..FILLERS).map(filler).chain(events).collect();
    let mut found =
        candidates(&Engine::new(events.iter().collect(), Arc::default()), "ana", Scope::Discover, hours_ago(0));
    assert!((1..FILLERS as usize / 10).contains(&found.len()));
    found.retain(|id| !id.starts_with("filler"));
    found
}

#[test]
fn each_source_reaches_a_buried_post() {
    let post = |id: &str, author, text| Event::post(id, author, text, hours_ago(30));
    let found = discovered([
        post("unrelated", "zed", "Spring tide at noon"),
        Event::word(WordUse::Tag, "ana", "comet", hours_ago(90)),
        post("by tag", "zed", "A comet tonight"),
        Event::relation(Tie::Follow, "ana", "bo", hours_ago(90)),
        Event::relation(Tie::Follow, "bo", "cy", hours_ago(90)),
        post("by followee's followee", "cy", "Hello"),
        post("delivered", "bo", "Another comet"),
        Event::post("liked", "di", "Off to the #regatta", hours_ago(80)),
        Event::action(Verb::Like, "ana", "liked", hours_ago(79)),
        post("by known author", "di", "Hello"),
        post("by hashtag", "zed", "Rain at the #regatta"),
        Event::action(Verb::Like, "ed", "liked", hours_ago(78)),
        post("by like reader", "zed", "Hello"),
        Event::action(Verb::Like, "ed", "by like reader", hours_ago(29)),
        post("by response", "zed", "Hello"),
        Event::action(Verb::Like, "flo", "by response", hours_ago(29)),
    ]);
    let expected =
        ["by followee's followee", "by hashtag", "by known author", "by like reader", "by response", "by tag"];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn deleted_private_blocked_and_old_posts_are_not_discovered() {
    let post = |id: &str, author, hours| Event::post(id, author, "A comet", hours_ago(hours));
    let private = r#"{"type":"post","id":"private","author":"zed","text":"A comet","audience":"followers","time":"2026-03-10T00:00:00Z"}"#;
    let found = discovered([
        Event::word(WordUse::Tag, "ana", "comet", hours_ago(90)),
        post("kept", "zed", 47),
        post("old", "zed", 49),
        post("deleted", "zed", 30),
        Event::Delete(Delete { post: "deleted".into(), time: hours_ago(2) }),
        post("blocked", "troll", 30),
        Event::relation(Tie::Block, "ana", "troll", hours_ago(1)),
        Event::from_json(private).unwrap(),
    ]);
    assert_eq!(Vec::from_iter(found), ["kept"]);
}

#[test]
fn an_index_kept_up_in_any_order_answers_as_one_built_afresh() {
    let settings = Settings { posts: 4_000, days: 3, ..Settings::tiny() };
    let mut events: Vec<Event> = Simulation::new(&settings).unwrap().collect();
    let mut fresh = Engine::new(events.iter().collect(), Arc::default());
    fresh.train(&TrainSettings { until: hours_ago(40), questions: vec![], ..TrainSettings::default() }, &|_| {});
    for seed in 0..3 {
        events.shuffle(&mut StdRng::seed_from_u64(seed));
        let (early, late) = events.split_at(events.len() / 2);
        let mut kept_up = Engine::new(early.iter().collect(), fresh.model().clone());
        kept_up.warm(hours_ago(0));
        late.iter().for_each(|event| kept_up.apply(event));
        for (reader, at) in [("ana", hours_ago(0)), ("bo", hours_ago(7)), ("nobody", hours_ago(1))] {
            let expected = candidates(&fresh, reader, Scope::Discover, at);
            let all = candidates(&fresh, reader, Scope::AllPublic, at);
            assert!(expected.is_subset(&all) && expected.len() < all.len() / 2);
            assert_eq!(candidates(&kept_up, reader, Scope::Discover, at), expected, "{reader}, seed {seed}");
        }
    }
}
