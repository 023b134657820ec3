//! An evaluation's figures, as JSON, tables and plots.

use ebbtide_engine::History;
use ebbtide_report::{Cell, Plot, Report, Table};
use rayon::prelude::*;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use crate::comparison::Comparison;
use crate::evaluation::{Evaluation, Outcome};
use crate::protocol::{Metric, Protocol};
use crate::readers::{ReaderTotals, by_reader};
use crate::significance::bootstrap;

pub(crate) const DECIMALS: usize = 4;
pub(crate) const STARS: &str = "* counts the engagements that are not cases as misses.";

/// The counts, means and intervals of an [`Evaluation`].
#[derive(Serialize)]
pub struct Summary {
    protocol: &'static str,
    cases: usize,
    engagements: usize,
    /// The share of engagements that are relevant posts of some case.
    case_share: f64,
    readers: usize,
    relevant: usize,
    candidates: usize,
    #[serde(serialize_with = "by_name")]
    pub(crate) rankers: Vec<Figures>,
    #[serde(skip)]
    pub(crate) by_reader: Vec<ReaderTotals>,
    #[serde(skip)]
    pub(crate) seed: u64,
    #[serde(skip)]
    kind: Protocol,
}

/// One ranker's figures.
pub(crate) struct Figures {
    pub name: String,
    pub estimates: Vec<Estimate>,
    /// The share of candidates that it left out.
    pub dropped: f64,
    /// The share of engagements that were in none of its lists.
    pub missed: f64,
    empty_lists: usize,
}

/// One ranker on one metric.
pub(crate) struct Estimate {
    metric: Metric,
    pub mean: f64,
    pub interval: [f64; 2],
    pub with_misses: Option<WithMisses>,
}

/// In replay, the means of Casimiro (2015), where an engagement that is not a case is a miss.
#[derive(Clone, Copy)]
pub(crate) struct WithMisses {
    pub over_engagements: f64,
    pub over_readers: f64,
}

impl Summary {
    /// Sums up an evaluation on this history. The seed decides the resampling behind intervals.
    pub fn new(evaluation: &Evaluation, history: &History, seed: u64) -> Self {
        let Evaluation { protocol, names, cases, engagers } = evaluation;
        let readers = by_reader(evaluation, history);
        let figures = |contender| Figures::new(evaluation, &readers, contender, seed);
        let relevant = cases.iter().map(|case| case.relevant).sum();
        Self {
            protocol: protocol.name(),
            cases: cases.len(),
            engagements: engagers.len(),
            case_share: relevant as f64 / engagers.len() as f64,
            readers: readers.iter().filter(|reader| reader.cases > 0).count(),
            relevant,
            candidates: cases.iter().map(|case| case.candidates).sum(),
            rankers: (0..names.len()).into_par_iter().map(figures).collect(),
            by_reader: readers,
            seed,
            kind: *protocol,
        }
    }

    /// Adds the counts, a table of every ranker, how the others do against the first, and a plot of each metric.
    pub fn report(&self, comparisons: &[Comparison], report: &mut Report) {
        report.paragraph(self.counts()).table(self.table());
        if self.kind == Protocol::Replay {
            report.paragraph(STARS);
        }
        if let Some(first) = comparisons.first() {
            let title = format!("{} against {}", self.kind.metrics()[0].title, first.against);
            let mut table = Table::new([&*title].into_iter().chain(Comparison::COLUMNS).chain(["Outcome"]));
            for other in comparisons {
                table.row(other.row(&other.ranker));
            }
            report.table(table);
        }
        for metric in 0..self.kind.metrics().len() {
            report.plot(self.plot(metric));
        }
    }

    /// Each reader's mean over their cases, a row for each ranker. Readers without a case have blanks.
    pub fn readers_table(&self) -> Table {
        let keys = self.kind.metrics().iter().map(|metric| metric.key);
        let mut table = Table::new(["reader", "ranker", "engagements", "cases"].into_iter().chain(keys));
        self.add_readers("", &mut table);
        table
    }

    /// Adds the same rows to such a table, with `suffix` after each ranker's name.
    pub(crate) fn add_readers(&self, suffix: &str, table: &mut Table) {
        for ReaderTotals { id, engagements, cases, sums } in &self.by_reader {
            for (ranker, sums) in self.rankers.iter().zip(sums) {
                let who =
                    [id.as_str().into(), (ranker.name.clone() + suffix).into(), (*engagements).into(), (*cases).into()];
                table.row(who.into_iter().chain(sums.iter().map(|sum| Cell::Number(sum / *cases as f64, DECIMALS))));
            }
        }
    }

