use std::thread;

use ebbtide_events::{Event, Tie};
use ebbtide_store::{Change, Store};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

#[test]
fn every_field_of_every_type_survives_reopening() {
    let lines = [
        r#"{"type":"user","id":"ana","handle":"a","name":"Ana","bio":"b","avatar":"v","tags":["x"],"hidden":true"#,
        r#"{"type":"post","id":"p","author":"bo","text":"潮","seen_at":"2026-03-02T00:00:00Z","mentions":["ana"],
            "reply_to":"r","quote_of":"q","warning":"w","lang":"zh","url":"u","edited_at":"2026-03-03T00:00:00Z",
            "media":[{"alt":"a"},{"type":"image","url":"m"}],"audience":"followers","labels":["l"]"#,
        r#"{"type":"like","user":"ana","post":"p","time_estimated":true"#,
        r#"{"type":"block","user":"ana","target":"cy","undo":true"#,
        r#"{"type":"tag","user":"ana","word":"tides""#,
        r#"{"type":"lifespan","user":"ana","word":"tides","hours":1.5"#,
        r#"{"type":"counts","post":"p","likes":3,"replies":0"#,
        r#"{"type":"delete","post":"gone""#,
        r#"{"type":"forget","user":"gone""#,
    ];
    let events = lines.map(|line| Event::from_json(&format!(r#"{line},"time":"1969-03-01T09:00:00.5Z"}}"#)).unwrap());
    let (folder, store) = new_store();
    store.append(events.to_vec(), &[]).unwrap();
    drop(store);
    assert_eq!(read(&Store::open(folder.path()).unwrap(), 0), events);
}

#[test]
fn ids_that_look_like_numbers_keep_their_spelling() {
    let odd = [
        "",
        "0",
        "007",
        "+7",
        "-7",
        "7.0",
        "7 ",
        "7a",
        "7٧",
        "12345678:",
        "18446744073709551615",
        "18446744073709551616",
    ];
    let ids = odd
        .map(String::from)
        .into_iter()
        .chain((1..45).flat_map(|length| ["9".repeat(length), format!("1{}", "0".repeat(length))]));
    let events: Vec<Event> =
        ids.flat_map(|id| [like(&id, &id), Event::relation(Tie::Follow, &id, &id, day(0))]).collect();
    let (_folder, store) = new_store();
    store.append(events.clone(), &[]).unwrap();
    assert_eq!(read(&store, 0), events);
}

#[test]
fn two_writers_and_a_reader_lose_nothing_while_blocks_are_merged() {
    let (folder, reader) = new_store();
    let (mut seen, mut position) = (Vec::new(), 0);
    let mut tail = || {
        for batch in reader.read(position).map(Result::unwrap) {
            seen.extend(batch.events);
            position = batch.position;
        }
    };
    thread::scope(|scope| {
        let writers = [0..100, 100..200].map(|numbers| {
            let store = Store::open(folder.path()).unwrap();
            scope.spawn(move || {
                for event in many_posts(numbers) {
                    store.append(vec![event], &[]).unwrap();
                    store.compact().unwrap();
                }
            })
        });
        while !writers.iter().all(|writer| writer.is_finished()) {
            tail();
            thread::yield_now();
        }
    });
    tail();
    assert!(many_posts(0..200).iter().all(|event| seen.contains(event)));
    assert_eq!(read(&reader, 0).len(), 200);
    assert!(reader.read(0).count() < 100, "small blocks were merged");
}

#[test]
fn an_event_sent_twice_is_exported_once() {
    let (_folder, store) = new_store();
    for _ in 0..2 {
        store.append(vec![post("p", "bo"), like("ana", "p")], &[]).unwrap();
    }
    assert_eq!(export(&store), [post("p", "bo"), like("ana", "p")]);
}

#[test]
fn records_are_listed_by_space_and_prefix() {
    let (_folder, store) = new_store();
    let puts = ["a", "b", "b/é", "b/1", "b/2", "c"].map(|key| Change::put("one", key, key.to_uppercase()));
    store.append(Vec::new(), &puts).unwrap();
    store.append(Vec::new(), &[Change::remove("one", "b/2"), Change::put("two", "b/3", "")]).unwrap();
    assert_eq!(store.list("one", "b/").unwrap(), [("b/1".into(), "B/1".into()), ("b/é".into(), "B/É".into())]);
    assert_eq!(store.list("one", "").unwrap().len(), 5);
    assert_eq!(store.get("two", "a").unwrap(), None);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_store_or_its_backup() {
    use std::os::unix::fs::PermissionsExt;

    let parent = tempfile::tempdir().unwrap();
    let [data, backup] = ["data", "backup"].map(|name| parent.path().join(name));
    let store = Store::open(&data).unwrap();
    import(&store, vec![post("p", "bo")]);
    store.save_snapshot("1", store.head().unwrap(), |out| out.write_all(b"fold")).unwrap();
    ebbtide_store::write_private(&data.join("token"), b"secret").unwrap();
    store.back_up(&backup).unwrap();
    assert_eq!(std::fs::read(backup.join("token")).unwrap(), b"secret");
    for folder in [data, backup] {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder]) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_id_of_digits_or_nearly_comes_back(ids in prop::collection::vec("[0-9]{1,21}[ -@]?[0-9]?", 1000)) {
        let events: Vec<Event> = ids.iter().map(|id| like(id, id)).collect();
        let (_folder, store) = new_store();
        store.append(events.clone(), &[]).unwrap();
        prop_assert_eq!(read(&store, 0), events);
    }
}
