//! Other threads and processes at work on the same folder.

use std::thread;
use std::time::Duration;

use ebbtide_events::{Delete, Event};
use ebbtide_service::{Service, ServiceError, Settings};
use ebbtide_store::{Change, Store};

use crate::support::*;

#[test]
fn a_refresh_brings_in_another_process_s_import_and_model() {
    let (folder, service) = serving(Vec::new());
    let other = Store::open(folder.path()).unwrap();
    import(&other, community());
    let (_, info) = ebbtide_service::train(&other, &quick_training(), &|_| {}).unwrap();

    service.refresh().unwrap();
    assert_eq!(service.status().unwrap().model, Some(info));
    assert_eq!(page(&service), page(&open(&folder)));
}

#[test]
fn a_delete_that_another_process_has_already_scrubbed_still_takes_effect() {
    let (folder, service) = serving(vec![Event::post("p", "bo", "", end())]);
    let other = Store::open(folder.path()).unwrap();
    import(&other, vec![Event::Delete(Delete { post: "p".into(), time: end() })]);
    other.scrub(u64::MAX).unwrap();

    service.refresh().unwrap();
    assert!(!has_post(&service, "p"));
}

#[test]
fn every_append_is_visible_at_once_while_the_engine_is_being_replaced() {
    let (folder, service) = serving(Vec::new());
    let write = |writer: usize| {
        for n in 0..60 {
            let [kept, gone] = ["kept", "gone"].map(|fate| format!("{fate} {writer}/{n}"));
            service.append([&kept, &gone].map(|id| Event::post(id, "bo", "", end())).into(), &[]).unwrap();
            service.append(vec![Event::Delete(Delete { post: gone.clone(), time: end() })], &[]).unwrap();
            assert!(has_post(&service, &kept) && !has_post(&service, &gone), "{kept}");
        }
    };
    thread::scope(|scope| {
        let writers = [0, 1].map(|writer| scope.spawn(move || write(writer)));
        while !writers.iter().all(|writer| writer.is_finished()) {
            service.maintain(end()).unwrap();
        }
    });
    for service in [service, open(&folder)] {
        assert_eq!(service.engine().history().stats().posts, 120);
    }
}

#[test]
fn one_invalid_event_refuses_its_batch_and_its_records() {
    let (_folder, service) = serving(Vec::new());
    let batch = vec![Event::post("p", "bo", "", end()), Event::post("", "bo", "", end())];
    let refusal = service.append(batch, &[Change::put("s", "cursor", "2")]);
    assert!(matches!(refusal, Err(ServiceError::Invalid { number: 2, .. })));
    assert!(!has_post(&service, "p") && service.store().get("s", "cursor").unwrap().is_none());
}

#[test]
fn maintenance_trains_in_the_background_once_events_have_accumulated() {
    let folder = tempfile::tempdir().unwrap();
    let service = std::sync::Arc::new(Service::open(folder.path(), Settings::default()).unwrap());
    service.maintain(end()).unwrap();
    assert!(!service.status().unwrap().training);

    service.append(community(), &[]).unwrap();
    service.maintain(end()).unwrap();
    while service.status().unwrap().training {
        page(&service);
        thread::sleep(Duration::from_millis(20));
    }
    assert!(service.engine().model().trained_until.is_some());
}
