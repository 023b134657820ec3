//! Topic lifespans and the drop rule of Casimiro (2015).
//!
//! Tables keep a summary of their samples rather than a lifespan, so one fit serves every [`Estimator`].
//! All durations are hours.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

/// The area that did best in the thesis.
pub const DEFAULT_AREA: f64 = 0.1;
/// The fewest samples that give an estimate.
const MIN_SAMPLES: u32 = 2;

/// A running summary of durations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Spread {
    count: u32,
    mean: f64,
    squared_deviations: f64,
    longest: f64,
}

impl Spread {
    /// Takes in one duration.
    fn add(&mut self, hours: f64) {
        self.count += 1;
        let step = hours - self.mean;
        self.mean += step / f64::from(self.count);
        self.squared_deviations += step * (hours - self.mean);
        self.longest = self.longest.max(hours);
    }

    fn deviation(&self) -> f64 {
        (self.squared_deviations / f64::from(self.count - 1)).sqrt()
    }
}

/// Turns samples into a lifespan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimator(Formula);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Formula {
    Deviations(f64),
    StandardErrors(f64),
    Maximum,
}

impl Estimator {
    /// The longest sample.
    pub const MAXIMUM: Self = Self(Formula::Maximum);

    /// The upper end of the central interval that holds `area` of a fitted normal distribution.
    ///
    /// # Panics
    /// If `area` is outside 0 to 1.
    pub fn normal(area: f64) -> Self {
        Self(Formula::Deviations(upper_quantile(area)))
    }

    /// Like [`Estimator::normal`] with the standard error of the mean, which fits the lifespans the thesis published.
    pub fn standard_error(area: f64) -> Self {
        Self(Formula::StandardErrors(upper_quantile(area)))
    }

    /// The lifespan, if there are enough samples.
    fn lifespan(self, spread: &Spread) -> Option<f64> {
        (spread.count >= MIN_SAMPLES).then(|| match self.0 {
            Formula::Deviations(z) => spread.mean + z * spread.deviation(),
            Formula::StandardErrors(z) => spread.mean + z * spread.deviation() / f64::from(spread.count).sqrt(),
            Formula::Maximum => spread.longest,
        })
    }
}

fn upper_quantile(area: f64) -> f64 {
    Normal::standard().inverse_cdf(0.5 + area / 2.0)
}

/// Whose lifespans the drop rule uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The topic's, for everyone (VUT in the thesis).
    Topic,
    /// The user's own (VUP), and the topic's where they have none.
    Personal,
    /// The user's own and otherwise no limit, as in the thesis's code. A user with none at all gets the topics'.
    PersonalOnly,
}

/// One repost of a training post.
#[derive(Clone, Copy, Debug)]
pub struct Delay {
    /// Who reposted.
    pub user: u64,
    /// How long after the post was written.
    pub hours: f64,
}

type Table = FxHashMap<u32, Spread>;

/// How long posts of each topic keep being reposted, overall and by each user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lifespans {
    by_topic: Table,
    by_user: FxHashMap<u64, Table>,
}

impl Lifespans {
    /// Learns from one post, given its distinct topics. Delays that are negative or past `cap_hours` are skipped.
    pub fn add_post(&mut self, topics: &[u32], delays: &[Delay], cap_hours: f64) {
        let counted = || delays.iter().filter(|delay| (0.0..=cap_hours).contains(&delay.hours));
        let Some(last) = counted().map(|delay| delay.hours).reduce(f64::max) else { return };
        for &topic in topics {
            self.by_topic.entry(topic).or_default().add(last);
            for delay in counted() {
                self.by_user.entry(delay.user).or_default().entry(topic).or_default().add(delay.hours);
            }
        }
    }

    /// A topic's lifespan for everyone.
    pub fn of_topic(&self, topic: u32, estimator: Estimator) -> Option<f64> {
        estimator.lifespan(self.by_topic.get(&topic)?)
    }

