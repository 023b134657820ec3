//! The thesis's four hypotheses, tested as one family.

use ebbtide_report::Table;
use serde::Serialize;

use crate::significance::LEVEL;
use crate::{Averaging, Comparison, Summary};

const TOPIC: &str = "lda+topic-lifespan@0.1";
const PERSONAL: &str = "lda+personal-lifespan@0.1";

/// A name, a claim, the ranker said to be better, the other one, and whether the thesis found it so.
const CLAIMS: [(&str, &str, &str, &str, bool); 4] = [
    ("h1", "topic lifespans beat none", TOPIC, "lda", true),
    ("h2", "personal lifespans beat topic ones", PERSONAL, TOPIC, true),
    ("h3", "LDA topics beat words", "lda", "bow", true),
    ("h4", "an SVR beats the summed profile", "svm", "lda", false),
];

#[derive(Serialize)]
pub(super) struct Hypothesis {
    name: &'static str,
    claim: &'static str,
    #[serde(flatten)]
    test: Comparison,
    confirmed: bool,
    confirmed_in_thesis: bool,
}

pub(super) fn test(grid: &Summary) -> Vec<Hypothesis> {
    let pairs = CLAIMS.map(|(_, _, better, other, _)| (grid.place(better), grid.place(other)));
    let tested = CLAIMS.into_iter().zip(grid.compare(&pairs, Averaging::Readers));
    let hypothesis = |((name, claim, _, _, confirmed_in_thesis), test): (_, Comparison)| Hypothesis {
        name,
        claim,
        confirmed: test.outcome == Comparison::BETTER,
        test,
        confirmed_in_thesis,
    };
    tested.map(hypothesis).collect()
}

pub(super) fn table(hypotheses: &[Hypothesis]) -> Table {
    let mut table = Table::new(["Hypothesis"].into_iter().chain(Comparison::COLUMNS).chain(["Here", "In the thesis"]));
    for Hypothesis { name, claim, test, confirmed_in_thesis, .. } in hypotheses {
        let here = match test.outcome {
            Comparison::BETTER => "confirmed",
            Comparison::WORSE => "failed: the reverse holds",
            _ if test.corrected_p < LEVEL => "failed: the test and the mean disagree",
            _ => "failed: no clear difference",
        };
        let verdicts = [here.into(), if *confirmed_in_thesis { "confirmed" } else { "failed" }.into()];
        table.row([format!("{name}: {claim}").into()].into_iter().chain(test.cells()).chain(verdicts));
    }
    table
}
