//! LeALpc under other values of alpha, mu and Q.

use ebbtide_baselines::tags::{TagMatrix, Walks};
use ebbtide_models::tags::{THRESHOLD, TagSettings};
use ebbtide_report::{Axis, Cell, Plot, Report, Series, Table};

use super::TagStudy;
use crate::own_posts::{HEADLINE, LENGTHS, Measures, Ranked, figure};

/// The threshold that the paper holds fixed while it sweeps alpha.
const THRESHOLD_FOR_ALPHA: f32 = 0.5;
/// The paper's values of Q, then larger ones that show what a longer profile would gain.
const ADDED: [usize; 9] = [1, 3, 5, 7, 9, 10, 30, 100, 300];

/// One value of a parameter, and the lists of all users and folds.
struct Point<'a> {
    value: f64,
    lists: &'a [Ranked],
    threshold: f32,
}

pub(super) fn add(report: &mut Report, study: &TagStudy) {
    let tuned = study.parameters.tags;
    let alphas: Vec<f64> = (0..=10).map(|tenth| f64::from(tenth) / 10.0).collect();
    (study.progress)("Sweeping alpha");
    let by_alpha: Vec<_> = alphas.iter().flat_map(|&alpha| lists(study, alpha, &[tuned.added])).collect();
    (study.progress)("Sweeping mu and Q");
    let TagSettings { alpha, added } = tuned;
    let by_added = lists(study, alpha, &[&ADDED[..], &[added]].concat());

    report.heading("Alpha: recency against popularity");
    if study.folds.corpus.posts.iter().all(|post| post.origin.responses == 0) {
        report.paragraph(
            "No post in this log has a repost, reply or like, so alpha does nothing: any value above 0 weighs posts \
             by recency alone, and 0 weighs them all alike.",
        );
    }
    let points =
        alphas.iter().zip(&by_alpha).map(|(&value, lists)| Point { value, lists, threshold: THRESHOLD_FOR_ALPHA });
    add_sweep(report, "alpha", Axis::linear("alpha"), &points.collect::<Vec<_>>(), false);

    report.heading("Mu: the threshold").paragraph("With a threshold, precision is over the posts that pass it.");
    let at_mu = |tenth: u8| Point {
        value: f64::from(tenth) / 10.0,
        lists: &by_added[ADDED.len()],
        threshold: f32::from(tenth) / 10.0,
    };
    add_sweep(report, "mu", Axis::linear("mu"), &(1..=9).map(at_mu).collect::<Vec<_>>(), true);

    report.heading("Q: how many words are added");
    let points =
        ADDED.iter().zip(&by_added).map(|(&added, lists)| Point { value: added as f64, lists, threshold: THRESHOLD });
    add_sweep(report, "Q", Axis::logarithmic("Q"), &points.collect::<Vec<_>>(), false);
}

/// For each number of `added` words, the lists of all users and folds. The walks are shared among them.
fn lists(study: &TagStudy, alpha: f64, added: &[usize]) -> Vec<Vec<Ranked>> {
    let by_fold: Vec<Vec<Vec<Ranked>>> = study.folds.map(|fold| {
        let walks = Walks::new(&fold.training, alpha);
        added.iter().map(|&added| fold.rank(&TagMatrix::by_probability(&walks.expand(added)))).collect()
    });
    (0..added.len()).map(|place| by_fold.iter().flat_map(|fold| fold[place].clone()).collect()).collect()
}

/// The plots show whole lists, unless the threshold is what varies. The table shows both.
fn add_sweep(report: &mut Report, name: &str, axis: Axis, points: &[Point], plot_threshold: bool) {
    for (place, measure) in ["Precision", "Recall", "F1"].into_iter().enumerate() {
        let line = |length: usize| {
            let measured = |point: &Point| Measures::of(point.lists, length, plot_threshold.then_some(point.threshold));
            Series::line(
                format!("L = {length}"),
                points.iter().map(|point| (point.value, measured(point).published()[place])),
            )
        };
        report.plot(Plot::lines(format!("{measure} by {name}"), axis.clone(), measure, LENGTHS.map(line).into()));
    }
    let mut table =
        Table::new([name, "P@15", "AP@15", "Own posts scored zero", "Threshold", "P", "R", "F1", "Posts listed"]);
    for &Point { value, lists, threshold } in points {
        let (whole, cut) = (Measures::of(lists, HEADLINE, None), Measures::of(lists, HEADLINE, Some(threshold)));
        table.row([
            value.to_string().into(),
            figure(whole.precision),
            figure(whole.average_precision),
            Cell::Share(whole.unmatched),
            Cell::Number(threshold.into(), 2),
            figure(cut.precision),
            figure(cut.recall),
            figure(cut.f1),
            Cell::Number(cut.length, 1),
        ]);
    }
    report.table(table);
}
