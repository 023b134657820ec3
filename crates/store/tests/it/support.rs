use std::fs;

use ebbtide_events::{Delete, Event, Forget, Span, Time, Verb};
use ebbtide_store::{Imported, Store};
use tempfile::TempDir;

pub fn new_store() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    (folder, store)
}

pub fn day(number: i64) -> Time {
    "2026-03-01T00:00:00Z".parse::<Time>().unwrap() + Span::DAY * number
}

pub fn post(id: &str, author: &str) -> Event {
    Event::post(id, author, format!("text of {id}"), day(0))
}

/// Posts of about a kilobyte each, a minute apart.
pub fn many_posts(numbers: std::ops::Range<i64>) -> Vec<Event> {
    numbers.map(|n| Event::post(format!("p{n}"), "bo", "tide ".repeat(200), day(0) + Span::MINUTE * n)).collect()
}

pub fn like(user: &str, post: &str) -> Event {
    Event::action(Verb::Like, user, post, day(0))
}

pub fn delete(post: &str) -> Event {
    Event::Delete(Delete { post: post.into(), time: day(0) })
}

pub fn forget(user: &str) -> Event {
    Event::Forget(Forget { user: user.into(), time: day(0) })
}

pub fn import(store: &Store, events: Vec<Event>) -> Imported {
    let mut import = store.import().unwrap();
    import.add(events).unwrap();
    import.commit().unwrap()
}

pub fn read(store: &Store, position: u64) -> Vec<Event> {
    store.read(position).flat_map(|batch| batch.unwrap().events).collect()
}

pub fn export(store: &Store) -> Vec<Event> {
    store.export().unwrap().flat_map(|batch| batch.unwrap().events).collect()
}

/// Every byte of every file in the store's folder.
pub fn on_disk(store: &Store) -> String {
    let files = fs::read_dir(store.folder()).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}
