//! Training recovers what the simulator planted.

use std::collections::BTreeMap;
use std::f64::consts::LOG10_2;
use std::sync::{Arc, LazyLock};

use ebbtide_engine::{Engine, Topic, TrainSettings};
use ebbtide_events::{Event, Time};
use ebbtide_sim::{Reader, SUBJECTS, Settings, Simulation};

struct Recovered {
    engine: Engine,
    readers: Vec<Reader>,
    /// By subject, the topic that leads most of its posts, and in what share of them it does.
    topics: BTreeMap<&'static str, (Topic, f64)>,
}

static RECOVERED: LazyLock<Recovered> = LazyLock::new(|| {
    let mut simulation = Simulation::new(&Settings::demo()).unwrap();
    let events: Vec<Event> = simulation.by_ref().collect();
    let mut engine = Engine::new(events.iter().collect(), Arc::default());
    engine.train(&TrainSettings { questions: vec![], ..TrainSettings::default() }, &|_| {});

    let mut counts = BTreeMap::<&str, Vec<u32>>::new();
    let blank = || vec![0; engine.topics().len()];
    for act in engine.history().posts_during(Time::MIN..Time::MAX) {
        let subject = simulation.subject_of(engine.history().post_id(act.post));
        if let Some((subject, topic)) =
            subject.zip(engine.view().annotation(act.post, Time::MAX).topics().first().map(|topic| topic.index()))
        {
            counts.entry(subject.name).or_insert_with(blank)[topic as usize] += 1;
        }
    }
    let leading = |(subject, counts): (_, Vec<u32>)| {
        let (topic, &most) = engine.topics().into_iter().zip(&counts).max_by_key(|&(_, count)| count).unwrap();
        (subject, (topic, f64::from(most) / f64::from(counts.iter().sum::<u32>())))
    };
    Recovered { topics: counts.into_iter().map(leading).collect(), readers: simulation.readers().collect(), engine }
});

#[test]
fn each_subject_becomes_a_topic_of_its_own() {
    let mut ids = Vec::new();
    for subject in &SUBJECTS {
        let (topic, share) = &RECOVERED.topics[subject.name];
        // Some posts are in other languages, and a subject may have a second topic.
        assert!(*share > 0.5, "{} is {share} of {}", topic.label, subject.name);
        assert!(!ids.contains(&topic.id), "{} shares {}", subject.name, topic.label);
        ids.push(topic.id);
    }
    assert!(RECOVERED.topics.values().map(|(_, share)| share).sum::<f64>() > 0.85 * SUBJECTS.len() as f64);
}

#[test]
fn half_lives_are_near_the_planted_ones() {
    for subject in &SUBJECTS {
        // Delays are exponential, with nine in ten within the lifespan.
        let planted = subject.lifespan.hours() * LOG10_2;
        let found = f64::from(RECOVERED.topics[subject.name].0.half_life_hours);
        assert!((0.75..1.35).contains(&(found / planted)), "{}: {found} for {planted}", subject.name);
    }
}

#[test]
fn lifespans_come_in_the_planted_order() {
    let lifespans = SUBJECTS.each_ref().map(|subject| RECOVERED.topics[subject.name].0.lifespan_hours.unwrap());
    // Neighbours are too close to tell apart; three places on, the planted lifespan is at least half as long again.
    assert!(lifespans.windows(4).all(|four| four[0] < four[3]), "{lifespans:?}");
}

#[test]
fn profiles_lead_with_a_planted_favourite() {
    let Recovered { engine, readers, topics } = &*RECOVERED;
    let is_right = |reader: &&Reader| {
        let strongest = engine.profile(&reader.id, Settings::demo().end).topics[0].id;
        reader.favourites.iter().any(|subject| topics[subject.name].0.id == strongest)
    };
    // One in four would be right by chance.
    assert!(readers.iter().filter(is_right).count() * 20 >= readers.len() * 19);
}
