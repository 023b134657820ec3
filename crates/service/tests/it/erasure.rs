use ebbtide_events::{Event, Forget, Span, Tie, Verb};

use crate::support::*;

const PERSON: &str = "did:example:leaving";
const THEIR_WORD: &str = "zanzibar";

#[test]
fn a_forgotten_person_is_gone_from_the_files_and_from_the_next_model() {
    let mut events = [community(), filler()].concat();
    events.push(Event::relation(Tie::Follow, "ana", PERSON, end() - Span::DAY * 9));
    for n in 1..60 {
        let (id, time) = (format!("{PERSON}/{n}"), end() - Span::HOUR * n);
        events.push(Event::post(&id, PERSON, format!("{THEIR_WORD} harbour, day {n}"), time));
        events.push(Event::action(Verb::Like, "ana", id, time + Span::MINUTE));
    }
    let (folder, service) = serving(events.clone());
    service.train(&quick_training(), &|_| {}).unwrap();
    let model_has_word = || String::from_utf8_lossy(&service.store().model().unwrap().unwrap()).contains(THEIR_WORD);
    assert!(model_has_word() && folder.path().join("history.snapshot").exists());

    service.append(vec![Event::Forget(Forget { user: PERSON.into(), time: end() })], &[]).unwrap();
    assert!(page(&service).iter().all(|(post, _)| !post.contains(PERSON)));
    service.maintain(end()).unwrap();
    assert!(!is_on_disk(&folder, PERSON) && !is_on_disk(&folder, "harbour, day"));

    import(service.store(), events);
    service.train(&quick_training(), &|_| {}).unwrap();
    assert!(!is_on_disk(&folder, PERSON) && !is_on_disk(&folder, THEIR_WORD));
}
