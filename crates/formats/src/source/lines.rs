//! Cuts a stream into blocks of whole lines, in bounded memory.

use std::io::{self, Read};
use std::iter;
use std::ops::Range;

use memchr::{memchr2, memrchr2};

use super::{BLOCK_BYTES, Block};

/// The blocks of a stream. A line past the limit is cut short, to be reported by [`Block::records`].
pub(crate) struct Lines<R> {
    source: R,
    limit: usize,
    unfinished: Vec<u8>,
    next_line: u64,
    in_long_line: bool,
    ended: bool,
}

impl<R: Read> Lines<R> {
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
        let mut spans = Vec::new();
        for line in split(&bytes) {
            if !line.is_empty() {
                spans.push((self.next_line, line));
            }
            self.next_line += 1;
        }
        if self.unfinished.len() > self.limit + 1 {
            // Its line break is still to come, as a blank line with the same number.
            self.in_long_line = !self.unfinished.ends_with(b"\r");
            let start = bytes.len();
            bytes.extend(self.unfinished.drain(..self.unfinished.len() - usize::from(!self.in_long_line)));
            spans.push((self.next_line, start..bytes.len()));
        }
        Ok(Block { bytes, spans, limit: self.limit, ends_capture: self.ended })
    }
}

impl<R: Read> Iterator for Lines<R> {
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
fn split(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    iter::from_fn(move || {
        let rest = bytes.get(start..).filter(|rest| !rest.is_empty())?;
        let line = start..start + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        start = line.end + if bytes[line.end..].starts_with(b"\r\n") { 2 } else { 1 };
        Some(line)
    })
}
