//! The protocol's guarantees: sound folds, and no way for a method to learn the answer.

use ebbtide_baselines::tags::{Encoded, Offer, Origin, Parameters};
use ebbtide_events::{Event, Span, Time};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

const USERS: usize = 12;
const POSTS_EACH: usize = 60;

/// A made-up word for each number.
fn word(number: usize) -> String {
    [number / 400, number / 20 % 20, number % 20]
        .map(|digit| format!("{}o", &"bcdfghjklmnpqrstvwxz"[digit..=digit]))
        .concat()
}

/// Each user's posts: a hashtag and three words of their own subject, and four that anyone uses.
fn texts() -> Vec<String> {
    let rng = &mut StdRng::seed_from_u64(7);
    let text = |post: usize| {
        let subject = 100 + 20 * (post / POSTS_EACH);
        let mut draw = |from: usize, count: usize| word(from + rng.random_range(0..count));
        let own = [0; 3].map(|_| draw(subject, 20)).join(" ");
        format!("#{} {own} {}", draw(subject, 3), [0; 4].map(|_| draw(0, 100)).join(" "))
    };
    (0..USERS * POSTS_EACH).map(text).collect()
}

fn corpus_of(texts: &[String]) -> (History, Corpus) {
    let post = |(post, text): (usize, &String)| {
        let time = Time::from_micros(0) + Span::HOUR * post as i64;
        Event::post(format!("p{post}"), format!("u{}", post / POSTS_EACH), text, time)
    };
    let history: History = texts.iter().enumerate().map(post).collect::<Vec<_>>().iter().collect();
    let corpus = corpus(&history).unwrap();
    (history, corpus)
}

/// The place in the corpus of the post with this number.
fn place(history: &History, corpus: &Corpus, post: usize) -> usize {
    let key = history.post(history.find_post(&format!("p{post}")).unwrap()).key;
    corpus.posts.iter().position(|post| post.key == key).unwrap()
}

/// Every user's scores for the `probes`, from a method fitted on the first fold.
fn scores(corpus: &Corpus, system: System, probes: &[String], origin: Option<Origin>) -> Vec<Vec<f32>> {
    let method = (system.fit)(&Folds::new(corpus, 1, 1).fold(0).training, &Parameters::default());
    let texts: Vec<Encoded> = probes.iter().map(|text| method.encode(&corpus.lexicon.read(text))).collect();
    let offers: Vec<Offer> = texts.iter().map(|text| Offer { text, origin }).collect();
    (0..USERS).map(|user| method.score(user, &offers)).collect()
}

#[test]
fn rewriting_the_test_posts_changes_no_profile() {
    let (texts, mut rewritten, mut probes) = (texts(), texts(), Vec::new());
    let (history, corpus) = corpus_of(&texts);
    let folds = Folds::new(&corpus, 1, 1);
    for (post, text) in rewritten.iter_mut().enumerate() {
        if folds.of_post[place(&history, &corpus, post)] == Some(0) {
            *text = format!("#{0} {0} {1} {2} {3} @u1", word(101), word(3), word(1000 + post), word(7000));
        } else if post % 20 == 0 {
            probes.push(text.clone());
        }
    }
    let other = corpus_of(&rewritten).1;
    assert_eq!(Folds::new(&other, 1, 1).of_post, folds.of_post);
    for system in systems() {
        let before = scores(&corpus, system, &probes, None);
        assert!(before.iter().flatten().any(|&score| score != 0.0), "{}", system.name);
        assert_eq!(scores(&other, system, &probes, None), before, "{}", system.name);
    }
}

#[test]
fn permuting_the_candidates_authors_changes_no_score() {
    let (texts, mut permuted) = (texts(), corpus_of(&texts()).1);
    let corpus = corpus_of(&texts).1;
    let (folds, probes) = (Folds::new(&corpus, 1, 1), &texts[..20]);
    let tests: Vec<usize> = (0..corpus.posts.len()).filter(|&post| folds.of_post[post] == Some(0)).collect();
    for (&post, &next) in tests.iter().zip(&tests[1..]) {
        permuted.posts[post].origin = Origin { responses: post as u64, ..corpus.posts[next].origin };
    }
    for system in systems() {
        let lists = |corpus| {
            Standings::run(&Folds::new(corpus, 1, 1), &[system], &Parameters::default(), &|| ()).0.remove(0).folds
        };
        assert_eq!(lists(&permuted), lists(&corpus), "{}", system.name);
        // Even a method that is told the author has learned nothing to do with it.
        let told = Some(Origin { author: corpus.members[0].key, responses: 99 });
        assert_eq!(scores(&corpus, system, probes, told), scores(&corpus, system, probes, None), "{}", system.name);
    }
}

#[test]
fn repeats_of_a_text_share_a_fold_and_a_tenth_of_each_pool_is_the_users_own() {
    let mut texts = texts();
    let repeated = texts[0].clone();
    texts[1..5].fill(repeated);
    let (history, corpus) = corpus_of(&texts);
    let folds = Folds::new(&corpus, 3, FOLDS);
    let fold_of = |post| folds.of_post[place(&history, &corpus, post)];
    assert!((1..5).all(|post| fold_of(post) == fold_of(0)));
    let test = (fold_of(0).unwrap() + 1) % FOLDS;
    for pool in folds.fold(test).pools {
        assert_eq!(pool.len(), 10 * pool.iter().filter(|&&(_, own)| own).count());
        assert!(pool.len() >= 50);
    }
}

#[test]
fn every_method_finds_planted_subjects() {
    let corpus = corpus_of(&texts()).1;
    let all: Vec<System> = systems().collect();
    let json = Standings::run(&Folds::new(&corpus, 1, 2), &all, &Parameters::default(), &|| ()).to_json();
    assert_eq!(json["cases"], 2 * USERS);
    for system in all {
        let precision = json["rankers"][system.name]["p5"].as_f64().unwrap();
        assert!(precision > 0.6, "{}: {precision}", system.name);
    }
}

#[test]
fn the_study_has_every_section_and_says_when_alpha_does_nothing() {
    let corpus = corpus_of(&texts()).1;
    let (folds, systems) =
        (&Folds::new(&corpus, 1, 1), &[system_named(" LeALpc").unwrap(), system_named("lc").unwrap()]);
    let study =
        crate::tag_study::TagStudy { folds, systems, parameters: Parameters::default(), tune: true, progress: &|_| () };
    let html = study.run().1.to_html();
    for part in [
        "AP@20 over the folds",
        "without tags",
        "alpha does nothing",
        "F1 by mu",
        "Precision by Q",
        "Added by the walk",
        "outer share",
    ] {
        assert!(html.contains(part), "{part}");
    }
}

#[test]
fn errors_name_the_remedy() {
    assert!(corpus(&History::default()).unwrap_err().to_string().contains("import more posts"));
    assert!(system_named("hot").unwrap_err().to_string().contains("lealpc"));
}
