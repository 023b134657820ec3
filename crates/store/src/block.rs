//! Blocks, the log's unit of storage: a run of encoded events, and the entry that gives it its place.

use std::ops::RangeInclusive;

use ebbtide_events::{Event, Time};
use rusqlite::{Connection, Params, params};
use xxhash_rust::xxh3::xxh3_64;

use crate::codec;
use crate::database::PAGE_BYTES;
use crate::error::{Result, StoreError};

/// A block is full from this size on.
pub(crate) const BLOCK_BYTES: usize = 512 << 10;
/// The `import` of the entries that are in the log.
pub(crate) const VISIBLE: i64 = 0;

/// A block being filled.
pub(crate) struct Block {
    pub bytes: Vec<u8>,
    /// How many events it holds.
    pub count: u64,
    earliest: Time,
    latest: Time,
    unsettled: bool,
}

/// What an event adds to its block's entry.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub time: Time,
    unsettles: bool,
}

/// What is known of a stored block without reading it.
pub(crate) struct Entry {
    import: i64,
    /// How many events the log had received when this block's last one came.
    pub position: u64,
    block: i64,
    pub size: usize,
    checksum: i64,
    /// The span of its events' times.
    pub times: RangeInclusive<Time>,
    pub stored_at: Time,
    pub unsettled: bool,
}

impl Mark {
    pub fn of(event: &Event) -> Self {
        Self { time: event.time(), unsettles: matches!(event, Event::Delete(_) | Event::Forget(_)) }
    }
}

impl Block {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), count: 0, earliest: Time::MAX, latest: Time::MIN, unsettled: false }
    }

    pub fn of(events: &[Event]) -> Self {
        let mut block = Self::with_capacity(0);
        for event in events {
            codec::encode(event, &mut block.bytes);
            block.note(Mark::of(event));
        }
        block
    }

    /// Adds an event that has been [encoded](codec::encode) already.
    pub fn push(&mut self, mark: Mark, encoded: &[u8]) {
        self.bytes.extend_from_slice(encoded);
        self.note(mark);
    }

    fn note(&mut self, mark: Mark) {
        self.count += 1;
        self.earliest = self.earliest.min(mark.time);
        self.latest = self.latest.max(mark.time);
        self.unsettled |= mark.unsettles;
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= BLOCK_BYTES
    }

    /// Stores the block, unless it is empty.
    pub fn insert(&self, connection: &Connection, import: i64, position: u64, stored_at: Time) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        let mut content = connection.prepare_cached("INSERT INTO block (padding, events) VALUES (zeroblob(?), ?)")?;
        let block = content.insert(params![PAGE_BYTES, self.bytes])?;
        connection.prepare_cached("INSERT INTO entry VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(params![
            import,
            position,
            block,
            self.bytes.len(),
            checksum(&self.bytes),
            self.earliest.micros(),
            self.latest.micros(),
            stored_at.micros(),
            self.unsettled
        ])?;
        Ok(())
    }
}

impl Entry {
    /// The entries that `clauses` choose: SQL from after `WHERE` to the end.
    pub fn select(connection: &Connection, clauses: &'static str, values: impl Params) -> Result<Vec<Self>> {
        let mut query = connection.prepare_cached(&format!("SELECT * FROM entry WHERE {clauses}"))?;
        let entries = query.query_map(values, |row| {
            let time = |column| row.get(column).map(Time::from_micros);
            Ok(Self {
                import: row.get(0)?,
                position: row.get(1)?,
                block: row.get(2)?,
                size: row.get(3)?,
                checksum: row.get(4)?,
                times: time(5)?..=time(6)?,
                stored_at: time(7)?,
                unsettled: row.get(8)?,
            })
        })?;
        Ok(entries.collect::<Result<_, _>>()?)
    }

    /// The whole log, in order.
    pub fn all(connection: &Connection) -> Result<Vec<Self>> {
        Self::select(connection, "import = 0 ORDER BY position", [])
    }

    /// Lends the block's bytes to `read`. They are empty if upkeep has replaced the block since the entry was read.
    pub fn with_bytes<T>(&self, connection: &Connection, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let mut query = connection.prepare_cached("SELECT events FROM block WHERE id = ?")?;
        let mut rows = query.query([self.block])?;
        let Some(row) = rows.next()? else { return Ok(read(&[])) };
        let sound = row.get_ref(0)?.as_blob().ok().filter(|bytes| checksum(bytes) == self.checksum);
        sound.map(read).ok_or_else(|| self.damaged())
    }

    pub fn events(&self, connection: &Connection) -> Result<Vec<Event>> {
        let events = self.with_bytes(connection, codec::decode_all)?;
        events.filter(|events| !events.is_empty()).ok_or_else(|| self.damaged())
    }

    pub fn remove(&self, connection: &Connection) -> Result<()> {
        connection.prepare_cached("DELETE FROM block WHERE id = ?")?.execute([self.block])?;
        let mut unlist = connection.prepare_cached("DELETE FROM entry WHERE import = ? AND position = ?")?;
        unlist.execute(params![self.import, self.position])?;
        Ok(())
    }

    fn damaged(&self) -> StoreError {
        StoreError::Damaged(format!("the block ending at event {} is unreadable", self.position))
    }
}

/// Signed, as SQLite's integers are.
pub(crate) fn checksum(bytes: &[u8]) -> i64 {
    xxh3_64(bytes).cast_signed()
}
