//! Cuts JSON arrays into blocks of whole elements, in bounded memory.
//!
//! It only finds where elements end. The parser that reads each one judges it.

use std::io::{self, Read};

use memchr::{memchr2, memmem};

use super::{BLOCK_BYTES, Block, MAX_RECORD_BYTES};

/// The objects of a stream that stand alone or in an outermost array.
pub(crate) struct Elements<R> {
    source: R,
    /// If set, only the one array after this text is read.
    marker: Option<&'static str>,
    /// From the start of the element being scanned.
    unfinished: Vec<u8>,
    scanner: Scanner,
    started: bool,
    ended: bool,
}

#[derive(Default)]
struct Scanner {
    at: usize,
    line_breaks: u64,
    /// The line and offset of the element being scanned.
    element: Option<(u64, usize)>,
    depth: usize,
    in_string: bool,
    in_array: bool,
    closed_array: bool,
}

impl<R: Read> Elements<R> {
    pub fn new(source: R, marker: Option<&'static str>) -> Self {
        Self { source, marker, unfinished: Vec::new(), scanner: Scanner::default(), started: false, ended: false }
    }

    fn read_block(&mut self) -> io::Result<Block> {
        let mut bytes = std::mem::take(&mut self.unfinished);
        bytes.reserve(BLOCK_BYTES);
        self.ended = self.source.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut bytes)? < BLOCK_BYTES;
        if let (false, Some(marker)) = (std::mem::replace(&mut self.started, true), self.marker) {
            self.scanner.skip_to_array(&bytes, marker)?;
        }
        let mut spans = Vec::new();
        while !(self.scanner.closed_array && self.marker.is_some()) && self.scanner.at < bytes.len() {
            spans.extend(self.scanner.step(&bytes)?);
        }
        self.ended |= self.scanner.closed_array && self.marker.is_some();
        if self.ended && (self.scanner.in_array || self.scanner.element.is_some()) {
            return Err(self.scanner.error("the file ends before its JSON does"));
        }
        let keep = self.scanner.element.as_mut().map_or(bytes.len(), |(_, start)| std::mem::take(start));
        if bytes.len() - keep > MAX_RECORD_BYTES {
            return Err(self
                .scanner
                .error(&format!("the record is longer than the limit of {MAX_RECORD_BYTES} bytes")));
        }
        self.scanner.at = self.scanner.at.saturating_sub(keep);
        self.unfinished = if keep == 0 { std::mem::take(&mut bytes) } else { bytes.split_off(keep) };
        Ok(Block { bytes, spans, limit: MAX_RECORD_BYTES, ends_capture: false })
    }
}

impl<R: Read> Iterator for Elements<R> {
    type Item = io::Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.ended).then(|| self.read_block())
    }
}

impl Scanner {
    fn error(&self, cause: &str) -> io::Error {
        let line = self.element.map_or(self.line_breaks + 1, |(line, _)| line);
        io::Error::new(io::ErrorKind::InvalidData, format!("line {line}: {cause}"))
    }

    fn skip_to_array(&mut self, bytes: &[u8], marker: &str) -> io::Result<()> {
        let array =
            memmem::find(bytes, marker.as_bytes()).and_then(|at| Some(at + memchr::memchr(b'[', &bytes[at..])?));
        self.at = array.ok_or_else(|| self.error(&format!("expected a list after {marker}")))?;
        self.line_breaks = memchr::memchr_iter(b'\n', &bytes[..self.at]).count() as u64;
        Ok(())
    }

    /// Moves on, and returns the element that ended, if one did.
    fn step(&mut self, bytes: &[u8]) -> io::Result<Option<(u64, std::ops::Range<usize>)>> {
        if self.in_string {
            let found = memchr2(b'"', b'\\', &bytes[self.at..]).map(|offset| self.at + offset);
            self.in_string = found.is_none_or(|at| bytes[at] == b'\\');
            // An escaped byte may lie in the next block.
            self.at = found.map_or(bytes.len(), |at| at + 1 + usize::from(self.in_string));
        } else {
            self.structure(bytes[self.at])?;
            self.at += 1;
        }
        let ended = self.element.take_if(|_| self.depth == 0 && !self.in_string);
        Ok(ended.map(|(line, start)| (line, start..self.at)))
    }

    fn structure(&mut self, byte: u8) -> io::Result<()> {
        let between = self.element.is_none();
        match byte {
            b'\n' => self.line_breaks += 1,
            b' ' | b'\t' | b'\r' | b',' => {}
            b'[' if between && !self.in_array => self.in_array = true,
            b']' if between && self.in_array => (self.in_array, self.closed_array) = (false, true),
            b'{' | b'[' | b'"' => {
                self.element.get_or_insert((self.line_breaks + 1, self.at));
                self.in_string = byte == b'"';
                self.depth += usize::from(!self.in_string);
            }
            _ if between => return Err(self.error(&format!("expected a JSON object, found `{}`", byte.escape_ascii()))),
            b'}' | b']' => self.depth -= 1,
            _ => {}
        }
        Ok(())
    }
}
