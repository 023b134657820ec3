//! Tables, and their forms for terminals and spreadsheets.

use std::fmt::{self, Display};
use std::io;

use ebbtide_text::escape_controls;
use unicode_width::UnicodeWidthStr;

/// One value of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Words, aligned left.
    Text(String),
    /// A number and how many decimals to show. CSV keeps them all. NaN shows as a dash, and is blank in CSV.
    Number(f64, usize),
    /// A share of 1, shown as a percentage.
    Share(f64),
    /// An estimate, the two ends of its interval (NaN if it has none), and how many decimals to show.
    Interval(f64, [f64; 2], usize),
}

impl Cell {
    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    fn for_spreadsheet(&self) -> String {
        match self {
            // A leading apostrophe keeps a spreadsheet from running the text as a formula.
            Self::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
            Self::Number(value, _) | Self::Share(value) if value.is_nan() => String::new(),
            Self::Number(value, _) | Self::Share(value) => value.to_string(),
            Self::Text(_) | Self::Interval(..) => self.to_string(),
        }
    }
}

impl Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Text(ref text) => f.write_str(text),
            Self::Number(value, _) | Self::Share(value) | Self::Interval(value, ..) if value.is_nan() => {
                f.write_str("-")
            }
            Self::Number(value, decimals) => write!(f, "{value:.decimals$}"),
            Self::Share(share) => write!(f, "{:.1}%", share * 100.0),
            Self::Interval(value, [low, _], n) if low.is_nan() => write!(f, "{value:.n$}"),
            Self::Interval(value, [low, high], n) => write!(f, "{value:.n$} [{low:.n$}, {high:.n$}]"),
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Number(count as f64, 0)
    }
}

/// Rows under a header. It displays as aligned columns that are safe on a terminal.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table with no rows.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row.
    ///
    /// # Panics
    /// If it does not have one cell for each column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        let cells: Vec<Cell> = cells.into_iter().collect();
        assert_eq!(cells.len(), self.header.len(), "a row needs one cell for each column");
        self.rows.push(cells);
        self
    }

    /// Writes the table as CSV.
    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(self.header.iter().map(|name| Cell::from(name.as_str()).for_spreadsheet()))?;
        for row in &self.rows {
            writer.write_record(row.iter().map(Cell::for_spreadsheet))?;
        }
        writer.flush()
    }

    pub(crate) fn is_text_column(&self, column: usize) -> bool {
        self.rows.iter().all(|row| row[column].is_text())
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let safe = |text: &str| escape_controls(text).into_owned();
        let mut lines: Vec<Vec<String>> = vec![self.header.iter().map(|name| safe(name)).collect()];
        lines.extend(self.rows.iter().map(|row| row.iter().map(|cell| safe(&cell.to_string())).collect()));
        let layout: Vec<(usize, bool)> = (0..self.header.len())
            .map(|column| {
                (lines.iter().map(|line| line[column].width()).fold(0, usize::max), self.is_text_column(column))
            })
            .collect();
        for line in &lines {
            let padded = line.iter().zip(&layout).map(|(text, &(width, left))| {
                let padding = " ".repeat(width - text.width());
                if left { format!("{text}{padding}") } else { format!("{padding}{text}") }
            });
            writeln!(f, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
