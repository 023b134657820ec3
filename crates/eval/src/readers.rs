//! An evaluation's results by reader, who is the unit of every interval and test.

use std::collections::BTreeMap;

use ebbtide_engine::{History, UserIx};

use crate::evaluation::Evaluation;

/// One reader who engaged during the test period, with or without a case.
pub(crate) struct ReaderTotals {
    pub id: String,
    pub engagements: usize,
    pub cases: usize,
    /// By contender and metric, the sum over their cases.
    pub sums: Vec<Vec<f64>>,
}

/// In order of id, so that resampling does not depend on the order in which events arrived.
pub(crate) fn by_reader(evaluation: &Evaluation, history: &History) -> Vec<ReaderTotals> {
    let blank = |reader: UserIx| ReaderTotals {
        id: history.user_id(reader).to_owned(),
        engagements: 0,
        cases: 0,
        sums: vec![vec![0.0; evaluation.protocol.metrics().len()]; evaluation.names.len()],
    };
    let mut readers = BTreeMap::new();
    for &reader in &evaluation.engagers {
        readers.entry(history.user_id(reader)).or_insert_with(|| blank(reader)).engagements += 1;
    }
    for case in &evaluation.cases {
        let reader = readers.entry(history.user_id(case.reader)).or_insert_with(|| blank(case.reader));
        reader.cases += 1;
        for (sums, outcome) in reader.sums.iter_mut().zip(&case.outcomes) {
            sums.iter_mut().zip(&outcome.values).for_each(|(sum, value)| *sum += value);
        }
    }
    readers.into_values().collect()
}
