//! An evaluation's figures, as JSON and as a table.

use std::collections::BTreeSet;
use std::fmt;

use ebbtide_events::Time;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use crate::evaluation::Evaluation;
use crate::protocol::{Metric, Protocol};

/// The counts and means of an [`Evaluation`].
#[derive(Serialize)]
pub struct Summary {
    protocol: &'static str,
    cut: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<Time>,
    seed: u64,
    cases: usize,
    engagements: usize,
    /// The share of engagements that are relevant posts of some case.
    case_share: f64,
    readers: usize,
    relevant: usize,
    candidates: usize,
    #[serde(serialize_with = "by_name")]
    rankers: Vec<(String, Figures)>,
}

struct Figures {
    metrics: &'static [Metric],
    means: Vec<f64>,
    /// In replay, the means with every engagement that is not a case counted as a miss.
    over_engagements: Option<Vec<f64>>,
    empty_lists: usize,
}

impl Summary {
    /// Sums up an evaluation that was run with these settings.
    pub fn new(evaluation: &Evaluation, cut: Time, until: Option<Time>, seed: u64) -> Self {
        let Evaluation { protocol, names, cases, engagers } = evaluation;
        let metrics = protocol.metrics();
        let figures = |contender: usize| {
            let each = |mean: fn(&Evaluation, usize, usize) -> f64| {
                (0..metrics.len()).map(|metric| mean(evaluation, contender, metric)).collect()
            };
            Figures {
                metrics,
                means: each(Evaluation::mean),
                over_engagements: (*protocol == Protocol::Replay).then(|| each(Evaluation::mean_over_engagements)),
                empty_lists: cases.iter().filter(|case| case.empty[contender]).count(),
            }
        };
        let relevant = cases.iter().map(|case| case.relevant).sum();
        Self {
            protocol: protocol.name(),
            cut,
            until,
            seed,
            cases: cases.len(),
            engagements: engagers.len(),
            case_share: relevant as f64 / engagers.len() as f64,
            readers: cases.iter().map(|case| case.reader).collect::<BTreeSet<_>>().len(),
            relevant,
            candidates: cases.iter().map(|case| case.candidates).sum(),
            rankers: names.iter().enumerate().map(|(contender, name)| (name.clone(), figures(contender))).collect(),
        }
    }
}

fn by_name<S: Serializer>(rankers: &[(String, Figures)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(rankers.iter().map(|(name, figures)| (name, figures)))
}

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (metric, mean) in self.metrics.iter().zip(&self.means) {
            map.serialize_entry(metric.key, mean)?;
        }
        for (metric, mean) in self.metrics.iter().zip(self.over_engagements.iter().flatten()) {
            map.serialize_entry(&format!("{}_all_engagements", metric.key), mean)?;
        }
        map.serialize_entry("empty_lists", &self.empty_lists)?;
        map.end()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { protocol, cut, cases, engagements, readers, relevant, candidates, .. } = self;
        let share = 100.0 * self.case_share;
        writeln!(
            out,
            "{protocol} from {cut}: {cases} cases of {readers} readers, with {candidates} candidates in all."
        )?;
        writeln!(out, "They cover {relevant} of {engagements} engagements ({share:.1}%).\n")?;
        let width = self.rankers.iter().map(|(name, _)| name.len()).fold("ranker".len(), usize::max);
        let Some((_, first)) = self.rankers.first() else { return Ok(()) };
        write!(out, "{:width$}", "ranker")?;
        first.metrics.iter().try_for_each(|metric| write!(out, "{:>11}", metric.title))?;
        let mut starred = first.metrics.iter().filter(|_| first.over_engagements.is_some());
        starred.try_for_each(|metric| write!(out, "{:>10}*", metric.title))?;
        writeln!(out, "  empty lists")?;
        for (name, figures) in &self.rankers {
            write!(out, "{name:width$}")?;
            figures
                .means
                .iter()
                .chain(figures.over_engagements.iter().flatten())
                .try_for_each(|mean| write!(out, "{mean:>11.4}"))?;
            writeln!(out, "{:>13}", figures.empty_lists)?;
        }
        if first.over_engagements.is_some() {
            writeln!(out, "\n* over all engagements, counting those that are not cases as misses")?;
        }
        Ok(())
    }
}
