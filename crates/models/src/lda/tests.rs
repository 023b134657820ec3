use proptest::prelude::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

const SUBJECTS: u32 = 12;
const TERMS_PER_SUBJECT: u32 = 40;
const VOCABULARY: usize = (SUBJECTS * TERMS_PER_SUBJECT) as usize;

fn post(subject: u32, rng: &mut StdRng) -> Vec<u32> {
    (0..8).map(|_| subject * TERMS_PER_SUBJECT + rng.random_range(0..TERMS_PER_SUBJECT)).collect()
}

/// 300 authors, who each write 60 posts on three subjects.
fn planted_corpus() -> Vec<Vec<u32>> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut author = || {
        let subjects: [u32; 3] = std::array::from_fn(|_| rng.random_range(0..SUBJECTS));
        (0..60).flat_map(|i| post(subjects[i % 3], &mut rng)).collect()
    };
    (0..300).map(|_| author()).collect()
}

#[test]
fn planted_subjects_are_recovered() {
    for seed in 0..5 {
        let model = TopicModel::fit(&planted_corpus(), VOCABULARY, &LdaSettings { seed, ..Default::default() });
        assert!((12..=20).contains(&model.topic_count()));
        let mut rng = StdRng::seed_from_u64(2);
        for subject in 0..SUBJECTS {
            // There are more topics than subjects, so a subject may have several, but none may mix two.
            let members = model.infer(&post(subject, &mut rng));
            assert!(members.iter().map(|&(_, share)| share).sum::<f32>() > 0.85);
            for (topic, _) in members {
                assert!(model.top_terms(topic, 10).iter().all(|(term, _)| term / TERMS_PER_SUBJECT == subject));
            }
        }
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let fit_on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| TopicModel::fit(&planted_corpus(), VOCABULARY, &LdaSettings::default()))
    };
    assert!(fit_on(1) == fit_on(3));
}

#[test]
fn an_empty_corpus_has_no_topics() {
    let model = TopicModel::fit(&[vec![]], 5, &LdaSettings { topics: Some(3), ..Default::default() });
    assert_eq!(model, TopicModel::default());
    assert_eq!(model.infer(&[1, 2]), []);
    assert_eq!(model.top_terms(0, 5), []);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_post_has_topics_exactly_when_a_term_is_known(
        documents in prop::collection::vec(prop::collection::vec(0..20u32, 0..12), 0..6),
        topics in prop::option::of(1..40usize),
        post in prop::collection::vec(0..30u32, 0..8),
    ) {
        let model = TopicModel::fit(&documents, 20, &LdaSettings { topics, ..Default::default() });
        let members = model.infer(&post);
        prop_assert_eq!(!members.is_empty(), documents.iter().flatten().any(|term| post.contains(term)));
        prop_assert!(members.iter().all(|&(topic, share)| (topic as usize) < model.topic_count() && share > 0.0));
        prop_assert!(members.iter().map(|member| member.1).sum::<f32>() < 1.0001);
    }
}
