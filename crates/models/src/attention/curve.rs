//! The log-logistic distribution of delays.

use std::f32::consts::PI;
use std::ops::{AddAssign, Mul};

use serde::{Deserialize, Serialize};

/// Clocks disagree by about this much, so shorter delays count as this one.
const SHORTEST_HOURS: f32 = 1.0 / 60.0;
/// The curve before any data: a half-life of two hours, with a wide spread.
const PRIOR: Offset = Offset { location: 0.7, log_spread: 0.2 };
/// Keeps a curve finite when all its delays are equal.
const LOG_SPREAD_LIMIT: f32 = 1.5;

/// A change to the log of a curve's half-life and to the log of its spread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Offset {
    pub(super) location: f32,
    pub(super) log_spread: f32,
}

impl AddAssign for Offset {
    fn add_assign(&mut self, other: Self) {
        self.location += other.location;
        self.log_spread += other.log_spread;
    }
}

impl Mul<f32> for Offset {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { location: self.location * factor, log_spread: self.log_spread * factor }
    }
}

/// A delay and the longest that could have been seen, as logs.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    delay: f32,
    limit: f32,
}

impl Observation {
    pub(super) fn new(delay: f32, observable: f32) -> Self {
        Self { delay: log_hours(delay), limit: log_hours(observable.clamp(delay, f32::MAX)) }
    }
}

/// When the engagements with one kind of post come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    location: f32,
    log_spread: f32,
    spread: f32,
}

impl Curve {
    #[inline]
    pub(super) fn new(mut offset: Offset) -> Self {
        offset += PRIOR;
        let log_spread = offset.log_spread.clamp(-LOG_SPREAD_LIMIT, LOG_SPREAD_LIMIT);
        Self { location: offset.location, log_spread, spread: log_spread.exp() }
    }

    /// The age by which half of all engagements have come.
    #[inline]
    pub fn half_life(self) -> f32 {
        self.location.exp()
    }

    /// The share of engagements still to come at `age`.
    #[inline]
    pub fn remaining(self, age: f32) -> f32 {
        logistic(-self.standardise(log_hours(age)))
    }

    /// The log of the share of engagements that come per hour at `age`.
    ///
    /// It never rises with age: a post that is younger than the peak is just as fresh, only not yet found.
    #[inline]
    pub fn log_rate(self, age: f32) -> f32 {
        let mut log_age = log_hours(age);
        if self.spread < 1.0 {
            log_age = log_age.max(self.location + self.spread * ((1.0 - self.spread) / (1.0 + self.spread)).ln());
        }
        self.log_density(log_age) - log_age
    }

    /// Delays past the limit could not have been seen, so the density is scaled up by the share that could.
    pub(super) fn log_likelihood(self, seen: Observation) -> f32 {
        self.log_density(seen.delay) - logistic(self.standardise(seen.limit)).ln()
    }

    /// The step of Fisher scoring that this observation alone asks for.
    pub(super) fn pull(self, seen: Observation) -> Offset {
        let (delay, limit) = (self.standardise(seen.delay), self.standardise(seen.limit));
        let (lateness, unseen) = (2.0 * logistic(delay) - 1.0, logistic(-limit));
        Offset {
            location: (lateness + unseen) * 3.0 * self.spread,
            // One absurd delay may widen a curve only so far.
            log_spread: (delay * lateness - 1.0 + limit * unseen).clamp(-4.0, 8.0) * 9.0 / (PI * PI + 3.0),
        }
    }

    #[inline]
    fn log_density(self, log_age: f32) -> f32 {
        let distance = self.standardise(log_age).abs();
        -distance - 2.0 * (1.0 + (-distance).exp()).ln() - self.log_spread
    }

    #[inline]
    fn standardise(self, log_age: f32) -> f32 {
        (log_age - self.location) / self.spread
    }
}

#[inline]
fn log_hours(hours: f32) -> f32 {
    hours.max(SHORTEST_HOURS).ln()
}

#[inline]
fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}
