//! Reads separated values: finds the separator and the header, and then streams the rows.

use std::io::{self, BufRead, BufReader, Read};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use ebbtide_events::MAX_LINE_BYTES;
use memchr::memchr2_iter;

use super::cells::{Rows, table_text};
use super::schema::normalise;
use crate::error::Stop;
use crate::source::{BLOCK_BYTES, Text};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down the header may lie.
const HEADER_SEARCH_ROWS: usize = 30;
const MAX_COLUMNS: usize = 4096;

/// The rows below a header, without empty rows and repeats of the header.
pub(crate) struct Delimited<R> {
    source: BufReader<R>,
    parser: Reader,
    line: u64,
    after_carriage_return: bool,
    header: Vec<u8>,
    width: usize,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    ended: bool,
}

/// A row in the reader's buffers: its line, and how many bytes and cells it has.
struct Filled(u64, usize, usize);

impl<'a> Delimited<Box<dyn Read + 'a>> {
    /// The header is the first row with the most cells that `is_known` by their normalised name.
    pub fn open(text: Text<'a>, is_known: impl Fn(&str) -> bool) -> Result<(Vec<String>, Self), Stop> {
        let mut best = None;
        for separator in SEPARATORS {
            let mut trial = Delimited::new(&text.head[..], separator);
            for index in 0..HEADER_SEARCH_ROWS {
                let Ok(Some(row)) = trial.read_row() else { break };
                let names = trial.cells(&row);
                let known = names.iter().filter(|name| is_known(&normalise(name))).count();
                // Among rows with no known name, a title has fewer cells than the header.
                let score = (known, if known == 0 { names.iter().filter(|it| !it.is_empty()).count() } else { 0 });
                if best.as_ref().is_none_or(|(top, _, _)| score > *top) {
                    best = Some((score, separator, index));
                }
            }
        }
        let (_, separator, index) = best.unwrap_or(((0, 0), b',', 0));
        let mut table = Self::new(Box::new(text.into_reader()), separator);
        let mut header = None;
        for _ in 0..=index {
            header = table.read_row()?;
        }
        let header = header.ok_or(Stop::Unusable("it is empty".into()))?;
        table_text(&table.bytes[..header.1]).map_err(|cause| Stop::Unusable(format!("line {}: {cause}", header.0)))?;
        (table.header, table.width) = (table.bytes[..header.1].to_vec(), header.2);
        Ok((table.cells(&header), table))
    }
}

impl<R: Read> Delimited<R> {
    fn new(source: R, separator: u8) -> Self {
        Self {
            source: BufReader::with_capacity(64 << 10, source),
            parser: ReaderBuilder::new().delimiter(separator).build(),
            line: 1,
            after_carriage_return: false,
            header: Vec::new(),
            width: 0,
            bytes: vec![0; MAX_LINE_BYTES],
            ends: vec![0; MAX_COLUMNS],
            ended: false,
        }
    }

    fn cells(&self, Filled(_, _, cells): &Filled) -> Vec<String> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let spans = starts.zip(&self.ends[..*cells]);
        spans.map(|(start, &end)| String::from_utf8_lossy(&self.bytes[start..end]).trim().to_owned()).collect()
    }

    /// The next row that has anything in it.
    fn read_row(&mut self) -> io::Result<Option<Filled>> {
        let mut row = Filled(self.line, 0, 0);
        let mut started = false;
        loop {
            let input = self.source.fill_buf()?;
            let at_end = input.is_empty();
            if !started && at_end {
                return Ok(None);
            }
            // The parser would skip blank lines too, but then the row's own line would be unknown.
            if !started && matches!(input[0], b'\r' | b'\n') {
                self.consume(1);
                row.0 = self.line;
                continue;
            }
            started = true;
            // A final line break ends any row but one with an open quote, which the parser would let pass.
            let input = if at_end { b"\n" } else { input };
            let (state, read, bytes, cells) =
                self.parser.read_record(input, &mut self.bytes[row.1..], &mut self.ends[row.2..]);
            (row.1, row.2) = (row.1 + bytes, row.2 + cells);
            self.consume(if at_end { 0 } else { read });
            let cause = match state {
                ReadRecordResult::Record if self.bytes[..row.1].trim_ascii().is_empty() => {
                    (row, started) = (Filled(self.line, 0, 0), false);
                    continue;
                }
                ReadRecordResult::Record => return Ok(Some(row)),
                ReadRecordResult::InputEmpty if !at_end => continue,
                ReadRecordResult::InputEmpty | ReadRecordResult::End => "a quote is opened and never closed".to_owned(),
                ReadRecordResult::OutputFull => {
                    format!("the row is longer than the limit of {MAX_LINE_BYTES} bytes; is a quote not closed?")
                }
                ReadRecordResult::OutputEndsFull => format!("the row has more than the limit of {MAX_COLUMNS} cells"),
            };
            return Err(io::Error::new(io::ErrorKind::InvalidData, format!("line {}: {cause}", row.0)));
        }
    }

    /// Moves past bytes, counting LF, CRLF and CR as one line break each.
    fn consume(&mut self, count: usize) {
        let bytes = &self.source.buffer()[..count];
        let follows_return = |at: usize| at.checked_sub(1).map_or(self.after_carriage_return, |it| bytes[it] == b'\r');
        self.line +=
            memchr2_iter(b'\r', b'\n', bytes).filter(|&at| bytes[at] == b'\r' || !follows_return(at)).count() as u64;
        self.after_carriage_return = follows_return(count);
        self.source.consume(count);
    }

    fn read_rows(&mut self) -> io::Result<Rows> {
        let mut rows = Rows { width: self.width, ..Rows::default() };
        while rows.bytes.len() + rows.ends.len() < BLOCK_BYTES {
            let Some(Filled(line, bytes, cells)) = self.read_row()? else {
                self.ended = true;
                break;
            };
            let text = &self.bytes[..bytes];
            if text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text) != self.header {
                rows.rows.push((
                    line,
                    rows.bytes.len()..rows.bytes.len() + bytes,
                    rows.ends.len()..rows.ends.len() + cells,
                ));
                rows.bytes.extend(text);
                rows.ends.extend(&self.ends[..cells]);
            }
        }
        Ok(rows)
    }
}

impl<R: Read> Iterator for Delimited<R> {
    type Item = io::Result<Rows>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.ended).then(|| self.read_rows())
    }
}
