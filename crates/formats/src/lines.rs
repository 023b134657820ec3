//! Cuts a stream into blocks of whole lines, in bounded memory.

use std::io::{self, Read};
use std::iter;

use memchr::{memchr2, memrchr2};

/// Small enough to stay in a core's cache while it is parsed.
const BLOCK_BYTES: usize = 256 << 10;

/// Whole lines, and the number of the first.
pub(crate) struct Block {
    bytes: Vec<u8>,
    first_line: u64,
    limit: usize,
}

impl Block {
    /// Each line that is not blank, with its number: its text, or why it has none.
    pub fn lines(&self) -> impl Iterator<Item = (u64, Result<&str, String>)> {
        let texts = split(&self.bytes).map(|line| {
            if line.len() > self.limit {
                return Err(format!("the line is longer than the limit of {} bytes", self.limit));
            }
            let text = simdutf8::basic::from_utf8(line).map_err(|_| "the text is not UTF-8".to_owned())?;
            // Files that were joined end to end have a byte-order mark in the middle.
            Ok(text.trim_start_matches('\u{feff}'))
        });
        (self.first_line..).zip(texts).filter(|(_, text)| !matches!(text, Ok(text) if text.trim_start().is_empty()))
    }
}

/// The blocks of a stream. A line past the limit is cut short, to be reported by [`Block::lines`].
pub(crate) struct Blocks<R> {
    source: R,
    limit: usize,
    unfinished: Vec<u8>,
    next_line: u64,
    in_long_line: bool,
    ended: bool,
}

impl<R: Read> Blocks<R> {
    pub fn new(source: R, limit: usize) -> Self {
        Self { source, limit, unfinished: Vec::new(), next_line: 1, in_long_line: false, ended: false }
    }

    fn read_block(&mut self) -> io::Result<Block> {
        let mut bytes = std::mem::take(&mut self.unfinished);
        // Growing with an unfinished line keeps the searches for its end linear.
        let wanted = BLOCK_BYTES.max(bytes.len());
        bytes.reserve(wanted);
        self.ended = self.source.by_ref().take(wanted as u64).read_to_end(&mut bytes)? < wanted;
        if self.in_long_line {
            let end = memchr2(b'\n', b'\r', &bytes);
            self.in_long_line = end.is_none();
            bytes.drain(..end.unwrap_or(bytes.len()));
        }
        if !self.ended {
            self.unfinished = bytes.split_off(whole_lines(&bytes));
        }
        let first_line = self.next_line;
        self.next_line += split(&bytes).count() as u64;
        if self.unfinished.len() > self.limit + 1 {
            // Its line break is still to come, as a blank line with the same number.
            self.in_long_line = !self.unfinished.ends_with(b"\r");
            bytes.extend(self.unfinished.drain(..self.unfinished.len() - usize::from(!self.in_long_line)));
        }
        Ok(Block { bytes, first_line, limit: self.limit })
    }
}

impl<R: Read> Iterator for Blocks<R> {
    type Item = io::Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.ended).then(|| self.read_block())
    }
}

/// The length of the finished lines. A final CR may be half of a CRLF, so it finishes nothing yet.
fn whole_lines(bytes: &[u8]) -> usize {
    let settled = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)
}

/// Lines that end in LF, CRLF or CR.
fn split(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, tail) = rest.split_at(memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        rest = tail.strip_prefix(b"\r\n").or(tail.get(1..)).unwrap_or_default();
        Some(line)
    })
}
