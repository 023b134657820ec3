use std::sync::Arc;

use ebbtide_events::{Event, Span, Time};
use ebbtide_service::{Service, Settings};
use ebbtide_sim::Simulation;

use crate::support::has_post;

/// The size of the log, and of the history in memory, after each simulated day.
fn sizes_by_day(days: u32) -> Vec<[u64; 2]> {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings { retention: Some(Span::DAY * 7), retrain: false };
    let service = Arc::new(Service::open(folder.path(), settings).unwrap());
    let community = ebbtide_sim::Settings { days: days as _, posts: 27_000, ..ebbtide_sim::Settings::tiny() };
    let events: Vec<_> = Simulation::new(&community).unwrap().collect();
    let days = events.chunk_by(|one, next| one.time().floor(Span::DAY) == next.time().floor(Span::DAY));
    days.map(|day| {
        service.append(day.to_vec(), &[]).unwrap();
        service.maintain(day[0].time().floor(Span::DAY) + Span::DAY).unwrap();
        let mut history = Vec::new();
        service.engine().history().write_to(&mut history).unwrap();
        [service.status().unwrap().disk_bytes, history.len() as u64]
    })
    .collect()
}

#[test]
fn ninety_days_under_retention_leave_disk_and_memory_flat() {
    let sizes = sizes_by_day(90);
    for (measure, name) in ["disk", "memory"].into_iter().enumerate() {
        let peak = |days: &[[u64; 2]]| days.iter().map(|day| day[measure]).max().unwrap();
        let (early, late) = (peak(&sizes[14..35]), peak(&sizes[69..]));
        assert!(late < early + early / 5, "{name} grew from {early} to {late} bytes");
    }
}

#[test]
fn a_clock_that_steps_back_costs_no_post_and_retention_goes_on() {
    let (folder, now) = (tempfile::tempdir().unwrap(), Time::now());
    let settings = Settings { retention: Some(Span::DAY * 7), retrain: false };
    let service = Arc::new(Service::open(folder.path(), settings).unwrap());
    service.append(vec![Event::post("before", "bo", "tide", now)], &[]).unwrap();
    service.maintain(now).unwrap();

    let earlier = now - Span::DAY * 365;
    let posts = [("after", earlier), ("stale", earlier - Span::DAY * 8)];
    service.append(posts.map(|(id, time)| Event::post(id, "bo", "tide", time)).into(), &[]).unwrap();
    service.maintain(earlier).unwrap();
    assert_eq!(["before", "after", "stale"].map(|id| has_post(&service, id)), [true, true, false]);
}
