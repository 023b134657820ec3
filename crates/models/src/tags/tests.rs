use proptest::prelude::*;

use super::walk::post_weights;
use super::*;
use crate::sparse::{self, Vector};

const A: u32 = 0;
const B: u32 = 1;
const C: u32 = 2;
const D: u32 = 3;

const POSTS: [TaggedPost; 3] = [
    TaggedPost { words: &[A, B], day: 60.0, responses: 0 },
    TaggedPost { words: &[B, C], day: 30.0, responses: 3 },
    TaggedPost { words: &[A, B, B, D], day: 0.0, responses: 15 },
];

#[track_caller]
fn assert_close(actual: impl IntoIterator<Item = f32>, expected: &[f32]) {
    let actual: Vec<f32> = actual.into_iter().collect();
    let close = actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
    assert!(close, "{actual:?} is not {expected:?}");
}

fn values(vector: &[(u32, f32)]) -> impl Iterator<Item = f32> {
    vector.iter().map(|entry| entry.1)
}

fn holding(tags: &[u32]) -> Vector {
    expand(tags, &[], 0)
}

#[test]
fn the_walk_matches_the_worked_example() {
    let idf = inverse_frequencies(POSTS.map(|post| post.words), 4);
    assert_close(idf.iter().copied(), &[0.916291, std::f32::consts::LN_2, 1.386294, 1.386294]);
    assert_close(post_weights(&POSTS, 0.7).map(|weight| weight as f32), &[0.7, 0.5, 0.475]);
    let shares = walk(&POSTS, &idf, 0.7);
    assert_close(values(&shares), &[0.261582, 0.359147, 0.226734, 0.152538]);
    let tags = expand(&[B], &shares, 2);
    assert_eq!(sparse::indices(&tags).collect::<Vec<_>>(), [A, B, C]);
    assert_close(values(&tags), &[shares[0].1 / shares[1].1, 1.0, shares[2].1 / shares[1].1]);
}

#[test]
fn correlations_match_the_worked_example() {
    let users = [holding(&[A, B]), holding(&[A, B]), holding(&[A, C]), holding(&[C])];
    let correlations = Correlations::probability(&users);
    assert_close(values(correlations.related(A)), &[2.0 / 3.0, 1.0 / 6.0]);
    assert_eq!(sparse::get(correlations.related(B), C), 0.0);
    let weights = correlations.weigh(&users[0]);
    assert_close(values(&weights), &[1.12973, 1.464816]);
    let profile = correlations.spread(&weights);
    assert_close(values(&profile), &[2.106275, 2.21797, 0.188288]);
    let profile = sparse::unit(profile);
    let scores = [&[A, B][..], &[A, D, A], &[C]].map(|words| sparse::dot(&profile, &correlations.post_vector(words)));
    assert_close(scores, &[0.997778, 0.687312, 0.061442]);
    assert_eq!(scores.map(|score| score >= THRESHOLD), [true, true, false]);
}

#[test]
fn initial_tags_are_telling_bio_words_then_repeated_hashtags() {
    let mut idf: Vec<f32> = (0..20).map(|term| term as f32).collect();
    idf[19] = 0.0;
    let hashtags = [&[7, 8, 9, 9][..], &[7, 8, 6], &[8, 6]];
    assert_eq!(initial_tags(&[1, 2, 3, 3, 3, 4, 5, 6, 19], hashtags, &idf), [3, 6, 5, 4, 2, 8, 7]);
    assert_eq!(initial_tags(&[19], [&[7][..]], &idf), []);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_walk_is_a_distribution_over_the_words(
        posts in prop::collection::vec((prop::collection::vec(0..12u32, 0..6), 0.0..9000.0, 0..5u64), 0..8),
        alpha in 0.0..=1.0,
    ) {
        let posts: Vec<_> = posts.iter().map(|&(ref words, day, responses)| TaggedPost { words, day, responses }).collect();
        let shares = walk(&posts, &inverse_frequencies(posts.iter().map(|post| post.words), 12), alpha);
        prop_assert_eq!(shares.len(), sparse::counts(posts.iter().flat_map(|post| post.words).copied()).len());
        prop_assert!(shares.is_empty() || (values(&shares).sum::<f32>() - 1.0).abs() < 1e-4);
    }
}
