//! What is made from the log and can be made again: a snapshot of its fold, and the published model.
//!
//! To this crate both are only bytes. One that is missing, damaged or out of date reads as absent.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use memmap2::Mmap;
use rusqlite::{OptionalExtension, params};
use xxhash_rust::xxh3::Xxh3;

use crate::block::checksum;
use crate::database::Durable;
use crate::error::{Result, StoreError};
use crate::files;
use crate::log::{Head, Store};

const FILE: &str = "history.snapshot";
const DRAFT: &str = "history.snapshot.part";

/// The log's fold up to a position.
pub struct Snapshot {
    /// What was saved, mapped into memory.
    pub bytes: Bytes,
    /// Where to read on from.
    pub position: u64,
}

struct Mapped(Arc<Mmap>);

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Store {
    /// Takes what has been read of any snapshot out of this process's memory. It comes back if it is read again.
    #[cfg_attr(unix, expect(unsafe_code))]
    pub fn release_snapshot_pages(&self) {
        let mut maps = self.maps.lock();
        maps.retain(|_, map| map.strong_count() > 0);
        #[cfg(unix)]
        for map in maps.values().filter_map(Weak::upgrade) {
            // SAFETY: the map is shared and read-only, so its pages come back from the file unchanged.
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    /// The snapshot that this `version` of the program saved in `epoch`, if it is sound.
    pub fn snapshot(&self, version: &str, epoch: u64) -> Result<Option<Snapshot>, StoreError> {
        let expected: Option<(u64, i64)> = self.database.read(|view| {
            let sql = "SELECT position, checksum FROM snapshot WHERE version = ? AND epoch = ?";
            Ok(view.query_row(sql, params![version, epoch], |row| row.try_into()).optional()?)
        })?;
        Ok(expected.and_then(|(position, expected)| {
            let file = File::open(self.folder().join(FILE)).ok()?;
            (file_checksum(&file).ok()? == expected).then_some(())?;
            // A second map of one file would count twice towards the process's memory.
            let mut maps = self.maps.lock();
            let map = maps.get(&expected).and_then(Weak::upgrade).or_else(|| map(&file).ok())?;
            maps.insert(expected, Arc::downgrade(&map));
            Some(Snapshot { bytes: Bytes::from_owner(Mapped(map)), position })
        }))
    }

    /// Saves what `fill` writes as the fold of the log up to `head`, and tells whether it did. It does not if events
    /// have been removed since, or if another process is at work on the log.
    pub fn save_snapshot(
        &self,
        version: &str,
        head: Head,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<bool, StoreError> {
        let Some(_alone) = self.upkeep.exclusive_if_free()? else { return Ok(false) };
        if self.head()?.epoch != head.epoch {
            return Ok(false);
        }
        let path = self.folder().join(FILE);
        files::replace(&path, &self.folder().join(DRAFT), fill)?;
        let checksum = File::open(&path).and_then(|file| file_checksum(&file)).map_err(StoreError::at(&path))?;
        self.database.write(Durable::Later, |connection| {
            let row = params![version, head.position, head.epoch, checksum];
            connection.execute("DELETE FROM snapshot", [])?;
            Ok(connection.execute("INSERT INTO snapshot VALUES (?, ?, ?, ?)", row)? > 0)
        })
    }

    pub(crate) fn drop_snapshot(&self) -> Result<()> {
        [FILE, DRAFT].into_iter().try_for_each(|name| files::remove(&self.folder().join(name)))
    }

    /// The published model, if it is sound.
    pub fn model(&self) -> Result<Option<Vec<u8>>, StoreError> {
        let row: Option<(i64, Vec<u8>)> = self.database.read(|view| {
            Ok(view.query_row("SELECT checksum, bytes FROM model", [], |row| row.try_into()).optional()?)
        })?;
        Ok(row.and_then(|(expected, bytes)| (checksum(&bytes) == expected).then_some(bytes)))
    }

    /// Replaces the model, erases the old one, and returns the new [`Head::model`].
    pub fn publish_model(&self, bytes: &[u8]) -> Result<u64, StoreError> {
        let Some(upstream) = self.upstream()? else { return self.replace_model(bytes) };
        upstream.publish_model(self, bytes)?;
        Ok(self.head()?.model)
    }

    pub(crate) fn replace_model(&self, bytes: &[u8]) -> Result<u64> {
        let serial = self.database.write(Durable::Now, |connection| {
            connection.execute("DELETE FROM model", [])?;
            let sql = "INSERT INTO model (checksum, bytes) VALUES (?, ?) RETURNING serial";
            Ok(connection.query_row(sql, params![checksum(bytes), bytes], |row| row.get(0))?)
        })?;
        match self.database.drop_old_pages() {
            // The model is published all the same, and later writes overwrite the old pages.
            Ok(()) | Err(StoreError::Busy) => Ok(serial),
            Err(error) => Err(error),
        }
    }
}

/// Reads the file rather than its map, so that the pages nobody asks for never become resident.
fn file_checksum(file: &File) -> io::Result<i64> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(256 << 10, file), Xxh3::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hasher.digest().cast_signed())
}

#[expect(unsafe_code)]
fn map(file: &File) -> io::Result<Arc<Mmap>> {
    // SAFETY: the file is private, and is only ever replaced or unlinked, never changed in place.
    Ok(Arc::new(unsafe { Mmap::map(file)? }))
}
