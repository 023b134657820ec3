//! Tags as a reader meets them: given, learned, added and removed.

use std::sync::{Arc, LazyLock};

use ebbtide_engine::history::Act;
use ebbtide_engine::{Engine, Learned, Page, Query, Scope, TrainSettings};
use ebbtide_events::{Event, Span, Time, User, WordUse};
use ebbtide_sim::{Settings, Simulation};
use ebbtide_text::words;

static TRAINED: LazyLock<(Simulation, Engine)> = LazyLock::new(|| {
    let mut simulation = Simulation::new(&Settings::tiny()).unwrap();
    let events: Vec<Event> = simulation.by_ref().collect();
    let mut engine = Engine::new(events.iter().collect(), Arc::default());
    engine.train(&TrainSettings { topics: Some(14), questions: vec![], ..TrainSettings::default() }, &|_| {});
    (simulation, engine)
});

fn now() -> Time {
    Settings::tiny().end + Span::MINUTE
}

fn trained() -> Engine {
    Engine::new(TRAINED.1.history().clone(), TRAINED.1.model().clone())
}

fn tag(reader: &str, word: &str, seconds_ago: i64) -> Event {
    Event::word(WordUse::Tag, reader, word, now() - Span::SECOND * seconds_ago)
}

fn page(engine: &Engine, reader: &str) -> Page {
    engine.page(&Query { plain: true, limit: 10, ..Query::new(reader, now()) }, &Learned)
}

fn posts_about(page: &Page, subjects: &[&str]) -> usize {
    let found = page.items.iter().filter_map(|item| TRAINED.0.subject_of(&item.post.post));
    found.filter(|subject| subjects.contains(&subject.name)).count()
}

fn tag_words(engine: &Engine, reader: &str, given: bool) -> Vec<String> {
    let tags = engine.view().tags(engine.history().find_user(reader).unwrap(), now());
    tags.into_iter().filter(|tag| tag.given == given).map(|tag| tag.word).collect()
}

#[test]
fn three_tags_give_a_new_reader_a_relevant_page_with_or_without_training() {
    let subjects = ["astronomy", "cooking", "birds"];
    for mut engine in [trained(), Engine::new(TRAINED.1.history().clone(), Arc::default())] {
        assert!(posts_about(&page(&engine, "new"), &subjects) <= 5);
        ["Astronomy", "#cooking", "birds"].iter().for_each(|word| engine.apply(&tag("new", word, 9)));
        let page = page(&engine, "new");
        assert!(posts_about(&page, &subjects) >= 9, "{page:#?}");
        assert!(page.items[0].reasons.iter().any(|reason| reason.starts_with("matches your tag")));
    }
}

#[test]
fn removing_a_given_tag_undoes_it() {
    let mut engine = trained();
    let account = User {
        id: "new".into(),
        time: now() - Span::MINUTE,
        tags: vec!["Books".into(), "music".into()],
        ..User::default()
    };
    engine.apply(&Event::User(account.into()));
    assert_eq!(tag_words(&engine, "new", true), ["Books", "music"]);
    let before = posts_about(&page(&engine, "new"), &["books"]);
    engine.apply(&tag("new", "books", 5).undone());
    assert_eq!(tag_words(&engine, "new", true), ["music"]);
    assert!(posts_about(&page(&engine, "new"), &["books"]) < before);
}

#[test]
fn learned_tags_are_about_what_the_reader_likes() {
    let (simulation, engine) = &*TRAINED;
    let history = engine.history();
    let subject_and_words = |act: &Act| {
        Some((simulation.subject_of(history.post_id(act.post))?, words(history.content(act.post, now()).text)))
    };
    let posts: Vec<_> = history.posts_during(Time::MIN..now()).filter_map(subject_and_words).collect();
    let (mut matches, mut liked) = (0, 0);
    for reader in simulation.readers() {
        let learned = tag_words(engine, &reader.id, false);
        for (subject, _) in posts.iter().filter(|(_, words)| words.iter().any(|word| learned.contains(word))) {
            matches += 1;
            liked += usize::from(reader.favourites.contains(subject));
        }
    }
    // A quarter of all subjects are a reader's favourites.
    assert!(liked > matches / 2, "{liked} of {matches}");
}

#[test]
fn removing_a_learned_tag_lowers_its_posts_and_outlasts_training() {
    let mut engine = trained();
    let word = tag_words(&engine, "ana", false).remove(0);
    engine.apply(&Event::post("probe", "stranger", format!("All about {word}"), now() - Span::MINUTE));
    let query = Query { scope: Some(Scope::Given(vec!["probe".into()])), ..Query::new("ana", now()) };
    let score = |engine: &Engine| engine.scene(&query).rank(&Learned)[0].score;
    let before = score(&engine);
    engine.apply(&tag("ana", &word, 5).undone());
    assert!(score(&engine) < before - 1.0);
    engine.train(&TrainSettings { questions: vec![], ..TrainSettings::default() }, &|_| {});
    assert!(!tag_words(&engine, "ana", false).contains(&word));
}
