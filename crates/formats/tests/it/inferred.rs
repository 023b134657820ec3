use ebbtide_events::{Event, Post, Span, Tie, Time, Verb};
use ebbtide_formats::Contacts;

use crate::time;

fn at(hour: i64) -> Time {
    time("2026-03-01T00:00:00Z") + Span::HOUR * hour
}

fn inferred(events: &[Event]) -> Vec<Event> {
    let mut contacts = Contacts::default();
    events.iter().for_each(|event| contacts.note(event));
    contacts.into_follows().collect()
}

#[test]
fn a_follow_starts_after_its_first_evidence_unless_there_are_real_ones() {
    let mentions = vec!["cy".into(), "bo".into()];
    let mut log = vec![
        Event::action(Verb::Repost, "ana", "p", at(3)),
        Event::action(Verb::Repost, "ana", "p", at(2)),
        Event::action(Verb::Repost, "ana", "unknown", at(2)),
        Event::action(Verb::Repost, "di", "p", at(2)),
        Event::relation(Tie::Follow, "di", "cy", at(0)),
        Post { id: "p".into(), author: "bo".into(), time: at(1), mentions, ..Post::default() }.into(),
    ];
    let follow = |user, target, hour| Event::relation(Tie::Follow, user, target, at(hour).next());
    let expected = [follow("ana", "bo", 2), follow("bo", "cy", 1)];
    assert_eq!(inferred(&log), expected);

    log.extend(expected);
    log.extend([Event::post("q", "cy", "", at(4)), Event::action(Verb::Repost, "ana", "q", at(5))]);
    assert!(inferred(&log).contains(&follow("ana", "cy", 5)), "earlier inferred follows are not real ones");
}
