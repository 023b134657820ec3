//! Results for people: tables for terminals and spreadsheets, SVG plots, and HTML reports that hold both.
//!
//! Invariants:
//! - A report is one file that loads nothing and runs no script.
//! - Text stays text: it is escaped for HTML, terminals and spreadsheets alike.
//! - The same content gives the same bytes. Nothing here reads the clock or knows what the numbers mean.

mod plot;
mod table;

use askama::Template;

pub use plot::{Axis, Plot, Series};
pub use table::{Cell, Table};

/// A titled list of facts about a run, followed by headings, paragraphs, tables and plots.
#[derive(Template)]
#[template(path = "report.html")]
pub struct Report {
    title: String,
    facts: Vec<(String, String)>,
    blocks: Vec<Block>,
    /// How many blocks a terminal gets, if not all.
    brief: Option<usize>,
}

enum Block {
    Heading(String),
    Paragraph(String),
    Table(Table),
    Plot(Plot),
}

impl Report {
    /// An empty report.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), facts: Vec::new(), blocks: Vec::new(), brief: None }
    }

    /// Adds something needed to repeat the run, such as a setting or the seed.
    pub fn fact(&mut self, name: impl Into<String>, value: impl ToString) -> &mut Self {
        self.facts.push((name.into(), value.to_string()));
        self
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Block::Heading(text.into()))
    }

    /// Adds plain text.
    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Block::Paragraph(text.into()))
    }

    /// Adds a table.
    pub fn table(&mut self, table: Table) -> &mut Self {
        self.add(Block::Table(table))
    }

    /// Adds a plot. Plots in a row share a line where there is room.
    pub fn plot(&mut self, plot: Plot) -> &mut Self {
        self.add(Block::Plot(plot))
    }

    /// Leaves all that follows out of [`to_text`](Self::to_text).
    pub fn end_text(&mut self) -> &mut Self {
        self.brief.get_or_insert(self.blocks.len());
        self
    }

    /// The whole report as one HTML page.
    pub fn to_html(&self) -> String {
        self.render().expect("rendering into memory cannot fail")
    }

    /// The headings, paragraphs and tables, for a terminal.
    pub fn to_text(&self) -> String {
        let blocks = self.blocks.iter().take(self.brief.unwrap_or(usize::MAX)).filter_map(|block| match block {
            Block::Heading(text) | Block::Paragraph(text) => Some(format!("{}\n", ebbtide_text::escape_controls(text))),
            Block::Table(table) => Some(table.to_string()),
            Block::Plot(_) => None,
        });
        blocks.collect::<Vec<_>>().join("\n")
    }

    fn add(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }
}
