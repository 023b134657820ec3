use std::collections::HashSet;

use ebbtide_events::{Event, Span, Tie, Time, Verb};
use ebbtide_store::{Imported, Store};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

#[test]
fn an_import_appears_whole_and_lets_others_write_meanwhile() {
    let (folder, store) = new_store();
    let server = Store::open(folder.path()).unwrap();
    let mut import = store.import().unwrap();
    import.add(many_posts(0..2000)).unwrap();

    server.append(vec![post("live", "cy")], &[]).unwrap();
    server.compact().unwrap();
    assert_eq!(read(&server, 0), [post("live", "cy")]);
    let position = server.head().unwrap().position;

    import.commit().unwrap();
    assert_eq!(read(&server, position), many_posts(0..2000));
}

#[test]
fn repeating_an_import_adds_only_what_is_new() {
    let (_folder, store) = new_store();
    import(&store, many_posts(0..2000));
    assert_eq!(import(&store, many_posts(0..2000)), Imported { new: 0, repeated: 2000, erased: 0 });
    let overlapping = [many_posts(1990..2010), many_posts(2005..2010)].concat();
    assert_eq!(import(&store, overlapping), Imported { new: 10, repeated: 15, erased: 0 });
    assert_eq!(read(&store, 0), many_posts(0..2010));
}

#[test]
fn an_abandoned_import_leaves_nothing() {
    let (folder, store) = new_store();
    store.import().unwrap().add(many_posts(0..2000)).unwrap();
    assert_eq!(read(&store, 0), []);
    drop(store);
    assert!(Store::open(folder.path()).unwrap().bytes_on_disk().unwrap() < 200_000);
}

#[test]
fn an_undated_follow_is_stored_once() {
    let (_folder, store) = new_store();
    let follow = |n: i32| Event::relation(Tie::Follow, (n % 7).to_string(), (n % 11).to_string(), Time::UNDATED);
    assert_eq!(import(&store, (0..100).map(follow).collect()), Imported { new: 77, repeated: 23, erased: 0 });
    assert_eq!(import(&store, (0..100).map(follow).collect()), Imported { new: 0, repeated: 100, erased: 0 });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// The file runs forwards or backwards for days, and then jumps about.
    #[test]
    fn an_import_keeps_the_first_of_each_event_in_any_order(
        direction in prop::sample::select(vec![-1, 1]),
        in_order in 0..60_i64,
        jumps in prop::collection::vec(0..70_i64, 0..30),
        batch in 1..9_usize,
    ) {
        let steps: Vec<i64> = (0..in_order).flat_map(|step| [step, step]).chain(jumps).collect();
        let like_at = |step: &i64| Event::action(Verb::Like, "ana", "p", day(0) + Span::MINUTE * (direction * step * 290));
        let (_folder, store) = new_store();
        let mut import = store.import().unwrap();
        for steps in steps.chunks(batch) {
            import.add(steps.iter().map(like_at).collect()).unwrap();
        }
        let mut met = HashSet::new();
        let firsts: Vec<Event> = steps.iter().filter(|step| met.insert(**step)).map(like_at).collect();
        let (new, repeated) = (firsts.len() as u64, (steps.len() - firsts.len()) as u64);
        prop_assert_eq!(import.commit().unwrap(), Imported { new, repeated, erased: 0 });
        prop_assert_eq!(read(&store, 0), firsts);
    }
}
