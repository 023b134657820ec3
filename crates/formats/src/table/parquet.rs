//! Reads Parquet as rows of text, so that it shares every rule with CSV. Only the columns in use are decoded.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::cells::Rows;
use crate::source::{Meter, check_expansion};

/// Few, since they are read twice, and once with every column.
const FIRST_ROWS: usize = 64;
const ROWS_AT_ONCE: usize = 2048;
const USUAL_CELL_BYTES: usize = 20;
/// A dictionary lets a small file repeat a huge value in every row.
const MAX_BYTES_AT_ONCE: usize = 256 << 20;

/// The library recurses into nested groups without a limit of its own, so their number must bound their depth.
const MAX_SCHEMA_SIZE: u64 = 1024;

pub(super) struct Table(SerializedFileReader<File>);

/// One column's cells for a run of rows, end to end.
struct Cells {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

struct Scan<'a> {
    table: &'a Table,
    used: Vec<bool>,
    meter: Meter,
    next_group: usize,
    /// A reader for each used column of the current row group, and how many rows it has left.
    readers: Vec<Option<(ColumnDescPtr, ColumnReader)>>,
    left: usize,
    next_row: u64,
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
        first.and_then(Result::ok).unwrap_or_default()
    }

    /// Rows are numbered from 1, in place of lines.
    pub fn rows(&self, used: Vec<bool>, meter: Meter) -> impl Iterator<Item = io::Result<Rows>> {
        let mut scan = Scan { table: self, used, meter, next_group: 0, readers: Vec::new(), left: 0, next_row: 1 };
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
        let open = |column| Ok((about.column(column).column_descr_ptr(), group.get_column_reader(column)?));
        let readers = self.used.iter().enumerate().map(|(column, used)| used.then(|| open(column)).transpose());
        self.readers = readers.collect::<io::Result<_>>()?;
        self.left = usize::try_from(about.num_rows()).map_err(io::Error::other)?;
        self.meter.advance(about.compressed_size().unsigned_abs());
        self.next_group += 1;
        Ok(())
    }

    fn read_rows(&mut self) -> io::Result<Rows> {
        if self.left == 0 {
            self.open_group()?;
        }
        let count = self.left.min(if self.next_row == 1 { FIRST_ROWS } else { ROWS_AT_ONCE });
        self.left -= count;
        let read = |reader: &mut Option<_>| {
            reader.as_mut().map(|(about, reader)| read_column(about, reader, count)).transpose()
        };
        let columns = self.readers.iter_mut().map(read).collect::<io::Result<Vec<_>>>()?;
        let mut rows = Rows {
            bytes: Vec::with_capacity(columns.iter().flatten().map(|cells| cells.bytes.len()).sum()),
            ends: Vec::with_capacity(count * columns.len()),
            rows: Vec::with_capacity(count),
            width: columns.len(),
        };
        for row in 0..count {
            let (start, first_cell) = (rows.bytes.len(), rows.ends.len());
            for cells in &columns {
                rows.bytes.extend(cells.as_ref().map_or(&[][..], |cells| cells.get(row)));
                rows.ends.push(rows.bytes.len() - start);
            }
            rows.rows.push((self.next_row, start..rows.bytes.len(), first_cell..rows.ends.len()));
            self.next_row += 1;
        }
        Ok(rows)
    }
}

