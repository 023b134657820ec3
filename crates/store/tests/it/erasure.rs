use ebbtide_events::{Event, Post, Tie, User, WordUse};
use ebbtide_store::{Change, Store};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

/// A reply by `bo`, which may name the user and the post that get erased.
fn reply(names_them: bool) -> Event {
    let Event::Post(plain) = post("reply", "bo") else { unreachable!() };
    let erased = |id: &str| names_them.then(|| id.to_owned());
    let mentions = erased("secret-user").into_iter().chain(["cy".into()]).collect();
    Post { mentions, reply_to: erased("secret-post"), quote_of: erased("secret-deleted"), ..*plain }.into()
}

fn community() -> Vec<Event> {
    vec![
        User { id: "secret-user".into(), bio: Some("secret bio".into()), ..User::default() }.into(),
        post("secret-post", "secret-user"),
        post("secret-deleted", "bo"),
        reply(true),
        like("bo", "secret-post"),
        like("cy", "secret-deleted"),
        like("secret-user", "reply"),
        like("cy", "reply"),
        Event::relation(Tie::Follow, "bo", "secret-user", day(0)),
        Event::word(WordUse::Mute, "secret-user", "secret word", day(0)),
        forget("secret-user"),
        delete("secret-deleted"),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn erasure_is_complete_whatever_the_order_of_events_and_scrubs(
        events in Just(community()).prop_shuffle(),
        steps in prop::collection::vec(any::<(bool, bool)>(), 12),
    ) {
        let (_folder, store) = new_store();
        for (event, (by_import, then_scrub)) in events.into_iter().zip(steps) {
            if by_import {
                import(&store, vec![event]);
            } else {
                store.append(vec![event], &[]).unwrap();
            }
            if then_scrub {
                store.scrub(u64::MAX).unwrap();
            }
        }
        let mut left = export(&store);
        left.sort_by_key(Event::type_name);
        prop_assert_eq!(left, [like("cy", "reply"), reply(false)]);
        prop_assert_eq!(import(&store, community()).new, 0);
        prop_assert!(!store.needs_scrub().unwrap());
        prop_assert!(!on_disk(&store).contains("secret"));
    }
}

#[test]
fn nothing_lingers_in_pages_that_were_split_merged_or_logged() {
    let (_folder, store) = new_store();
    let user = |n: usize| format!("<user {}>", n % 7);
    for n in 0..400 {
        let event = Event::post(format!("p{n}"), user(n), user(n).repeat(1 + n * 37 % 300), day(0));
        let records: Vec<_> =
            (0..9).map(|k| Change::put("s", format!("{}", n * 7919 % 401 + k * 401), user(n).repeat(k))).collect();
        store.append(vec![event], &Vec::from_iter(records.into_iter().map(|put| put.owned_by(user(n))))).unwrap();
        if n % 150 == 0 {
            store.compact().unwrap();
        }
    }
    for n in 0..6 {
        store.save_snapshot("1", store.head().unwrap(), |out| out.write_all(user(n).as_bytes())).unwrap();
        assert!(on_disk(&store).contains(&user(n)));
        store.append(vec![forget(&user(n))], &[]).unwrap();
        store.scrub(u64::MAX).unwrap();
        assert!(!on_disk(&store).contains(&user(n)), "{}", user(n));
    }
    assert_eq!(export(&store).len(), 57);
    assert_eq!(store.list("s", "").unwrap().len(), 57 * 9);
}

#[test]
fn records_go_with_what_they_are_about_and_cannot_return() {
    let (_folder, store) = new_store();
    let put = |key| Change::put("s", key, "");
    let records = [put("a").about_user("x"), put("b").about_post("by x"), put("c").owned_by("bo").about_post("x")];
    store.append(vec![post("by x", "x"), forget("x")], &records).unwrap();
    store.scrub(u64::MAX).unwrap();
    assert_eq!(store.list("s", "").unwrap(), [("c".into(), String::new())]);
    store.append(Vec::new(), &records).unwrap();
    assert_eq!(store.list("s", "").unwrap().len(), 1);
}

#[test]
fn an_import_overtaken_by_a_forget_restores_nothing() {
    let (folder, store) = new_store();
    let mut slow = store.import().unwrap();
    slow.add(vec![like("secret-user", "p"), like("ana", "p")]).unwrap();

    let server = Store::open(folder.path()).unwrap();
    server.append(vec![forget("secret-user")], &[]).unwrap();
    server.scrub(u64::MAX).unwrap();

    slow.commit().unwrap();
    assert_eq!(read(&server, 0), [like("ana", "p")]);
    server.scrub(u64::MAX).unwrap();
    assert!(!on_disk(&store).contains("secret"));
}

#[test]
fn a_reader_learns_of_a_delete_from_the_event_or_else_from_the_head() {
    let (_folder, store) = new_store();
    store.append(vec![post("p", "bo")], &[]).unwrap();
    let before = store.head().unwrap();
    store.append(vec![delete("p")], &[]).unwrap();

    store.scrub(before.position).unwrap();
    assert_eq!(read(&store, before.position), [delete("p")]);

    store.scrub(u64::MAX).unwrap();
    assert_eq!(read(&store, 0), []);
    let after = store.head().unwrap();
    assert!(after.epoch > before.epoch && after.scrubbed > before.position);
    assert!(!store.save_snapshot("1", before, |out| out.write_all(b"text of p")).unwrap());
}

#[test]
fn events_prepared_before_an_erasure_do_not_bring_it_back() {
    let (_folder, store) = new_store();
    let prepared = store.prepare(vec![post("secret", "bo")]).unwrap();
    store.append(vec![delete("secret")], &[]).unwrap();
    store.scrub(u64::MAX).unwrap();
    let mut import = store.import().unwrap();
    import.add_prepared(prepared).unwrap();
    import.commit().unwrap();
    store.scrub(u64::MAX).unwrap();
    assert!(!on_disk(&store).contains("text of secret"));
}
