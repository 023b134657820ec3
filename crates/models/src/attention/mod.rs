//! Attention curves: how a reader's chance of engaging with a post falls with its age.
//!
//! The delay from post to engagement is log-logistic, so its tail is heavy. The two parameters of a [`Curve`] are sums
//! of offsets for everyone, the reader's group and the reader, each overall and by topic. Offsets are shrunk towards
//! zero, so a reader with few engagements in a topic follows their group, and a small group follows the topic.
//! All durations are hours.

mod curve;
mod fit;
mod level;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use curve::Curve;
use curve::{Observation, Offset};

use crate::sparse::{Packed, unpack};

/// One engagement.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// Who engaged.
    pub reader: u64,
    /// The post's topics and their shares, at any scale. May be empty.
    pub topics: &'a [Packed],
    /// The post's age at the engagement.
    pub delay: f32,
    /// The longest delay that would have been recorded: the post's age when the data ends, or a cap if that is less.
    pub observable: f32,
}

/// The finest level that a fit tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// One curve for all.
    Global,
    /// A curve for each topic.
    Topic,
    /// For each topic and learned group of readers.
    Group,
    /// For each topic and reader.
    Reader,
}

/// What everyone, one group or one reader adds to a curve.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Effects {
    overall: Offset,
    by_topic: Vec<(u32, Offset)>,
}

/// Fitted curves for every reader and topic. The default is one broad curve for all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attention {
    everyone: Effects,
    groups: BTreeMap<u64, Effects>,
    readers: BTreeMap<u64, Effects>,
    group_of: BTreeMap<u64, u64>,
}

impl Attention {
    /// The curves of a typical reader.
    pub fn everyone(&self) -> Curves {
        Curves::sum([&self.everyone])
    }

    /// The curves of one reader, who need not be known.
    pub fn reader(&self, reader: u64) -> Curves {
        let group = self.group(reader).and_then(|group| self.groups.get(&group));
        Curves::sum([Some(&self.everyone), group, self.readers.get(&reader)].into_iter().flatten())
    }

    /// The curve that applies to each sample.
    pub fn curves_of(&self, samples: &[Sample]) -> Vec<Curve> {
        let mut readers = BTreeMap::new();
        let of_one = |sample: &Sample| {
            readers.entry(sample.reader).or_insert_with(|| self.reader(sample.reader)).curve(sample.topics)
        };
        samples.iter().map(of_one).collect()
    }

    /// The mean log-likelihood of the samples' log delays, in nats. Higher is better.
    pub fn log_likelihood(&self, samples: &[Sample]) -> f64 {
        let seen = samples.iter().map(|sample| Observation::new(sample.delay, sample.observable));
        let each = self.curves_of(samples).into_iter().zip(seen).map(|(curve, seen)| curve.log_likelihood(seen));
        each.map(f64::from).sum::<f64>() / samples.len() as f64
    }

    /// The reader's group, if they engaged often enough to be placed in one.
    pub fn group(&self, reader: u64) -> Option<u64> {
        self.group_of.get(&reader).copied()
    }
}

/// One reader's curves, laid out to be read once for each candidate.
#[derive(Clone, Debug, Default)]
pub struct Curves {
    overall: Offset,
    by_topic: Vec<Offset>,
}

impl Curves {
    fn sum<'a>(levels: impl IntoIterator<Item = &'a Effects>) -> Self {
        let mut curves = Self::default();
        for effects in levels {
            curves.overall += effects.overall;
            for &(topic, offset) in &effects.by_topic {
                curves.by_topic.resize(curves.by_topic.len().max(topic as usize + 1), Offset::default());
                curves.by_topic[topic as usize] += offset;
            }
        }
        curves
    }

    /// The curve for a post with these topic shares, at any scale. With none, it is the curve of a typical post.
    #[inline]
    pub fn curve(&self, topics: &[Packed]) -> Curve {
        Curve::new(self.offset(topics))
    }

    /// The half-life of posts wholly about `topic`.
    pub fn half_life(&self, topic: u32) -> f32 {
        self.curve(&[Packed::new(topic, 1.0)]).half_life()
    }

    #[inline]
    fn offset(&self, topics: &[Packed]) -> Offset {
        let mut sum = self.overall;
        for (topic, share) in shares(topics) {
            sum += self.by_topic.get(topic as usize).copied().unwrap_or_default() * share;
        }
        sum
    }
}

#[inline]
fn shares(topics: &[Packed]) -> impl Iterator<Item = (u32, f32)> {
    let scale = topics.iter().map(|topic| topic.weight()).sum::<f32>().max(f32::MIN_POSITIVE).recip();
    unpack(topics).map(move |(topic, share)| (topic, share * scale))
}

#[cfg(test)]
mod tests;
