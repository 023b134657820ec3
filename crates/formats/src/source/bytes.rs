//! Counts an input's bytes and unpacks them, within a limit.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
/// Real files expand by 5 to 30 times.
const MAX_EXPANSION: u64 = 500;
/// Below this size any expansion is harmless.
const FREE_BYTES: u64 = 64 << 20;

/// Counts the bytes read, as stored and as unpacked. Clones share the counts.
#[derive(Clone, Default)]
pub(crate) struct Meter {
    stored: Arc<AtomicU64>,
    unpacked: Arc<AtomicU64>,
    pub total: Option<u64>,
}

pub(crate) struct Stored<R>(R, Meter);
struct Unpacked<R>(R, Meter);

impl Meter {
    pub fn read(&self) -> u64 {
        self.stored.load(Relaxed).min(self.total.unwrap_or(u64::MAX))
    }

    pub fn advance(&self, bytes: u64) {
        self.stored.fetch_add(bytes, Relaxed);
    }

    /// Counts what is read from storage.
    pub fn watch<R>(&self, stored: R) -> Stored<R> {
        Stored(stored, self.clone())
    }

    /// Fails once far more has been unpacked than was read from storage.
    pub fn limit<R: Read>(&self, unpacked: R) -> impl Read + use<R> {
        Unpacked(unpacked, self.clone())
    }
}

impl<R: Read> Read for Stored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.advance(count as u64))
    }
}

impl<R: Seek> Seek for Stored<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, Meter { stored, unpacked, .. }) = (self.0.read(buffer)?, &self.1);
        unpacked.fetch_add(count as u64, Relaxed);
        check_expansion(stored.load(Relaxed), unpacked.load(Relaxed)).map(|()| count)
    }
}

pub(crate) fn check_expansion(stored: u64, unpacked: u64) -> io::Result<()> {
    if unpacked > FREE_BYTES.max(stored.saturating_mul(MAX_EXPANSION)) {
        return Err(io::Error::other(format!("it unpacks to more than the limit of {MAX_EXPANSION} times its size")));
    }
    Ok(())
}

/// Up to `count` first bytes, and the whole stream again.
pub(crate) fn peek<R: Read>(mut source: R, count: u64) -> io::Result<(Vec<u8>, impl Read + use<R>)> {
    let mut start = Vec::new();
    source.by_ref().take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(source)))
}

/// Unpacks gzip and Zstandard. They are known by their first bytes, since a pipe has no name.
pub(crate) fn unpack<'a>(stored: impl Read + 'a, meter: &Meter) -> io::Result<Box<dyn Read + 'a>> {
    let (magic, whole) = peek(meter.watch(stored), ZSTD_MAGIC.len() as u64)?;
    Ok(if magic.starts_with(GZIP_MAGIC) {
        Box::new(meter.limit(flate2::read::MultiGzDecoder::new(whole)))
    } else if magic == ZSTD_MAGIC {
        Box::new(meter.limit(zstd::Decoder::new(whole)?))
    } else {
        Box::new(whole)
    })
}