impl Cells {
    fn get(&self, row: usize) -> &[u8] {
        &self.bytes[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }
}

fn read_column(about: &ColumnDescPtr, reader: &mut ColumnReader, count: usize) -> io::Result<Cells> {
    use ColumnReader::*;
    let unsigned = matches!(about.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    match reader {
        BoolColumnReader(it) => read_values(about, it, count, |value, out| write!(out, "{value}")),
        Int32ColumnReader(it) => read_values(about, it, count, |&value, out| {
            write_integer(about, if unsigned { value.cast_unsigned().into() } else { value.into() }, out)
        }),
        Int64ColumnReader(it) => read_values(about, it, count, |&value, out| {
            write_integer(about, if unsigned { value.cast_unsigned().into() } else { value.into() }, out)
        }),
        Int96ColumnReader(it) => {
            read_values(about, it, count, |value, out| write_time(i128::from(value.to_micros()) * 1000, true, out))
        }
        // The debug form keeps the point, by which an id that a float has rounded is known.
        FloatColumnReader(it) => read_values(about, it, count, |value, out| write!(out, "{value:?}")),
        DoubleColumnReader(it) => read_values(about, it, count, |value, out| write!(out, "{value:?}")),
        ByteArrayColumnReader(it) => read_values(about, it, count, |value, out| write_bytes(about, value.data(), out)),
        FixedLenByteArrayColumnReader(it) => {
            read_values(about, it, count, |value, out| write_bytes(about, value.data(), out))
        }
    }
}

/// A null is an empty cell, and a list's items are joined by commas.
fn read_values<T: DataType>(
    about: &ColumnDescriptor,
    reader: &mut ColumnReaderImpl<T>,
    count: usize,
    write: impl Fn(&T::T, &mut Vec<u8>) -> io::Result<()>,
) -> io::Result<Cells> {
    let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (_, _, levels) = reader.read_records(count, Some(&mut defined), Some(&mut repeated), &mut values)?;
    let mut cells = Cells { bytes: Vec::with_capacity(count * USUAL_CELL_BYTES), ends: Vec::with_capacity(count) };
    let mut values = values.iter();
    for level in 0..levels {
        let is_present = defined.get(level).is_none_or(|&depth| depth == about.max_def_level());
        if let Some(value) = is_present.then(|| values.next()).flatten() {
            write(value, &mut cells.bytes)?;
        }
        match repeated.get(level + 1) {
            Some(1..) => cells.bytes.push(b','),
            _ => cells.ends.push(cells.bytes.len()),
        }
        if cells.bytes.len() > MAX_BYTES_AT_ONCE {
            return Err(fault(
                about,
                format!("holds more than the limit of {MAX_BYTES_AT_ONCE} bytes in {count} rows"),
            ));
        }
    }
    if cells.ends.len() == count { Ok(cells) } else { Err(fault(about, "has fewer values than the table has rows")) }
}

fn fault(about: &ColumnDescriptor, problem: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("the column {:?} {problem}", about.path().string()))
}

#[inline]
fn write_integer(about: &ColumnDescriptor, value: i128, out: &mut Vec<u8>) -> io::Result<()> {
    match (about.logical_type_ref(), about.converted_type()) {
        (Some(LogicalType::Timestamp(stamp)), _) => {
            let nanos = match stamp.unit {
                TimeUnit::MILLIS => 1_000_000,
                TimeUnit::MICROS => 1_000,
                TimeUnit::NANOS => 1,
            };
            write_time(value * nanos, stamp.is_adjusted_to_u_t_c, out)
        }
        (_, ConvertedType::TIMESTAMP_MILLIS) => write_time(value * 1_000_000, true, out),
        (_, ConvertedType::TIMESTAMP_MICROS) => write_time(value * 1_000, true, out),
        (_, ConvertedType::DATE) => write_time(value * SignedDuration::from_hours(24).as_nanos(), false, out),
        (_, ConvertedType::DECIMAL) if about.type_scale() > 0 => {
            write!(out, "{}", value as f64 / 10_f64.powi(about.type_scale()))
        }
        _ => write_digits(value, out),
    }
}

fn write_digits(value: i128, out: &mut Vec<u8>) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    // 64 bits are written several times as fast.
    out.write_all(
        if let Ok(short) = u64::try_from(value) { digits.format(short) } else { digits.format(value) }.as_bytes(),
    )
}

fn write_time(nanos: i128, is_utc: bool, out: &mut Vec<u8>) -> io::Result<()> {
    // Unix time is the quickest to write and read again, in the years that it is read for.
    if is_utc && (10_i128.pow(17)..10_i128.pow(19) / 2).contains(&nanos) {
        return write_digits((nanos as u64 / 1000).into(), out);
    }
    match Timestamp::from_nanosecond(nanos) {
        Ok(time) if is_utc => write!(out, "{time}"),
        Ok(time) => write!(out, "{}", Offset::UTC.to_datetime(time)),
        Err(_) => write!(out, "out of range"),
    }
}

fn write_bytes(about: &ColumnDescriptor, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    match (about.logical_type_ref(), about.converted_type()) {
        (Some(LogicalType::Uuid), _) => bytes
            .iter()
            .enumerate()
            .try_for_each(|(at, byte)| write!(out, "{}{byte:02x}", if [4, 6, 8, 10].contains(&at) { "-" } else { "" })),
        (_, ConvertedType::DECIMAL) if bytes.len() <= 16 => {
            let sign = if bytes.first().is_some_and(|byte| *byte >= 0x80) { -1 } else { 0 };
            write_integer(about, bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte)), out)
        }
        _ => out.write_all(bytes),
    }
}
