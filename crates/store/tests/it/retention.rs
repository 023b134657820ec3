use ebbtide_events::{Event, Post, Span, Tie, Time, Verb, WordUse};
use ebbtide_store::Change;

use crate::support::*;

const WEEK: Span = Span::DAY.times(7);

#[test]
fn only_old_posts_and_the_actions_on_them_go() {
    let (_folder, store) = new_store();
    let like = |post, time| Event::action(Verb::Like, "ana", post, time);
    let staying = vec![
        Event::relation(Tie::Follow, "ana", "bo", day(0)),
        Event::word(WordUse::Mute, "ana", "tax", day(0)),
        Event::post("new", "bo", "", day(9)),
        Post { id: "found late".into(), author: "bo".into(), seen_at: Some(day(9)), ..Post::default() }.into(),
        like("new", day(0)),
        like("not here yet", day(9)),
        delete("other"),
    ];
    let going = vec![post("old", "bo"), like("old", day(9)), like("never came", day(0))];
    let records = [Change::put("s", "old", "").dated(day(0)), Change::put("s", "undated", "")];
    store.append([going, staying.clone()].concat(), &records).unwrap();

    store.expire(WEEK, day(10)).unwrap();
    assert_eq!(read(&store, 0), staying);
    assert_eq!(store.list("s", "").unwrap(), [("undated".into(), String::new())]);
}

#[test]
fn a_wrong_time_neither_removes_other_posts_nor_lasts_for_ever() {
    let (_folder, store) = new_store();
    let now = Time::now();
    let events =
        [("right", now), ("right", Time::MIN), ("wrong", Time::MAX)].map(|(id, at)| Event::post(id, "bo", "", at));
    store.append(events.to_vec(), &[]).unwrap();

    store.expire(WEEK, now).unwrap();
    assert_eq!(read(&store, 0), events);
    store.expire(WEEK, now + WEEK * 2).unwrap();
    assert_eq!(read(&store, 0), []);
}
