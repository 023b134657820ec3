//! What attention curves do for the `lda` scorer, and what each of their levels adds.

use std::collections::BTreeMap;
use std::sync::Arc;

use ebbtide_baselines::thesis::{Clock, Fading, Naive, Space};
use ebbtide_engine::{Delays, Engine, Ranker, Rule};
use ebbtide_events::Time;
use ebbtide_models::attention::{Attention, Depth};
use ebbtide_report::{Cell, Report, Table};
use serde::Serialize;

use crate::attention::held_out;
use crate::summary::DECIMALS;
use crate::{Averaging, Comparison, Contender, NoCases, Summary, Trial};

/// Each row changes one thing in the row above.
const ROWS: [(&str, Depth, Clock); 7] = [
    ("lda+curves@global-written", Depth::Global, Clock::Written),
    ("lda+curves@global-latest", Depth::Global, Clock::LatestDelivery),
    ("lda+curves@global", Depth::Global, Clock::EveryDelivery),
    ("lda+curves@topic", Depth::Topic, Clock::EveryDelivery),
    ("lda+curves@group", Depth::Group, Clock::EveryDelivery),
    ("lda+curves@reader", Depth::Reader, Clock::EveryDelivery),
    ("lda+curves@reader-latest", Depth::Reader, Clock::LatestDelivery),
];

#[derive(Serialize)]
pub(super) struct Curves {
    #[serde(flatten)]
    pub summary: Summary,
    /// Each row against the one before it, and the first against time order.
    comparisons: Vec<Comparison>,
    /// How well each row's curves foresee the delays after the cut, in nats for each engagement.
    log_likelihood: BTreeMap<&'static str, f64>,
}

impl Curves {
    pub fn run(engine: &Engine, trial: &Trial, seed: u64, case_done: &(dyn Fn() + Sync)) -> Result<Self, NoCases> {
        let cut = trial.period.start;
        let (training, later) =
            (Delays::during(engine.view(), Time::MIN..cut).samples(), held_out(engine, &trial.period));
        let lda: Arc<dyn Ranker> = Arc::new(Naive::new(Space::Topics, cut));
        let mut contenders: Vec<_> =
            [Rule::Random, Rule::Newest].map(|rule| Contender::new(rule.name(), Arc::new(rule))).into();
        let (mut pairs, mut log_likelihood) = (Vec::new(), BTreeMap::new());
        for (name, depth, clock) in ROWS {
            let attention = Attention::fit(&training, depth);
            log_likelihood.insert(name, attention.log_likelihood(&later));
            pairs.push((contenders.len(), contenders.len() - 1));
            contenders.push(Contender::new(name, Arc::new(Fading::with_curves(Arc::clone(&lda), attention, clock))));
        }
        let summary = Summary::new(&trial.evaluate(engine, &contenders, case_done)?, engine.history(), seed);
        Ok(Self { comparisons: summary.compare(&pairs, Averaging::Cases), summary, log_likelihood })
    }

    pub fn report(&self, report: &mut Report) {
        let header = ["MRR against the row above"].into_iter().chain(Comparison::COLUMNS);
        let mut gains = Table::new(header.chain(["Outcome", "Log-likelihood of later delays"]));
        for test in &self.comparisons {
            let fit = Cell::Number(self.log_likelihood[test.ranker.as_str()], DECIMALS);
            gains.row(test.row(&test.ranker).into_iter().chain([fit]));
        }
        report.heading("Attention curves in place of the drop rule");
        report.paragraph(
            "There is one curve for all (global), or one for each topic, learned group or reader; @reader is \
             lda+curves. A curve runs from every delivery, unless only from when the post was written or from its \
             latest delivery.",
        );
        report.table(self.summary.table()).table(gains).plot(self.summary.plot(0));
    }
}
