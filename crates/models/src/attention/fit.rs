//! Fitting the levels from coarse to fine, and learning the groups.

use std::collections::BTreeMap;

use super::curve::{Curve, Observation, Offset};
use super::level::{Level, Row, Shrinkage};
use super::{Attention, Curves, Depth, Sample};

const EVERYONE: Shrinkage = Shrinkage { overall: 2.0, by_topic: 10.0 };
const GROUPS: Shrinkage = Shrinkage { overall: 20.0, by_topic: 50.0 };
const READERS: Shrinkage = Shrinkage { overall: 8.0, by_topic: 20.0 };

const MAX_GROUPS: usize = 6;
const READERS_PER_GROUP: usize = 10;
/// With fewer engagements, a reader's group would be chosen by chance.
const MIN_SAMPLES_TO_GROUP: usize = 5;
const REGROUPINGS: usize = 4;
const ROUNDS: usize = 6;

impl Attention {
    /// Fits curves down to `depth` by penalised maximum likelihood. Samples with a negative delay are left out.
    pub fn fit(samples: &[Sample], depth: Depth) -> Self {
        let mut samples: Vec<Sample> =
            samples.iter().filter(|sample| (0.0..f32::MAX).contains(&sample.delay)).copied().collect();
        samples.sort_by_key(|sample| sample.reader);
        let observed = samples.iter().map(|sample| Observation::new(sample.delay, sample.observable));
        let mut rows: Vec<Row> = observed.map(|seen| Row { seen, fitted: Offset::default() }).collect();

        let mut levels = vec![Level::new(&samples, EVERYONE, |_| Some(0))];
        for _ in 0..2 * ROUNDS {
            levels[0].improve_overall(&mut rows);
        }
        if depth >= Depth::Topic {
            improve(&mut levels, &mut rows, ROUNDS);
        }
        let mut group_of = BTreeMap::new();
        if depth >= Depth::Group {
            group_of = learn_groups(&samples, &rows);
            levels.push(Level::new(&samples, GROUPS, |reader| group_of.get(&reader).copied()));
            improve(&mut levels, &mut rows, ROUNDS);
        }
        if depth >= Depth::Reader {
            levels.push(Level::new(&samples, READERS, Some));
            improve(&mut levels, &mut rows, ROUNDS);
        }

        let effects = |level: usize| levels.get(level).map(Level::effects).unwrap_or_default();
        Self { everyone: effects(0).remove(&0).unwrap_or_default(), groups: effects(1), readers: effects(2), group_of }
    }
}

fn improve(levels: &mut [Level], rows: &mut [Row], rounds: usize) {
    for _ in 0..rounds {
        levels.iter_mut().for_each(|level| level.improve(rows));
    }
}

/// One reader's samples, and their rows as the topics alone fit them.
struct Member<'a> {
    samples: &'a [Sample<'a>],
    rows: &'a [Row],
}

impl Member<'_> {
    fn reader(&self) -> u64 {
        self.samples[0].reader
    }

    fn lateness(&self) -> f32 {
        let pulls = self.rows.iter().map(|row| Curve::new(row.fitted).pull(row.seen).location);
        pulls.sum::<f32>() / self.rows.len() as f32
    }

    fn log_likelihood(&self, group: &Curves) -> f32 {
        let of_one = |(sample, row): (&Sample, &Row)| {
            let mut offset = row.fitted;
            offset += group.offset(sample.topics);
            Curve::new(offset).log_likelihood(row.seen)
        };
        self.samples.iter().zip(self.rows).map(of_one).sum()
    }

    fn likeliest(&self, groups: &[(u64, Curves)]) -> Option<u64> {
        let scored = groups.iter().map(|(group, curves)| (*group, self.log_likelihood(curves)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(group, _)| group)
    }
}

/// Classification EM: starts from bands of quick and slow readers, then moves each to the group that explains them best.
fn learn_groups(samples: &[Sample], rows: &[Row]) -> BTreeMap<u64, u64> {
    let mut rest = rows;
    let mut members: Vec<(f32, Member)> = samples
        .chunk_by(|a, b| a.reader == b.reader)
        .filter_map(|samples| Some(Member { samples, rows: rest.split_off(..samples.len())? }))
        .filter(|member| member.samples.len() >= MIN_SAMPLES_TO_GROUP)
        .map(|member| (member.lateness(), member))
        .collect();
    let count = (members.len() / READERS_PER_GROUP).min(MAX_GROUPS);
    if count < 2 {
        return BTreeMap::new();
    }
    members.sort_by(|a, b| a.0.total_cmp(&b.0));
    let band = |place: usize| (place * count / members.len()) as u64;
    let mut group_of: BTreeMap<_, _> =
        members.iter().enumerate().map(|(place, (_, member))| (member.reader(), band(place))).collect();

    for _ in 0..REGROUPINGS {
        let mut level = [Level::new(samples, GROUPS, |reader| group_of.get(&reader).copied())];
        improve(&mut level, &mut rows.to_vec(), 3);
        let groups: Vec<_> =
            level[0].effects().iter().map(|(&group, effects)| (group, Curves::sum([effects]))).collect();
        group_of =
            members.iter().filter_map(|(_, member)| Some((member.reader(), member.likeliest(&groups)?))).collect();
    }
    group_of
}
