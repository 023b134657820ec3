//! The study as tables and plots.

use ebbtide_report::{Axis, Cell, Plot, Report, Series, Table};

use super::grid::{AREAS, LEVELS, SYSTEMS, row_name};
use super::{Study, hypotheses};
use crate::summary::{DECIMALS, STARS};

impl Study {
    /// Adds the verdicts, then the pilot, the grid and the curves.
    pub fn report(&self, report: &mut Report) {
        report.paragraph(self.grid.counts()).heading("Hypotheses");
        report
            .paragraph("Differences are in readers' mean MRR, with every miss counted. h1 and h2 use lda at area 0.1.");
        report.table(hypotheses::table(&self.hypotheses));
        self.pilot.report(report);

        report.heading("Main grid").paragraph(format!("After the @ comes the area, or a switch at area 0.1. {STARS}"));
        for (metric, title) in [(0, "MRR"), (2, "S@10")] {
            report.plot(self.against_area(title, &SYSTEMS, |ranker| self.grid.rankers[ranker].estimates[metric].mean));
        }
        // The SVR drops what LDA does.
        report.plot(self.against_area("Share dropped", &SYSTEMS[..2], |ranker| self.grid.rankers[ranker].dropped));
        for (system, _) in SYSTEMS {
            report.table(self.system_table(system));
        }
        self.curves.report(report);
    }

    /// Each reader's results under every ranker of the grid, the pilot and the curves.
    pub fn readers_table(&self) -> Table {
        let mut table = self.grid.readers_table();
        self.pilot.add_readers(&mut table);
        self.curves.summary.add_readers("", &mut table);
        table
    }

    fn system_table(&self, system: &str) -> Table {
        let more = ["By reader*", "Dropped", "Missed*", "Kept"].map(str::to_owned);
        let mut table = Table::new(self.grid.header().into_iter().chain(more));
        for ranker in self.grid.rankers.iter().filter(|ranker| ranker.name.starts_with(system)) {
            table.row(ranker.cells().chain([
                Cell::Number(ranker.estimates[0].with_misses.map_or(f64::NAN, |means| means.over_readers), DECIMALS),
                Cell::Share(ranker.dropped),
                Cell::Share(ranker.missed),
                Cell::Number(self.grid.listed_per_case(ranker), 0),
            ]));
        }
        table
    }

    fn against_area(&self, title: &str, systems: &[(&str, usize)], figure: impl Fn(usize) -> f64) -> Plot {
        let line = |system: &str, level: &str| {
            let points = AREAS.map(|area| (area, figure(self.grid.place(&row_name(system, level, area)))));
            Series::line(format!("{system}+{level}"), points)
        };
        let lines = systems.iter().flat_map(|(system, _)| LEVELS.map(|level| line(system, level))).collect();
        Plot::lines(format!("{title} against area"), Axis::linear("Area"), title, lines)
    }
}
