use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

const TOPICS: [&[Packed]; 2] = [&[Packed::new(0, 1.0)], &[Packed::new(1, 1.0)]];

/// Draws `count` log-logistic delays and keeps those that came while the post could be observed.
fn planted(reader: u64, topic: usize, half_life: f32, count: usize, horizon: f32) -> Vec<Sample<'static>> {
    let mut rng = StdRng::seed_from_u64(reader * 2 + topic as u64);
    let draw = |_| {
        let share: f32 = rng.random();
        let (delay, observable) = (half_life * share / (1.0 - share), horizon * rng.random::<f32>());
        (delay <= observable).then_some(Sample { reader, topics: TOPICS[topic], delay, observable })
    };
    (0..count).filter_map(draw).collect()
}

#[track_caller]
fn assert_near(found: f32, planted: f32, factor: f32) {
    assert!((planted / factor..planted * factor).contains(&found), "found {found}, planted {planted}");
}

#[test]
fn topics_get_their_own_half_lives() {
    let samples = [planted(1, 0, 1.0, 2000, 1e6), planted(1, 1, 20.0, 2000, 1e6)].concat();
    let curves = Attention::fit(&samples, Depth::Topic).everyone();
    assert_near(curves.half_life(0), 1.0, 1.15);
    assert_near(curves.half_life(1), 20.0, 1.15);
    let global = Attention::fit(&samples, Depth::Global).everyone();
    assert_eq!(global.half_life(0), global.half_life(1));
}

#[test]
fn young_posts_do_not_shorten_the_half_life() {
    let samples = planted(1, 0, 10.0, 8000, 48.0);
    assert_near(Attention::fit(&samples, Depth::Topic).everyone().half_life(0), 10.0, 1.2);
    let unaware: Vec<_> = samples.iter().map(|&sample| Sample { observable: f32::INFINITY, ..sample }).collect();
    assert!(Attention::fit(&unaware, Depth::Topic).everyone().half_life(0) < 5.0);
}

#[test]
fn a_reader_follows_their_group_in_a_topic_they_never_engaged_with() {
    let mut samples = planted(99, 0, 8.0, 60, 1e6);
    for reader in 0..24 {
        let (first, second) = if reader % 2 == 0 { (0.5, 12.0) } else { (8.0, 1.0) };
        samples.extend([planted(reader, 0, first, 60, 1e6), planted(reader, 1, second, 60, 1e6)].concat());
    }
    let attention = Attention::fit(&samples, Depth::Reader);
    assert_ne!(attention.group(0), attention.group(1));
    assert_eq!(attention.group(99), attention.group(1));
    assert_near(attention.reader(99).half_life(1), 1.0, 1.6);
}

#[test]
fn a_reader_departs_from_the_rest_only_on_evidence() {
    let crowd = (0..8).flat_map(|reader| planted(reader, 0, 1.0, 200, 1e6));
    let once = Sample { reader: 20, topics: TOPICS[0], delay: 30.0, observable: 1e6 };
    let samples: Vec<_> = crowd.chain(planted(10, 0, 30.0, 300, 1e6)).chain([once]).collect();
    let attention = Attention::fit(&samples, Depth::Reader);
    assert_near(attention.reader(10).half_life(0), 30.0, 1.4);
    assert_near(attention.reader(20).half_life(0), attention.everyone().half_life(0), 1.8);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_delays_give_a_finite_falling_curve(
        delays in prop::collection::vec(prop_oneof![Just(0.0), Just(5.0), Just(1e7), -1.0f32..100.0], 0..60),
        age in 0.0f32..400.0,
    ) {
        let sample = |&delay| Sample { reader: 1, topics: TOPICS[0], delay, observable: 48.0 };
        let samples: Vec<_> = delays.iter().map(sample).collect();
        let curve = Attention::fit(&samples, Depth::Reader).reader(1).curve(TOPICS[0]);
        prop_assert!(curve.half_life().is_finite() && curve.log_rate(age).is_finite());
        prop_assert!(curve.log_rate(age + 1.0) <= curve.log_rate(age) + 1e-4);
        prop_assert!(curve.remaining(age + 1.0) <= curve.remaining(age));
    }
}
