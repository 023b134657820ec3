//! Rows as text, and the values that people and databases write in cells.

use std::ops::Range;

pub(crate) use ebbtide_events::excerpt;
use jiff::Timestamp;

use super::advice::Mend;
use super::numbers::Numbers;
use crate::json::whole;
use crate::source::utf8;

/// How databases, data frames and spreadsheets write a missing value.
fn is_missing(cell: &str) -> bool {
    matches!(cell, "" | "NULL" | "null" | "\\N" | "NaN" | "NaT" | "NA" | "N/A" | "n/a" | "#N/A")
}

/// Why a row cannot be read.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub cause: String,
    /// What settles it, if the file is only ambiguous.
    pub mend: Option<Mend>,
}

impl Fault {
    pub fn mended_by(cause: String, mend: Mend) -> Self {
        Self { cause, mend: Some(mend) }
    }
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self { cause, mend: None }
    }
}

/// A run of rows, with their cells end to end.
#[derive(Clone, Default)]
pub(crate) struct Rows {
    pub bytes: Vec<u8>,
    /// Where each cell ends, counted from the start of its row.
    pub ends: Vec<usize>,
    /// Each row's line, and its places in `bytes` and `ends`.
    pub rows: Vec<(u64, Range<usize>, Range<usize>)>,
    /// The number of columns in the header.
    pub width: usize,
    /// The columns that the file holds as integers, whose cells in `bytes` are empty.
    pub numbers: Vec<Option<Numbers>>,
}

pub(crate) struct Row<'a> {
    text: &'a str,
    ends: &'a [usize],
    numbers: &'a [Option<Numbers>],
    /// Its place in `numbers`' columns.
    place: usize,
}

impl Rows {
    pub fn iter(&self) -> impl Iterator<Item = (u64, Result<Row<'_>, String>)> {
        // One check of the whole run is much quicker than one of each row.
        let whole = utf8(&self.bytes).unwrap_or_default();
        self.rows.iter().enumerate().map(
            #[inline(always)]
            move |(place, (line, span, ends))| {
                let text = whole.get(span.clone()).map_or_else(|| table_text(&self.bytes[span.clone()]), Ok);
                let row = |text| Row { text, ends: &self.ends[ends.clone()], numbers: &self.numbers, place };
                (*line, text.and_then(|text| row(text).within(self.width)))
            },
        )
    }
}

impl Row<'_> {
    #[inline(always)]
    fn within(self, width: usize) -> Result<Self, String> {
        let cells = self.ends.len();
        if (width..cells).any(|extra| !self.text(Some(extra)).trim().is_empty()) {
            return Err(format!("the row has {cells} cells and the header {width}; is a separator not in quotes?"));
        }
        Ok(self)
    }

    /// The cell as it stands; empty if there is none.
    pub fn text(&self, column: Option<usize>) -> &str {
        if let Some(numbers) = self.numbers(column) {
            return numbers.text(self.place);
        }
        let span = |column: usize| {
            Some(column.checked_sub(1).map_or(Some(&0), |it| self.ends.get(it)).copied()?..*self.ends.get(column)?)
        };
        column.and_then(span).and_then(|span| self.text.get(span)).unwrap_or_default()
    }

    /// The cell, if the file holds it as a whole number.
    #[inline(always)]
    pub fn whole(&self, column: Option<usize>) -> Option<i64> {
        self.numbers(column)?.whole(self.place)
    }

    /// The cell, if the file holds it as a time, and whether that is in UTC.
    #[inline(always)]
    pub fn time(&self, column: Option<usize>) -> Option<(Timestamp, bool)> {
        self.numbers(column)?.time(self.place)
    }

    #[inline(always)]
    fn numbers(&self, column: Option<usize>) -> Option<&Numbers> {
        self.numbers.get(column?)?.as_ref()
    }

    /// The cell, trimmed, unless it holds no value.
    #[inline(always)]
    pub fn value(&self, column: Option<usize>) -> Option<&str> {
        let cell = self.text(Some(column?));
        match cell.as_bytes() {
            // Most cells are ids and times, which need no further look.
            [b'0'..=b'9', .., b'0'..=b'9'] => Some(cell),
            _ => Some(cell.trim()).filter(|cell| !is_missing(cell)),
        }
    }
}

/// Spreadsheets still save in the system's own encoding.
pub(super) fn table_text(bytes: &[u8]) -> Result<&str, String> {
    utf8(bytes).map_err(|cause| format!("{cause}; name its encoding, as in --encoding windows-1252 or gb18030"))
}

pub(super) fn expected(what: &str, cell: &str) -> String {
    format!("expected {what}, found {:?}", excerpt(cell, 40))
}

pub(crate) fn is_digits(text: &str) -> bool {
    // Eight bytes with no early exit are a few vector instructions.
    let all = |bytes: &[u8; 8]| bytes.iter().fold(true, |all, byte| all & byte.is_ascii_digit());
    match text.as_bytes().last_chunk() {
        Some(last) => all(last) && text.as_bytes().as_chunks().0.iter().all(all),
        None => !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()),
    }
}

/// Data frames write whole numbers as floats once a column has a gap.
fn without_zero_fraction(cell: &str) -> &str {
    cell.strip_suffix(".0").or(cell.strip_suffix(".00")).filter(|whole| is_digits(whole)).unwrap_or(cell)
}

#[inline]
pub(crate) fn id(cell: &str) -> Result<&str, String> {
    if is_digits(cell) { Ok(cell) } else { spelled_id(cell) }
}

fn spelled_id(cell: &str) -> Result<&str, String> {
    let is_exponent =
        cell.contains(['.', ',', '+']) && cell.contains(['E', 'e']) && cell.replace(',', ".").parse::<f64>().is_ok();
    let digits = without_zero_fraction(cell);
    if is_exponent || digits != cell && digits.len() > 15 {
        Err(format!("the id {cell} was rounded by a spreadsheet or data frame; export the column as text"))
    } else if cell.contains(['\n', '\r']) {
        Err("the id holds a line break; is a quote not closed?".into())
    } else {
        Ok(digits)
    }
}

/// A count is whole, so a mark before groups of three digits can only separate thousands.
pub(crate) fn count(cell: &str) -> Result<u64, String> {
    if let Some(count) = if cell.contains(['E', 'e']) { cell.parse().ok().and_then(whole) } else { cell.parse().ok() } {
        return Ok(count);
    }
    let groups: Vec<&str> =
        without_zero_fraction(cell).split([',', '.', ' ', '\'', '_', '\u{a0}', '\u{202f}']).collect();
    let grouped = groups.iter().all(|group| is_digits(group)) && groups[1..].iter().all(|group| group.len() == 3);
    groups.concat().parse().ok().filter(|_| grouped).ok_or_else(|| expected("a whole number, 0 or more", cell))
}

pub(super) fn flag(cell: &str) -> Result<bool, String> {
    match &*cell.to_lowercase() {
        "true" | "t" | "yes" | "y" | "1" | "1.0" => Ok(true),
        "false" | "f" | "no" | "n" | "0" | "0.0" => Ok(false),
        _ => Err(expected("true or false", cell)),
    }
}

/// Items between commas, semicolons or bars, perhaps in the brackets and quotes of JSON, Python or PostgreSQL.
pub(super) fn list(cell: &str) -> impl Iterator<Item = &str> {
    let items = cell.trim_matches(['[', ']', '{', '}']).split([',', ';', '|']);
    items.map(|item| item.trim().trim_matches(['"', '\''])).filter(|item| !item.is_empty())
}
