//! A column that a file holds as integers. Ids and times are taken from it as they are, and any other use sees text.

use std::fmt::{self, Display, Write};
use std::sync::OnceLock;

use jiff::Timestamp;
use jiff::tz::Offset;

/// What a column's integers stand for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Whole,
    /// The last `scale` digits come after the point.
    Decimal {
        scale: usize,
    },
    /// Steps since 1970 began, in UTC or on a clock whose zone is not given.
    Time {
        step: Step,
        is_utc: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Day,
    Millisecond,
    Microsecond,
    Nanosecond,
}

#[derive(Clone)]
pub(crate) struct Numbers {
    meaning: Meaning,
    values: Vec<Option<i64>>,
    /// The cells end to end, and the edges between them.
    text: OnceLock<(String, Vec<usize>)>,
}

impl Numbers {
    pub(super) fn new(meaning: Meaning, values: Vec<Option<i64>>) -> Self {
        Self { meaning, values, text: OnceLock::new() }
    }

    #[inline]
    pub(super) fn whole(&self, row: usize) -> Option<i64> {
        self.values[row].filter(|_| matches!(self.meaning, Meaning::Whole))
    }

    /// The time as if in UTC, and whether it is.
    #[inline]
    pub(super) fn time(&self, row: usize) -> Option<(Timestamp, bool)> {
        let Meaning::Time { step, is_utc } = self.meaning else { return None };
        Some((step.times(self.values[row]?)?, is_utc))
    }

    pub(super) fn text(&self, row: usize) -> &str {
        let (text, edges) = self.text.get_or_init(|| {
            let (mut text, mut edges) = (String::new(), vec![0]);
            for value in &self.values {
                if let Some(value) = *value {
                    write!(text, "{}", self.meaning.show(value.into())).expect("a string has room");
                }
                edges.push(text.len());
            }
            (text, edges)
        });
        &text[edges[row]..edges[row + 1]]
    }
}

impl Meaning {
    /// As a CSV would hold it.
    pub fn show(self, value: i128) -> impl Display {
        fmt::from_fn(move |out| match self {
            Self::Whole => value.fmt(out),
            Self::Decimal { scale } => out.write_str(&decimal(value, scale)),
            Self::Time { step, is_utc } => match value.try_into().ok().and_then(|count| step.times(count)) {
                Some(time) if is_utc => time.fmt(out),
                Some(time) => Offset::UTC.to_datetime(time).fmt(out),
                None => out.write_str("out of range"),
            },
        })
    }
}

/// Exact, since warehouses keep ids as decimals, and a float would round them.
fn decimal(value: i128, scale: usize) -> String {
    let digits = format!("{:0width$}", value.unsigned_abs(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let (sign, fraction) = (if value < 0 { "-" } else { "" }, fraction.trim_end_matches('0'));
    format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." })
}

impl Step {
    #[inline]
    fn times(self, count: i64) -> Option<Timestamp> {
        let time = match self {
            Self::Day => Timestamp::from_second(count.checked_mul(24 * 60 * 60)?),
            Self::Millisecond => Timestamp::from_millisecond(count),
            Self::Microsecond => Timestamp::from_microsecond(count),
            Self::Nanosecond => Timestamp::from_microsecond(count / 1000),
        };
        time.ok()
    }
}
