//! From stored bytes to records: unpacking, decoding, and cutting into lines or JSON elements.

mod archive;
mod bytes;
mod elements;
mod lines;

use std::io::{self, Cursor, Read};
use std::ops::Range;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use self::archive::{Archive, base_name};
pub(crate) use self::bytes::{Meter, check_expansion, peek, unpack};
pub(crate) use self::elements::Elements;
pub(crate) use self::lines::Lines;

/// The longest record of another program. A page of 500 tweets with all its expansions is about 3 MB.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
/// Small enough to stay in a core's cache while it is parsed.
pub(crate) const BLOCK_BYTES: usize = 256 << 10;
const HEAD_BYTES: usize = 64 << 10;

/// A text whose start can be looked at before it is read.
pub(crate) struct Text<'a> {
    pub head: Vec<u8>,
    rest: Box<dyn Read + 'a>,
}

impl<'a> Text<'a> {
    /// UTF-8 with an optional byte-order mark, unless `encoding` says otherwise.
    pub fn open(source: impl Read + 'a, encoding: Option<&'static Encoding>) -> io::Result<Self> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_sniffing(false).strip_bom(true);
        let (mut head, mut rest) = (Vec::new(), decoder.build(source));
        rest.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        Ok(Self { head, rest: Box::new(rest) })
    }

    pub fn into_reader(self) -> impl Read + 'a {
        Cursor::new(self.head).chain(self.rest)
    }

    /// The first lines that are not blank, trimmed. The last may be incomplete.
    pub fn first_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.head.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
    }

    /// The JSON records: one on each line, or else the elements of arrays and objects that span lines.
    pub fn json_blocks(self) -> Box<dyn Iterator<Item = io::Result<Block>> + 'a> {
        let first = self.first_lines().next().unwrap_or_default();
        let whole_line = first.len() < HEAD_BYTES / 2;
        let spans_lines = whole_line && matches!(first, [b'{'] | [b'{', .., b'{' | b'[' | b',']);
        if first.starts_with(b"[") || spans_lines {
            Box::new(Elements::new(self.into_reader(), None))
        } else {
            Box::new(Lines::new(self.into_reader(), MAX_RECORD_BYTES))
        }
    }
}

/// Whole records.
pub(crate) struct Block {
    bytes: Vec<u8>,
    /// Each record's first line, and its place in `bytes`.
    spans: Vec<(u64, Range<usize>)>,
    limit: usize,
    /// These are the last lines of the stream, where a recording may have been stopped in mid-record.
    ends_capture: bool,
}

impl Block {
    /// Each record that is not blank, with its line: its text, or why it has none.
    pub fn records(&self) -> impl Iterator<Item = (u64, Result<&str, String>)> {
        let texts = self.spans.iter().map(|(line, span)| (*line, self.text(&self.bytes[span.clone()])));
        texts.filter(|(_, text)| !matches!(text, Ok(text) if text.trim_start().is_empty()))
    }

    /// Whether this is the stream's very last line.
    pub fn ends_capture_at(&self, line: u64) -> bool {
        self.ends_capture && self.spans.last().is_some_and(|(last, _)| *last == line)
    }

    fn text<'a>(&self, record: &'a [u8]) -> Result<&'a str, String> {
        if record.len() > self.limit {
            return Err(format!("the record is longer than the limit of {} bytes", self.limit));
        }
        // Files that were joined end to end have a byte-order mark in the middle.
        Ok(utf8(record)?.trim_start_matches('\u{feff}'))
    }
}

pub(crate) fn utf8(bytes: &[u8]) -> Result<&str, String> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| match error.error_len() {
        Some(_) => "the text is not UTF-8".to_owned(),
        None => "the text is not UTF-8, or is cut off within a character".to_owned(),
    })
}
