//! Decodes a Parquet column: to integers if each row holds one `i64`, and otherwise to the text that a CSV would hold.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;
use std::vec;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use crate::table::numbers::{Meaning, Numbers, Step};

/// A dictionary lets a small file repeat a huge value in every row.
pub(super) const MAX_BYTES_AT_ONCE: usize = 256 << 20;
/// More than the widest decimal type has digits.
const MAX_SCALE: i32 = 100;
const USUAL_CELL_BYTES: usize = 20;
const CUT_SHORT: &str = "has fewer values than the table has rows";

/// Decodes more rows of one column of one row group, given how many, and how many bytes of text they may take.
pub(super) type Decoder = Box<dyn FnMut(usize, usize) -> io::Result<Column>>;

/// One column's values for a run of rows.
pub(super) enum Column {
    Unused,
    Numbers(Numbers),
    Text(Cells),
}

/// Cells end to end.
pub(super) struct Cells {
    bytes: Vec<u8>,
    edges: Vec<usize>,
}

/// Values as Parquet stores them, with the levels that place the nulls and the starts of lists.
struct Decoded<V> {
    about: ColumnDescPtr,
    defined: vec::IntoIter<i16>,
    repeated: vec::IntoIter<i16>,
    values: vec::IntoIter<V>,
}

pub(super) fn decoder(about: ColumnDescPtr, reader: ColumnReader) -> Decoder {
    use ColumnReader::*;
    let unsigned = matches!(about.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    let is_decimal = about.converted_type() == ConvertedType::DECIMAL;
    let is_uuid = matches!(about.logical_type_ref(), Some(LogicalType::Uuid));
    let meaning = meaning(&about);
    let write_bytes = move |bytes: &[u8], out: &mut Vec<u8>| match bytes.len() {
        _ if is_uuid => write_uuid(bytes, out),
        ..=16 if is_decimal => write!(out, "{}", meaning.show(big_endian(bytes))),
        _ => out.write_all(bytes),
    };
    match reader {
        BoolColumnReader(it) => text(about, it, |value, out| write!(out, "{value}")),
        Int32ColumnReader(it) if unsigned => integers(about, it, meaning, |value| value.cast_unsigned().into()),
        Int32ColumnReader(it) => integers(about, it, meaning, |&value| value.into()),
        Int64ColumnReader(it) if unsigned => text(about, it, |value, out| write!(out, "{}", value.cast_unsigned())),
        Int64ColumnReader(it) => integers(about, it, meaning, |&value| value),
        Int96ColumnReader(it) => {
            integers(about, it, Meaning::Time { step: Step::Microsecond, is_utc: true }, |value| value.to_micros())
        }
        // The debug form keeps the point, by which an id that a float has rounded is known.
        FloatColumnReader(it) => text(about, it, |value, out| write!(out, "{value:?}")),
        DoubleColumnReader(it) => text(about, it, |value, out| write!(out, "{value:?}")),
        ByteArrayColumnReader(it) => text(about, it, move |value, out| write_bytes(value.data(), out)),
        FixedLenByteArrayColumnReader(it) => text(about, it, move |value, out| write_bytes(value.data(), out)),
    }
}

fn integers<T: DataType>(
    about: ColumnDescPtr,
    mut reader: ColumnReaderImpl<T>,
    meaning: Meaning,
    widen: impl Fn(&T::T) -> i64 + Copy + 'static,
) -> Decoder {
    if about.max_rep_level() > 0 {
        return text(about, reader, move |value, out| write!(out, "{}", meaning.show(widen(value).into())));
    }
    Box::new(move |count, _| {
        let (mut decoded, mut values) = (Decoded::read(&about, &mut reader, count)?, Vec::with_capacity(count));
        for _ in 0..count {
            values.push(decoded.next_value()?.as_ref().map(widen));
        }
        Ok(Column::Numbers(Numbers::new(meaning, values)))
    })
}

/// A null is an empty cell, and a list's items are joined by commas.
fn text<T: DataType>(
    about: ColumnDescPtr,
    mut reader: ColumnReaderImpl<T>,
    write: impl Fn(&T::T, &mut Vec<u8>) -> io::Result<()> + 'static,
) -> Decoder {
    Box::new(move |count, room| {
        let mut decoded = Decoded::read(&about, &mut reader, count)?;
        let mut cells = Cells { bytes: Vec::with_capacity(count * USUAL_CELL_BYTES), edges: vec![0] };
        while cells.edges.len() <= count {
            if let Some(value) = decoded.next_value()? {
                write(&value, &mut cells.bytes)?;
            }
            if cells.bytes.len() > room {
                let problem = format!("takes {count} rows past the limit of {MAX_BYTES_AT_ONCE} bytes of text");
                return Err(fault(&about, problem));
            }
            decoded.repeated.next();
            match decoded.repeated.as_slice().first() {
                Some(1..) => cells.bytes.push(b','),
                _ => cells.edges.push(cells.bytes.len()),
            }
        }
        Ok(Column::Text(cells))
    })
}

impl Column {
    /// Empty, unless the column is text.
    #[inline]
    pub fn bytes(&self, rows: Range<usize>) -> &[u8] {
        match self {
            Self::Text(cells) => &cells.bytes[cells.edges[rows.start]..cells.edges[rows.end]],
            Self::Unused | Self::Numbers(_) => &[],
        }
    }
}

impl<V> Decoded<V> {
    fn read<T: DataType<T = V>>(
        about: &ColumnDescPtr,
        reader: &mut ColumnReaderImpl<T>,
        count: usize,
    ) -> io::Result<Self> {
        let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(count, Some(&mut defined), Some(&mut repeated), &mut values)?;
        if rows != count {
            return Err(fault(about, CUT_SHORT));
        }
        let (defined, repeated, values) = (defined.into_iter(), repeated.into_iter(), values.into_iter());
        Ok(Self { about: about.clone(), defined, repeated, values })
    }

    /// `None` is a null.
    #[inline(always)]
    fn next_value(&mut self) -> io::Result<Option<V>> {
        let is_present = self.defined.next().is_none_or(|depth| depth == self.about.max_def_level());
        is_present.then(|| self.values.next().ok_or_else(|| fault(&self.about, CUT_SHORT))).transpose()
    }
}

#[cold]
fn fault(about: &ColumnDescriptor, problem: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("the column {:?} {problem}", about.path().string()))
}