    /// The drop rule as it applies to one user.
    pub fn rule(&self, user: u64, level: Level, estimator: Estimator) -> DropRule<'_> {
        let has_estimates = |table: &&Table| table.values().any(|spread| spread.count >= MIN_SAMPLES);
        let personal = self.by_user.get(&user).filter(|table| level != Level::Topic && has_estimates(table));
        let shared = (level != Level::PersonalOnly || personal.is_none()).then_some(&self.by_topic);
        DropRule { personal, shared, estimator }
    }
}

/// Drops a post that has outlived any of its topics.
#[derive(Clone, Copy, Debug)]
pub struct DropRule<'a> {
    personal: Option<&'a Table>,
    shared: Option<&'a Table>,
    estimator: Estimator,
}

impl DropRule<'_> {
    /// The lifespan of `topic`, or `None` for no limit.
    pub fn lifespan(&self, topic: u32) -> Option<f64> {
        let estimate = |table: Option<&Table>| self.estimator.lifespan(table?.get(&topic)?);
        estimate(self.personal).or_else(|| estimate(self.shared))
    }

    /// Whether a post of these topics is too old.
    pub fn drops(&self, topics: impl IntoIterator<Item = u32>, age_hours: f64) -> bool {
        topics.into_iter().filter_map(|topic| self.lifespan(topic)).any(|lifespan| age_hours > lifespan)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: u32 = 0;
    const B: u32 = 1;
    const C: u32 = 2;

    fn learn(lifespans: &mut Lifespans, topic: u32, user: u64, delays: &[f64]) {
        for &hours in delays {
            lifespans.add_post(&[topic], &[Delay { user, hours }], 48.0);
        }
    }

    #[test]
    fn estimators_match_a_worked_example() {
        let mut lifespans = Lifespans::default();
        learn(&mut lifespans, A, 1, &[2.0, 4.0, 4.0, 6.0, 14.0]);
        for (estimator, hours) in [
            (Estimator::normal(0.1), 6.589404),
            (Estimator::normal(0.5), 9.163637),
            (Estimator::normal(0.9), 13.715047),
            (Estimator::standard_error(0.5), 7.414822),
            (Estimator::MAXIMUM, 14.0),
        ] {
            assert!((lifespans.of_topic(A, estimator).unwrap() - hours).abs() < 1e-6, "{estimator:?}");
        }
    }

    #[test]
    fn a_post_lives_until_its_last_repost_within_the_cap() {
        let mut lifespans = Lifespans::default();
        let delays = [1.0, 5.0, 900.0, -3.0].map(|hours| Delay { user: 1, hours });
        lifespans.add_post(&[A], &delays, 48.0);
        assert_eq!(lifespans.of_topic(A, Estimator::MAXIMUM), None, "one post is one sample");
        lifespans.add_post(&[A], &delays, 48.0);
        assert_eq!(lifespans.of_topic(A, Estimator::normal(0.9)), Some(5.0));
    }

    #[test]
    fn the_shortest_lifespan_decides() {
        let mut lifespans = Lifespans::default();
        learn(&mut lifespans, A, 1, &[30.0, 30.0]);
        learn(&mut lifespans, B, 1, &[15.0, 15.0]);
        learn(&mut lifespans, A, 2, &[10.0, 10.0]);
        let rule = |user, level| lifespans.rule(user, level, Estimator::MAXIMUM);

        let stranger = rule(3, Level::Personal);
        assert!(stranger.drops([A, B], 20.0));
        assert!(!stranger.drops([A, B], 15.0));
        assert!(!stranger.drops([C], 40.0));
        assert!(rule(2, Level::Personal).drops([A], 12.0));
        assert!(!rule(2, Level::Topic).drops([A], 12.0));
        assert!(rule(2, Level::Personal).drops([B], 20.0));
        assert!(!rule(2, Level::PersonalOnly).drops([B], 20.0));
        assert!(rule(3, Level::PersonalOnly).drops([B], 20.0));
    }
}
