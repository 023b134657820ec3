//! Several methods on the same folds and pools, and the tables and plots that compare them.

use ebbtide_baselines::tags::{Corpus, Parameters, System};
use ebbtide_models::tags::THRESHOLD;
use ebbtide_report::{Cell, Plot, Report, Table};
use serde_json::{Map, Value, json};

use super::{FOLDS, Folds, HEADLINE, LENGTHS, Measures, Ranked, figure};

/// What one method did.
pub(crate) struct Lists {
    pub system: System,
    /// For each fold, each user's list.
    pub folds: Vec<Vec<Ranked>>,
}

impl Lists {
    /// The mean over users and folds.
    fn at(&self, length: usize, threshold: Option<f32>) -> Measures {
        Measures::of(self.folds.iter().flatten(), length, threshold)
    }
}

/// The lists that each method gave.
pub struct Standings(pub(crate) Vec<Lists>);

impl Standings {
    /// Fits and tests each of `systems` on each fold, calling `step` after each fit.
    pub fn run(folds: &Folds, systems: &[System], with: &Parameters, step: &(dyn Fn() + Sync)) -> Self {
        let lists = |&system: &System| {
            let folds = folds.map(|fold| {
                let lists = fold.rank(&*(system.fit)(&fold.training, with));
                step();
                lists
            });
            Lists { system, folds }
        };
        Self(systems.iter().map(lists).collect())
    }

    /// `{"cases": …, "rankers": {name: {"p15": …, "r15": …, "f15": …, "ap15": …, "listed15": …, …}}}`.
    ///
    /// A case is a user and a fold in which they have a test post.
    pub fn to_json(&self) -> Value {
        let figures = |measures: [Measures; 4]| {
            let at = |(length, measures): (usize, Measures)| {
                let values = measures.published().into_iter().chain([measures.length]);
                ["p", "r", "f", "ap", "listed"]
                    .into_iter()
                    .zip(values)
                    .map(move |(key, value)| (format!("{key}{length}"), json!(value)))
            };
            Value::Object(LENGTHS.into_iter().zip(measures).flat_map(at).collect())
        };
        let rankers: Map<String, Value> = self.rows().map(|(name, measures)| (name, figures(measures))).collect();
        let lists = self.0.iter().take(1).flat_map(|lists| lists.folds.iter().flatten());
        json!({ "cases": lists.filter(|list| list.at(1, None).is_some()).count(), "rankers": rankers })
    }

    /// Each user's measures under each method, averaged over the folds.
    pub fn users_table(&self, corpus: &Corpus) -> Table {
        let mut table = Table::new(["User", "Ranker", "L", "P@L", "R@L", "F1@L", "AP@L"]);
        for (user, member) in corpus.members.iter().enumerate() {
            for (lists, length) in self.0.iter().flat_map(|lists| LENGTHS.map(|length| (lists, length))) {
                let measures = Measures::of(lists.folds.iter().map(|fold| &fold[user]), length, None);
                let names = [member.name.as_str().into(), lists.system.name.into(), length.into()];
                table.row(names.into_iter().chain(measures.published().map(figure)));
            }
        }
        table
    }

    /// The settings, the measures at each length, and their spread over the folds.
    pub fn report(&self, title: &str, folds: &Folds) -> Report {
        let (mut report, members) = (Report::new(title), &folds.corpus.members);
        report
            .fact("Users", members.len())
            .fact("Posts", members.iter().map(|member| member.likes.len()).sum::<usize>())
            .fact("Folds", format!("{} of {FOLDS}", folds.count))
            .fact("Seed", folds.seed)
            .paragraph(
                "After Ma et al. 2019, whose equations are not available: the formulas are reconstructions. Each \
                 method ranks a user's held-out posts among nine times as many by others, so chance precision is 0.1.",
            );
        for (place, length) in LENGTHS.into_iter().enumerate() {
            report.heading(format!("Lists of {length}")).table(self.table(place));
        }
        for length in [HEADLINE, 20] {
            report.plot(self.boxes("P", length, |measures| measures.precision));
            report.plot(self.boxes("AP", length, |measures| measures.average_precision));
        }
        report
    }

    /// Each method's measures at each length. LeALpc has a second row with the paper's threshold.
    fn rows(&self) -> impl Iterator<Item = (String, [Measures; 4])> {
        self.0.iter().flat_map(|lists| {
            let name = lists.system.name;
            let cut = (name == "lealpc").then(|| (format!("{name} (mu {THRESHOLD})"), Some(THRESHOLD)));
            let rows = [(name.to_owned(), None)].into_iter().chain(cut);
            rows.map(|(name, threshold)| (name, LENGTHS.map(|length| lists.at(length, threshold))))
        })
    }

    fn table(&self, place: usize) -> Table {
        let mut table = Table::new(["Ranker", "P", "R", "F1", "AP", "Posts listed", "Own posts scored zero"]);
        for (name, measures) in self.rows().map(|(name, by_length)| (name, by_length[place])) {
            let rest = [Cell::Number(measures.length, 1), Cell::Share(measures.unmatched)];
            table.row([name.into()].into_iter().chain(measures.published().map(figure)).chain(rest));
        }
        table
    }

    fn boxes(&self, name: &str, length: usize, measure: fn(Measures) -> f64) -> Plot {
        let by_fold =
            |lists: &Lists| lists.folds.iter().map(|fold| measure(Measures::of(fold, length, None))).collect();
        let boxes = self.0.iter().map(|lists| (lists.system.name.to_owned(), by_fold(lists)));
        Plot::boxes(format!("{name}@{length} over the folds"), format!("{name}@{length}"), boxes)
    }
}