fn meaning(about: &ColumnDescriptor) -> Meaning {
    let (step, is_utc) = match (about.logical_type_ref(), about.converted_type()) {
        (Some(LogicalType::Timestamp(stamp)), _) => {
            let step = match stamp.unit {
                TimeUnit::MILLIS => Step::Millisecond,
                TimeUnit::MICROS => Step::Microsecond,
                TimeUnit::NANOS => Step::Nanosecond,
            };
            (step, stamp.is_adjusted_to_u_t_c)
        }
        (_, ConvertedType::TIMESTAMP_MILLIS) => (Step::Millisecond, true),
        (_, ConvertedType::TIMESTAMP_MICROS) => (Step::Microsecond, true),
        (_, ConvertedType::DATE) => (Step::Day, false),
        (_, ConvertedType::DECIMAL) if about.type_scale() > 0 => {
            return Meaning::Decimal { scale: about.type_scale().min(MAX_SCALE) as usize };
        }
        _ => return Meaning::Whole,
    };
    Meaning::Time { step, is_utc }
}

fn write_uuid(bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let dash = |at| if [4, 6, 8, 10].contains(&at) { "-" } else { "" };
    bytes.iter().enumerate().try_for_each(|(at, byte)| write!(out, "{}{byte:02x}", dash(at)))
}

/// In two's complement, of up to 16 bytes.
fn big_endian(bytes: &[u8]) -> i128 {
    let sign = if bytes.first().is_some_and(|byte| *byte >= 0x80) { -1 } else { 0 };
    bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte))
}
