//! Equal sets of events give equal results, however they arrive and are stored.

use ebbtide_engine::{Engine, History};
use ebbtide_events::{Delete, Event, Forget, Post, Span, Tie, Verb};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::community::{EVENTS, MODEL, all_scores, day, engine, trained_on};

/// The community, with edits, undos, repeats, deletes and a forgotten author.
fn eventful() -> Vec<Event> {
    let mut events = EVENTS.clone();
    for (number, event) in EVENTS.iter().cloned().enumerate() {
        let later = event.time() + Span::HOUR;
        events.extend(match (event, number % 23) {
            (Event::Post(post), 0) => Some(Event::Delete(Delete { post: post.id, time: later })),
            (Event::Post(post), 1) => Some(Post { text: "tide tables".into(), edited_at: Some(later), ..*post }.into()),
            (Event::Action(action), 0) => Some(Event::action(action.verb, action.user, action.post, later).undone()),
            (Event::Action(action), 1) => Some(Event::action(Verb::Repost, action.user, action.post, later)),
            (Event::Relation(tie), 0) => Some(Event::relation(Tie::Follow, tie.user, tie.target, day(5)).undone()),
            _ => None,
        });
    }
    events.push(Event::Forget(Forget { user: ebbtide_sim::account_id(20), time: day(7) }));
    events
}

fn shuffled_and_repeated(events: &[Event], seed: u64) -> Vec<Event> {
    let mut events = [events, &events[events.len() / 2..]].concat();
    events.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    events
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4, ..ProptestConfig::default() })]

    #[test]
    fn order_and_repeats_change_no_count_or_score(seed: u64) {
        let (sorted, shuffled) = (engine(&eventful()), engine(&shuffled_and_repeated(&eventful(), seed)));
        prop_assert_eq!(sorted.history().stats(), shuffled.history().stats());
        prop_assert_eq!(all_scores(&sorted, day(9)), all_scores(&shuffled, day(9)));
    }
}

#[test]
fn order_repeats_and_threads_change_no_model() {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let model = threads.install(|| trained_on(&shuffled_and_repeated(&EVENTS, 1)));
    let other = Engine::new(EVENTS.iter().collect(), model.into());
    assert_eq!(all_scores(&engine(&EVENTS), day(9)), all_scores(&other, day(9)));
}

#[test]
fn a_snapshot_continues_as_the_history_would() {
    let (events, mut bytes) = (eventful(), Vec::new());
    let (earlier, later) = events.split_at(events.len() / 2);
    History::from_iter(earlier).write_to(&mut bytes).unwrap();
    let mut resumed = Engine::new(History::read_from(bytes.into()).unwrap(), MODEL.clone());
    later.iter().for_each(|event| resumed.apply(event));
    assert_eq!(all_scores(&resumed, day(9)), all_scores(&engine(&events), day(9)));
}