    pub(crate) fn counts(&self) -> String {
        let Self { cases, engagements, readers, relevant, candidates, .. } = self;
        format!(
            "{cases} cases of {readers} readers, with {candidates} candidates in all. \
             They cover {relevant} of {engagements} engagements ({:.1}%).",
            100.0 * self.case_share
        )
    }

    /// The place of a ranker that is known to have taken part.
    pub(crate) fn place(&self, name: &str) -> usize {
        self.rankers.iter().position(|ranker| ranker.name == name).expect("the ranker took part")
    }

    pub(crate) fn listed_per_case(&self, ranker: &Figures) -> f64 {
        (1.0 - ranker.dropped) * self.candidates as f64 / self.cases as f64
    }

    /// The titles of [`Figures::cells`].
    pub(crate) fn header(&self) -> Vec<String> {
        let titles = || self.kind.metrics().iter().map(|metric| metric.title);
        let mut header: Vec<String> = ["Ranker"].into_iter().chain(titles()).map(str::to_owned).collect();
        header[1] += " [95%]";
        header.extend(titles().filter(|_| self.kind == Protocol::Replay).map(|title| format!("{title}*")));
        header
    }

    pub(crate) fn table(&self) -> Table {
        let mut table = Table::new(self.header().iter().map(String::as_str).chain(["Dropped", "Empty lists"]));
        for ranker in &self.rankers {
            table.row(ranker.cells().chain([Cell::Share(ranker.dropped), ranker.empty_lists.into()]));
        }
        table
    }

    pub(crate) fn plot(&self, metric: usize) -> Plot {
        let title = self.kind.metrics()[metric].title;
        let mark =
            |ranker: &Figures| (ranker.name.clone(), ranker.estimates[metric].mean, ranker.estimates[metric].interval);
        Plot::intervals(format!("{title}, with 95% intervals"), title, self.rankers.iter().map(mark))
    }
}

impl Figures {
    /// Its name and means.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let Estimate { mean, interval, .. } = self.estimates[0];
        let starred = self.estimates.iter().filter_map(|estimate| Some(estimate.with_misses?.over_engagements));
        let means = self.estimates[1..].iter().map(|estimate| estimate.mean).chain(starred);
        let headline = [self.name.as_str().into(), Cell::Interval(mean, interval, DECIMALS)];
        headline.into_iter().chain(means.map(|mean| Cell::Number(mean, DECIMALS)))
    }

    fn new(evaluation: &Evaluation, readers: &[ReaderTotals], contender: usize, seed: u64) -> Self {
        let engagements = evaluation.engagers.len() as f64;
        let estimate = |(place, &metric): (usize, &Metric)| {
            let sum = |reader: &ReaderTotals| reader.sums[contender][place];
            let tested = readers.iter().filter(|reader| reader.cases > 0);
            let tested: Vec<_> = tested.map(|reader| (sum(reader), reader.cases as f64)).collect();
            let total: f64 = readers.iter().map(sum).sum();
            let own_means: f64 = readers.iter().map(|reader| sum(reader) / reader.engagements as f64).sum();
            Estimate {
                metric,
                mean: total / evaluation.cases.len() as f64,
                interval: bootstrap(&tested, seed),
                with_misses: (evaluation.protocol == Protocol::Replay).then(|| WithMisses {
                    over_engagements: total / engagements,
                    over_readers: own_means / readers.len() as f64,
                }),
            }
        };
        let count = |of: fn(&Outcome) -> usize| -> usize {
            evaluation.cases.iter().map(|case| of(&case.outcomes[contender])).sum()
        };
        Self {
            name: evaluation.names[contender].clone(),
            estimates: evaluation.protocol.metrics().iter().enumerate().map(estimate).collect(),
            dropped: count(|case| case.scored - case.listed) as f64 / count(|case| case.scored).max(1) as f64,
            missed: 1.0 - count(|case| case.found) as f64 / engagements,
            empty_lists: count(|case| usize::from(case.listed == 0)),
        }
    }
}

fn by_name<S: Serializer>(rankers: &[Figures], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(rankers.iter().map(|figures| (&figures.name, figures)))
}

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for Estimate { metric: Metric { key, .. }, mean, interval, with_misses } in &self.estimates {
            map.serialize_entry(key, mean)?;
            map.serialize_entry(&format!("{key}_interval"), interval)?;
            if let Some(means) = with_misses {
                map.serialize_entry(&format!("{key}_all_engagements"), &means.over_engagements)?;
                map.serialize_entry(&format!("{key}_by_reader"), &means.over_readers)?;
            }
        }
        map.serialize_entry("dropped", &self.dropped)?;
        map.serialize_entry("missed", &self.missed)?;
        map.serialize_entry("empty_lists", &self.empty_lists)?;
        map.end()
    }
}
