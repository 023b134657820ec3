use std::fs;
use std::sync::Arc;

use ebbtide_engine::{Query, TrainSettings};
use ebbtide_events::{Event, Time};
use ebbtide_service::{Service, Settings};
use ebbtide_sim::Simulation;
use ebbtide_store::Store;
use tempfile::TempDir;

/// When the simulated community falls silent.
pub fn end() -> Time {
    ebbtide_sim::Settings::tiny().end
}

pub fn community() -> Vec<Event> {
    Simulation::new(&ebbtide_sim::Settings::tiny()).unwrap().collect()
}

pub fn open(folder: &TempDir) -> Arc<Service> {
    Arc::new(Service::open(folder.path(), Settings { retrain: false, ..Settings::default() }).unwrap())
}

pub fn serving(events: Vec<Event>) -> (TempDir, Arc<Service>) {
    let folder = TempDir::new().unwrap();
    let service = open(&folder);
    service.append(events, &[]).unwrap();
    (folder, service)
}

pub fn import(store: &Store, events: Vec<Event>) {
    let mut import = store.import().unwrap();
    import.add(events).unwrap();
    import.commit().unwrap();
}

/// Topics and lifespans only.
pub fn quick_training() -> TrainSettings {
    TrainSettings { topics: Some(4), questions: Vec::new(), ..TrainSettings::default() }
}

/// The posts and scores on `ana`'s page.
pub fn page(service: &Service) -> Vec<(String, f32)> {
    let (engine, ranker) = service.engine_and_ranker("default").unwrap();
    let items = engine.page(&Query::new("ana", end()), &*ranker).items;
    assert!(!items.is_empty());
    items.into_iter().map(|item| (item.post.post, item.score)).collect()
}

pub fn has_post(service: &Service, id: &str) -> bool {
    service.engine().history().find_post(id).is_some()
}

pub fn is_on_disk(folder: &TempDir, text: &str) -> bool {
    let mut files = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    files.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

/// Enough events for the next start to leave a snapshot.
pub fn filler() -> Vec<Event> {
    (0..20_000).map(|n| Event::post(format!("filler{n}"), "nobody follows", "", Time::default())).collect()
}
