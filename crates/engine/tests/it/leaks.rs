//! No score may depend on what came later, or on the answer itself.

use ebbtide_engine::{Engine, Query};
use ebbtide_events::{Counts, Event, Post, Span, Tie, Time, Verb};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::community::{EVENTS, MODEL, all_scores, day, engine, scores, trained_on};

/// The same past, and from `moment` on: other posts, edits, engagements, undos, follows and counts.
fn with_another_future(moment: Time) -> Vec<Event> {
    let mut events: Vec<Event> = EVENTS.iter().filter(|event| event.known_at() < moment).cloned().collect();
    for event in events.clone().into_iter().filter(|event| event.known_at() > moment - Span::DAY) {
        match event {
            Event::Post(post) => events.extend([
                Event::action(Verb::Repost, "ana", &post.id, moment),
                Event::relation(Tie::Follow, "ana", &post.author, moment),
                Event::Counts(Counts { post: post.id.clone(), time: moment, likes: Some(900), ..Counts::default() }),
                Post { id: format!("late {}", post.id), seen_at: Some(moment), ..(*post).clone() }.into(),
                Post { text: "zebra crossing".into(), edited_at: Some(moment), ..*post }.into(),
            ]),
            Event::Action(action) => events.push(Event::action(action.verb, action.user, action.post, moment).undone()),
            _ => {}
        }
    }
    events
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 6, ..ProptestConfig::default() })]

    #[test]
    fn the_future_changes_no_score(hours in 0..72i64) {
        let moment = day(6) + Span::HOUR * hours;
        let (real, other) = (engine(&EVENTS), engine(&with_another_future(moment)));
        prop_assert_eq!(all_scores(&real, moment), all_scores(&other, moment));
        prop_assert_ne!(all_scores(&real, moment + Span::HOUR), all_scores(&other, moment + Span::HOUR));
    }
}

#[test]
fn the_future_changes_no_model() {
    let other = Engine::new(EVENTS.iter().collect(), trained_on(&with_another_future(day(6))).into());
    assert!(MODEL.reports.iter().any(|report| report.trained.is_some()));
    assert_eq!(all_scores(&engine(&EVENTS), day(8)), all_scores(&other, day(8)));
}

#[test]
fn own_actions_on_a_catch_up_day_change_no_score() {
    let query = Query { since: Some(day(7)), away: true, ..Query::new("ana", day(8)) };
    let is_own =
        |event: &Event| matches!(event, Event::Action(action) if action.user == "ana" && action.time >= day(7));
    let mut events: Vec<Event> = EVENTS.iter().filter(|event| !is_own(event)).cloned().collect();
    assert!(events.len() < EVENTS.len());
    let expected = scores(&engine(&EVENTS), &query);
    assert_eq!(scores(&engine(&events), &query), expected);

    let late = day(8) - Span::SECOND;
    for ((post, _), verb) in
        expected.iter().take(40).zip([Verb::Like, Verb::Repost, Verb::Seen, Verb::More].iter().cycle())
    {
        events.push(Event::action(*verb, "ana", post, late));
        let reply = Post { id: format!("re {post}"), author: "ana".into(), time: late, ..Post::default() };
        events.push(Post { reply_to: Some(post.clone()), ..reply }.into());
    }
    assert_eq!(scores(&engine(&events), &query), expected);
}

#[test]
fn on_a_catch_up_day_nothing_counts_of_a_quoted_post_that_was_not_delivered() {
    let (query, noon) =
        (Query { since: Some(day(7)), away: true, ..Query::new("ana", day(8)) }, day(7) + Span::HOUR * 12);
    let post = |id: &str, author: &str, time| Post { id: id.into(), author: author.into(), time, ..Post::default() };
    let quote =
        |parent: &str| Post { quote_of: Some(parent.into()), ..post(&format!("on {parent}"), "quoter", noon) }.into();
    let mut events = EVENTS.to_vec();
    events.extend([Event::relation(Tie::Follow, "ana", "quoter", day(0)), quote("old"), quote("unseen")]);
    events.push(post("old", "stranger", day(6)).into());
    let expected = scores(&engine(&events), &query);

    events.extend(["x", "y", "z"].map(|user| Event::action(Verb::Like, user, "old", noon)));
    events.push(Post { seen_at: Some(noon), ..post("unseen", "stranger", day(6)) }.into());
    events.push(Event::action(Verb::Repost, "ana", "unseen", noon));
    assert_eq!(scores(&engine(&events), &query), expected);
}

#[test]
fn having_seen_a_candidate_changes_no_score() {
    let query = Query::new("ana", day(8));
    let expected = scores(&engine(&EVENTS), &query);
    let seen = expected.iter().take(20).map(|(post, _)| Event::action(Verb::Seen, "ana", post, day(8) - Span::SECOND));
    assert_eq!(scores(&engine(&EVENTS.iter().cloned().chain(seen).collect::<Vec<_>>()), &query), expected);
}
