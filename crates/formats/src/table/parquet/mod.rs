//! Reads Parquet as rows, so that it shares every rule with CSV. Only the columns in use are decoded.

mod column;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use self::column::{Column, Decoder, MAX_BYTES_AT_ONCE};
use super::cells::Rows;
use crate::source::{Meter, check_expansion};

/// Few, since they are read twice, and once with every column.
const FIRST_ROWS: usize = 64;
const ROWS_AT_ONCE: usize = 2048;
/// Long rows come in shorter runs, since several runs wait in memory.
const USUAL_BYTES_AT_ONCE: usize = 4 << 20;

/// The library recurses into nested groups without a limit of its own, so their number must bound their depth.
const MAX_SCHEMA_SIZE: u64 = 1024;

pub(super) struct Table(SerializedFileReader<File>);

/// A run of rows by column, in which form there is least to hand to another thread.
pub(super) struct Run {
    rows: Range<u64>,
    columns: Vec<Column>,
}

struct Scan<'a> {
    table: &'a Table,
    used: Vec<bool>,
    meter: Meter,
    next_group: usize,
    /// A reader for each used column of the current row group, and how many rows it has left.
    readers: Vec<Option<Decoder>>,
    left: usize,
    next_row: u64,
    next_count: usize,
}

impl Table {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let stored = file.metadata()?.len();
        if schema_size(&file).is_some_and(|size| size > MAX_SCHEMA_SIZE) {
            return Err(io::Error::other(format!(
                "it has more than the limit of {MAX_SCHEMA_SIZE} columns and groups"
            )));
        }
        let reader = SerializedFileReader::new(file)?;
        let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
        check_expansion(stored, chunks.fold(0, |sum, chunk| sum.saturating_add(chunk.uncompressed_size() as u64)))?;
        Ok(Self(reader))
    }

    /// A list is named as a whole, and a member of a struct like `author.id`.
    pub fn header(&self) -> Vec<String> {
        let name = |column: &ColumnDescPtr| match column.max_rep_level() {
            0 => column.path().string(),
            _ => column.path().parts()[0].clone(),
        };
        self.0.metadata().file_metadata().schema_descr().columns().iter().map(name).collect()
    }

    /// The first rows with all their columns, or none if a column cannot be read: it may be one that has no use.
    pub fn first_rows(&self) -> Rows {
        let first = self.rows(vec![true; self.header().len()], Meter::default()).next();
        first.and_then(Result::ok).map(Rows::from).unwrap_or_default()
    }

    /// Rows are numbered from 1, in place of lines.
    pub fn rows(&self, used: Vec<bool>, meter: Meter) -> impl Iterator<Item = io::Result<Run>> {
        let mut scan = Scan {
            table: self,
            used,
            meter,
            next_group: 0,
            readers: Vec::new(),
            left: 0,
            next_row: 1,
            next_count: FIRST_ROWS,
        };
        std::iter::from_fn(move || {
            (scan.left > 0 || scan.next_group < scan.table.0.num_row_groups()).then(|| scan.read_rows())
        })
    }
}

/// How many elements the schema has, if 15 or more. The footer, in compact Thrift, opens with a version and their list.
fn schema_size(mut file: &File) -> Option<u64> {
    let (mut length, mut start) = ([0; 4], [0; 9]);
    file.seek(SeekFrom::End(-8)).and_then(|_| file.read_exact(&mut length)).ok()?;
    let footer = SeekFrom::End(-8 - i64::from(u32::from_le_bytes(length)));
    file.seek(footer).and_then(|_| file.read_exact(&mut start)).ok()?;
    let [0x15, _, 0x19, 0xfc, varint @ ..] = start else { return None };
    let digits = &varint[..=varint.iter().position(|byte| *byte < 0x80)?];
    Some(digits.iter().rev().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7f)))
}

impl Scan<'_> {
    fn open_group(&mut self) -> io::Result<()> {
        let group = self.table.0.get_row_group(self.next_group)?;
        let about = group.metadata();
        let open = |place| Ok(column::decoder(about.column(place).column_descr_ptr(), group.get_column_reader(place)?));
        let readers = self.used.iter().enumerate().map(|(place, used)| used.then(|| open(place)).transpose());
        self.readers = readers.collect::<io::Result<_>>()?;
        self.left = usize::try_from(about.num_rows()).map_err(io::Error::other)?;
        self.meter.advance(about.compressed_size().unsigned_abs());
        self.next_group += 1;
        Ok(())
    }

    fn read_rows(&mut self) -> io::Result<Run> {
        if self.left == 0 {
            self.open_group()?;
        }
        let count = self.left.min(self.next_count);
        self.left -= count;
        let (mut columns, mut bytes) = (Vec::new(), 0);
        for reader in &mut self.readers {
            let column =
                reader.as_mut().map_or(Ok(Column::Unused), |decode| decode(count, MAX_BYTES_AT_ONCE - bytes))?;
            bytes += column.bytes(0..count).len();
            columns.push(column);
        }
        self.next_count = (USUAL_BYTES_AT_ONCE / (bytes / count.max(1)).max(1)).clamp(1, ROWS_AT_ONCE);
        let rows = self.next_row..self.next_row + count as u64;
        self.next_row = rows.end;
        Ok(Run { rows, columns })
    }
}

impl From<Run> for Rows {
    fn from(run: Run) -> Self {
        let (count, width) = (run.rows.clone().count(), run.columns.len());
        let mut bytes = Vec::with_capacity(run.columns.iter().map(|column| column.bytes(0..count).len()).sum());
        let (mut ends, mut rows) = (Vec::with_capacity(count * width), Vec::with_capacity(count));
        for (row, number) in run.rows.enumerate() {
            let (start, first_cell) = (bytes.len(), ends.len());
            for column in &run.columns {
                // Most cells of a table of numbers are empty here, and a call to copy nothing is not free.
                if let cell @ [_, ..] = column.bytes(row..row + 1) {
                    bytes.extend(cell);
                }
                ends.push(bytes.len() - start);
            }
            rows.push((number, start..bytes.len(), first_cell..ends.len()));
        }
        let numbers = |column| if let Column::Numbers(numbers) = column { Some(numbers) } else { None };
        Self { bytes, ends, rows, width, numbers: run.columns.into_iter().map(numbers).collect() }
    }
}
