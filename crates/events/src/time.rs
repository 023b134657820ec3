//! Instants and spans, in whole microseconds.

use std::fmt;
use std::ops::{Add, Mul, Sub};
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An instant between the years 0 and 9999. Text formats hold it as RFC 3339, binary ones as a number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// A signed length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span(i64);

/// Text that names no single instant.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("{text:?} {problem}; write it like 2026-03-01T09:00:00Z")]
pub struct InvalidTime {
    text: String,
    problem: &'static str,
}

impl Time {
    /// The start of year 0.
    pub const MIN: Self = Self(-62_167_219_200_000_000);
    /// The time of what a source does not date: the start of 1970, so that a follow holds from before the first post.
    pub const UNDATED: Self = Self(0);
    /// Late in the year 9999.
    pub const MAX: Self = Self(253_402_207_200_000_000);

    /// The instant this long after 1970 began, clamped to the supported years.
    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(Self::MIN.0, Self::MAX.0))
    }

    /// Microseconds since 1970 began.
    pub const fn micros(self) -> i64 {
        self.0
    }

    /// The system clock. Only the outer crates call this; the engine takes time as an argument.
    pub fn now() -> Self {
        Timestamp::now().into()
    }

    /// Reads what a person types: RFC 3339, or a date, which means midnight UTC.
    pub fn from_time_or_date(text: &str) -> Result<Self, InvalidTime> {
        let text = text.trim();
        match text.parse::<Date>() {
            Ok(date) if !text.contains([':', 'T', 't', ' ']) => format!("{date}T00:00:00Z").parse(),
            _ => text.parse(),
        }
    }

    /// The latest multiple of `step` at or before this instant: with [`Span::DAY`], midnight UTC.
    pub fn floor(self, step: Span) -> Self {
        Self::from_micros(self.0 - self.0.rem_euclid(step.0))
    }

    /// The next instant. "Before `t.next()`" includes `t`.
    pub fn next(self) -> Self {
        self + Span(1)
    }
}

impl Span {
    /// No time at all.
    pub const ZERO: Self = Self(0);
    /// One second.
    pub const SECOND: Self = Self(1_000_000);
    /// One minute.
    pub const MINUTE: Self = Self::SECOND.times(60);
    /// One hour.
    pub const HOUR: Self = Self::MINUTE.times(60);
    /// Twenty-four hours.
    pub const DAY: Self = Self::HOUR.times(24);

    /// This span, `count` times over.
    pub const fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count))
    }

    /// A span of possibly fractional hours.
    pub fn from_hours(hours: f64) -> Self {
        Self((hours * Self::HOUR.0 as f64) as i64)
    }

    /// The length in microseconds.
    pub const fn micros(self) -> i64 {
        self.0
    }

    /// The length in seconds.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / Self::SECOND.0 as f64
    }

    /// The length in hours.
    pub fn hours(self) -> f64 {
        self.0 as f64 / Self::HOUR.0 as f64
    }

    /// The length in days.
    pub fn days(self) -> f64 {
        self.0 as f64 / Self::DAY.0 as f64
    }
}

impl Add<Span> for Time {
    type Output = Self;
    #[inline]
    fn add(self, span: Span) -> Self {
        Self::from_micros(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Time {
    type Output = Self;
    #[inline]
    fn sub(self, span: Span) -> Self {
        Self::from_micros(self.0.saturating_sub(span.0))
    }
}

impl Sub for Time {
    type Output = Span;
    #[inline]
    fn sub(self, earlier: Self) -> Span {
        Span(self.0 - earlier.0)
    }
}

impl Mul<i64> for Span {
    type Output = Self;
    fn mul(self, count: i64) -> Self {
        self.times(count)
    }
}

impl From<Timestamp> for Time {
    fn from(stamp: Timestamp) -> Self {
        Self::from_micros(stamp.as_microsecond())
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        Self::from_microsecond(time.0).expect("every Time is within jiff's range")
    }
}

impl FromStr for Time {
    type Err = InvalidTime;

    fn from_str(text: &str) -> Result<Self, InvalidTime> {
        text.trim().parse::<Timestamp>().map(Self::from).map_err(|_| {
            let local = text.trim().parse::<DateTime>().is_ok();
            let problem = if local { "has no time zone" } else { "is not an RFC 3339 time" };
            InvalidTime { text: text.chars().take(40).collect(), problem }
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Timestamp::from(*self).fmt(formatter)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_i64(self.0) }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Self::from_micros)
        }
    }
}
