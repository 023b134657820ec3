//! What every ranker must do. A ranker joins by being in the registry.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use ebbtide_baselines::{RankerSettings, SUFFIXES, check_name, names, ranker};
use ebbtide_engine::{DROPPED, Engine, History, Query, Ranker, Scope, TrainSettings};
use ebbtide_events::{Event, Span, Tie, Time, Verb};
use ebbtide_sim::{Settings, Simulation};

/// A simulated community, trained on all but its last two days.
struct World {
    events: Vec<Event>,
    engine: Engine,
    rankers: Vec<(String, Arc<dyn Ranker>)>,
    at: Time,
}

static WORLD: LazyLock<World> = LazyLock::new(|| {
    let settings = Settings::tiny();
    let at = settings.end - Span::DAY;
    let mut events: Vec<Event> = Simulation::new(&settings).unwrap().collect();
    events.extend([
        Event::relation(Tie::Follow, "ana", "silent", at - Span::DAY * 5),
        Event::post("blank", "silent", "", at - Span::MINUTE),
        Event::post("symbols", "silent", "?! 🌊 42", at - Span::MINUTE),
        Event::relation(Tie::Follow, "lurker", "silent", at - Span::DAY * 5),
        Event::post("old blank", "silent", "", at - Span::DAY * 4),
        Event::action(Verb::Like, "lurker", "old blank", at - Span::DAY * 3),
    ]);
    let mut engine = Engine::new(events.iter().collect(), Arc::default());
    engine.train(&TrainSettings { until: at - Span::DAY, questions: vec![], ..TrainSettings::default() }, &|_| {});
    World { rankers: fit_all(&engine), events, engine, at }
});

fn fit_all(engine: &Engine) -> Vec<(String, Arc<dyn Ranker>)> {
    let suffixed = ["lda", "bow"].into_iter().flat_map(|system| SUFFIXES.map(|suffix| format!("{system}+{suffix}")));
    let all = names().map(str::to_owned).chain(suffixed).chain(["default+personal-lifespan".to_owned()]);
    all.map(|name| (name.clone(), ranker(&name, engine, &RankerSettings::default()).unwrap())).collect()
}

/// Each candidate's score by id, after checking what must hold of any scores and reasons.
fn scores(engine: &Engine, name: &str, ranker: &dyn Ranker, query: &Query) -> BTreeMap<String, f32> {
    let scene = engine.scene(query);
    let scores = ranker.score(&scene);
    assert_eq!(scores.len(), scene.candidates().len(), "{name}");
    assert!(scores.iter().all(|&score| score.is_finite() || score == DROPPED), "{name}");
    let shown: Vec<usize> = (0..scores.len().min(3)).collect();
    assert_eq!(ranker.explain(&scene, &shown).len(), shown.len(), "{name}");
    let ids = scene.candidates().iter().map(|candidate| engine.history().post_id(candidate.post).to_owned());
    ids.zip(scores).collect()
}

/// Fits every ranker anew on `other`, and expects the very same scores as the world's give.
fn assert_ranks_alike(other: &Engine) {
    let World { engine, rankers, at, .. } = &*WORLD;
    let queries = [Query::new("ana", *at), Query { since: Some(*at - Span::DAY), ..Query::new("bo", *at) }];
    for ((name, first), (_, second)) in rankers.iter().zip(fit_all(other)) {
        for query in &queries {
            let expected = scores(engine, name, &**first, query);
            assert!(expected.len() > 10);
            assert_eq!(scores(other, name, &*second, query), expected, "{name}");
        }
    }
}

#[test]
fn an_unknown_reader_gets_a_page() {
    for (name, ranker) in &WORLD.rankers {
        let scores = scores(&WORLD.engine, name, &**ranker, &Query::new("nobody", WORLD.at));
        assert!(scores.values().any(|&score| score > DROPPED), "{name}");
    }
}

#[test]
fn no_candidates_give_no_scores() {
    let query = Query { scope: Some(Scope::Given(vec![])), ..Query::new("ana", WORLD.at) };
    for (name, ranker) in &WORLD.rankers {
        assert!(scores(&WORLD.engine, name, &**ranker, &query).is_empty(), "{name}");
    }
    let empty = Engine::default();
    for (name, ranker) in fit_all(&empty) {
        assert!(scores(&empty, &name, &*ranker, &Query::new("ana", WORLD.at)).is_empty(), "{name}");
    }
}

#[test]
fn posts_and_profiles_without_words_are_scored() {
    for (name, ranker) in &WORLD.rankers {
        for reader in ["ana", "lurker"] {
            let scores = scores(&WORLD.engine, name, &**ranker, &Query::new(reader, WORLD.at));
            assert!(scores["blank"].is_finite() && scores["symbols"].is_finite(), "{name} for {reader}");
        }
    }
}

#[test]
fn an_untrained_engine_is_enough() {
    let engine = Engine::new(WORLD.engine.history().clone(), Arc::default());
    for (name, ranker) in fit_all(&engine) {
        assert!(!scores(&engine, &name, &*ranker, &Query::new("ana", WORLD.at)).is_empty(), "{name}");
    }
}

#[test]
fn scores_depend_on_neither_the_order_of_events_nor_the_number_of_threads() {
    let reversed = Engine::new(WORLD.events.iter().rev().collect(), WORLD.engine.model().clone());
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| assert_ranks_alike(&reversed));
}

#[test]
fn scores_do_not_depend_on_the_future() {
    let past = WORLD.events.iter().filter(|event| event.known_at() < WORLD.at);
    assert_ranks_alike(&Engine::new(past.collect(), WORLD.engine.model().clone()));
}

#[test]
fn scores_survive_saving_and_reloading() {
    let mut saved = Vec::new();
    WORLD.engine.history().write_to(&mut saved).unwrap();
    let model = postcard::from_bytes(&postcard::to_stdvec(WORLD.engine.model()).unwrap()).unwrap();
    assert_ranks_alike(&Engine::new(History::read_from(saved.into()).unwrap(), model));
}

#[test]
fn names_have_one_spelling_and_bad_ones_say_what_is_possible() {
    assert_eq!(check_name("LDA topic-lifespan+curves").unwrap(), "lda+curves+topic-lifespan");
    for (name, hint) in
        [("ldb", "lda"), ("", "lda"), ("lda+x", "+curves"), ("lda+curves+curves", "once"), ("hot+curves", "bow")]
    {
        assert!(check_name(name).unwrap_err().to_string().contains(hint), "{name}");
    }
    assert!(ranker("lda", &WORLD.engine, &RankerSettings { area: 1.0, ..RankerSettings::default() }).is_err());
}
