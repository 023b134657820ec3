//! Each baseline under other values of its parameters, on posts held out of one fold's training set.

use ebbtide_baselines::tags::Parameters;
use ebbtide_report::{Report, Table};
use rayon::prelude::*;

use super::TagStudy;
use crate::own_posts::{HEADLINE, Measures, figure};

/// A method, one of its parameters, the values to try and where the parameter is kept.
type Grid = (&'static str, &'static str, &'static [f32], fn(&mut Parameters) -> &mut f32);

const GRIDS: [Grid; 7] = [
    ("lc", "outer share", &[0.1, 0.25, 0.5], |all| &mut all.outer_share),
    ("ilcausr", "social share", &[0.05, 0.1, 0.3, 0.5], |all| &mut all.social_share),
    ("ctr", "penalty", &[0.0003, 0.001, 0.003, 0.01], |all| &mut all.penalty),
    ("uemr", "learning rate", &[0.0125, 0.025, 0.05], |all| &mut all.embedding_rate),
    ("bpacmr", "static share", &[0.1, 0.25, 0.5, 0.75], |all| &mut all.static_share),
    ("bpacmr", "half-life in days", &[30.0, 120.0, 480.0, 1920.0], |all| &mut all.half_life_days),
    ("linear-svm", "cost", &[0.1, 0.25, 0.5, 1.0, 2.0], |all| &mut all.cost),
];

pub(super) fn add(report: &mut Report, study: &TagStudy) {
    let fold = study.folds.validation();
    let mut table = Table::new(["Ranker", "Parameter", "Value", "P@15", "AP@15"]);
    for (name, parameter, values, field) in GRIDS {
        let Some(system) = study.systems.iter().find(|system| system.name == name) else { continue };
        (study.progress)(&format!("Tuning {name}"));
        let trial = |&value: &f32| {
            let mut parameters = study.parameters;
            let in_use = std::mem::replace(field(&mut parameters), value) == value;
            let measures = Measures::of(&fold.rank(&*(system.fit)(&fold.training, &parameters)), HEADLINE, None);
            let value = if in_use { format!("{value} (in use)") } else { value.to_string() };
            [
                name.into(),
                parameter.into(),
                value.into(),
                figure(measures.precision),
                figure(measures.average_precision),
            ]
        };
        for row in values.par_iter().map(trial).collect::<Vec<_>>() {
            table.row(row);
        }
    }
    report
        .heading("Tuning")
        .paragraph(
            "One parameter at a time, trained on eight folds and measured on a ninth. The first fold is not used.",
        )
        .table(table);
}
