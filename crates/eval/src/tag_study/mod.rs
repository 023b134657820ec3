//! The study of Ma et al. 2019: seven methods compared, LeALpc's parameters swept, and what expansion does to tags.

mod profiles;
mod sweeps;
mod tuning;

use ebbtide_baselines::tags::{Parameters, System};
use ebbtide_report::{Report, Table};

use crate::own_posts::{Folds, HEADLINE, Lists, Measures, Ranked, Standings, figure};

/// What to study.
pub struct TagStudy<'a> {
    /// The users and their posts, dealt into folds.
    pub folds: &'a Folds<'a>,
    /// The methods to compare. LeALpc's own sections do not depend on them.
    pub systems: &'a [System],
    /// The methods' parameters and the seed.
    pub parameters: Parameters,
    /// Whether to try other values of the baselines' parameters as well.
    pub tune: bool,
    /// Told of each stage as it starts.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

impl TagStudy<'_> {
    /// Runs every part.
    pub fn run(&self) -> (Standings, Report) {
        (self.progress)("Comparing the methods");
        let standings = Standings::run(self.folds, self.systems, &self.parameters, &|| ());
        let mut report = standings.report("Tag profiles: LeALpc and its baselines", self.folds);
        (self.progress)("Stripping half of the users of their tags");
        self.add_stripped(&mut report, &standings);
        sweeps::add(&mut report, self);
        profiles::add(&mut report, self);
        if self.tune {
            tuning::add(&mut report, self);
        }
        (standings, report)
    }

    /// Members are in order of a hash, so every second one is a random half.
    fn add_stripped(&self, report: &mut Report, standings: &Standings) {
        let mut table =
            Table::new(["Ranker", "Stripped P@15", "Before", "Stripped AP@15", "Before", "Others P@15", "Before"]);
        for Lists { system, folds: before } in standings.0.iter().filter(|lists| lists.system.reads_profiles) {
            let after = self.folds.map(|mut fold| {
                for user in fold.training.users.iter_mut().step_by(2) {
                    (user.initial_tags, user.bio) = (Vec::new(), &[]);
                }
                fold.rank(&*(system.fit)(&fold.training, &self.parameters))
            });
            let half = |folds: &[Vec<Ranked>], first| {
                Measures::of(folds.iter().flat_map(|lists| lists.iter().skip(first).step_by(2)), HEADLINE, None)
            };
            let [stripped, others] = [0, 1].map(|first| [half(&after, first), half(before, first)]);
            let values =
                [stripped.map(|m| m.precision), stripped.map(|m| m.average_precision), others.map(|m| m.precision)];
            table.row([system.name.into()].into_iter().chain(values.into_iter().flatten().map(figure)));
        }
        report
            .heading("Half of the users without tags")
            .paragraph(
                "The paper's motive is that half of all users give no tags. Here half lose their bio and all initial \
                 tags, and are scored apart. Methods that read neither are unaffected and left out.",
            )
            .table(table);
    }
}
