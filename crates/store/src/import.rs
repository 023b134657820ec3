//! Bulk loading: many short transactions, which become visible together.

use std::fs::File;
use std::mem;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use ebbtide_events::{Event, Time};
use rusqlite::params;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::block::{BLOCK_BYTES, Block, Entry};
use crate::codec::{self, Fingerprint};
use crate::database::{Database, Durable};
use crate::erased::Erased;
use crate::error::{Result, StoreError};
use crate::files;
use crate::log::{Store, advance};
use crate::prepared::{Item, Prepared};
use crate::repeats::Repeats;
use crate::replica::Update;

/// Bounds both the blocks waiting to be written and those in one transaction.
const QUEUE: usize = 16;
/// Leaves room for the event that fills a block.
const CAPACITY: usize = BLOCK_BYTES + BLOCK_BYTES / 8;

/// An import under way. Nothing of it is visible before [`commit`](Self::commit), and dropping it keeps nothing.
pub struct Import<'a> {
    store: &'a Store,
    id: i64,
    block: Block,
    writer: Option<Writer>,
    /// The events of the blocks that have been recalled, which have left `unread`.
    stored: FxHashSet<Fingerprint>,
    added: Repeats,
    unread: Vec<Entry>,
    /// The last erasure that all of its events were checked against.
    checked: i64,
    totals: Imported,
    _running: File,
}

/// What became of an import's events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Imported {
    /// Added to the log.
    pub new: u64,
    /// Already there, or earlier in this import.
    pub repeated: u64,
    /// Turned away, since they were deleted or forgotten before.
    pub erased: u64,
}

impl Store {
    /// Starts an import, after clearing away any that was killed.
    pub fn import(&self) -> Result<Import<'_>, StoreError> {
        self.discard_dead_imports()?;
        let running = self.importing.shared()?;
        let (unread, checked) = self.database.read(|view| Ok((Entry::all(view)?, Erased::last_stored(view)?)))?;
        let id = i64::from_le_bytes(files::random()) | 1;
        Ok(Import {
            store: self,
            id,
            block: Block::with_capacity(CAPACITY),
            writer: Some(Writer::start(Arc::clone(&self.database), id, 0)),
            stored: FxHashSet::default(),
            added: Repeats::default(),
            unread,
            checked,
            totals: Imported::default(),
            _running: running,
        })
    }

    pub(crate) fn discard_dead_imports(&self) -> Result<()> {
        let dead = match self.importing.exclusive_if_free()? {
            Some(_alone) => self.database.read(|view| Entry::select(view, "import < 0 OR import > 0", []))?,
            None => return Ok(()),
        };
        self.discard(&dead)
    }

    fn discard(&self, entries: &[Entry]) -> Result<()> {
        for entry in entries {
            self.database.write(Durable::Later, |connection| entry.remove(connection))?;
        }
        if entries.is_empty() { Ok(()) } else { self.database.shrink() }
    }
}

impl Import<'_> {
    /// Adds those of `events` that the store does not have.
    pub fn add(&mut self, events: Vec<Event>) -> Result<(), StoreError> {
        self.add_prepared(self.store.prepare(events)?)
    }

    /// As [`add`](Self::add), for events that the store has [prepared](Store::prepare), perhaps on another thread.
    pub fn add_prepared(&mut self, prepared: Prepared) -> Result<(), StoreError> {
        let Prepared { bytes, items, times, erased, checked } = prepared;
        self.checked = self.checked.min(checked);
        self.totals.erased += erased;
        let Some(times) = times else { return Ok(()) };
        self.recall(times)?;
        // In a loop of their own, the lookups wait for memory together.
        let is_new =
            |item: &Item| !self.stored.contains(&item.fingerprint) && self.added.is_first(item.group, item.fingerprint);
        let are_new: Vec<bool> = items.iter().map(is_new).collect();
        let mut start = 0;
        for (item, is_new) in items.iter().zip(are_new) {
            if is_new {
                self.block.push(item.mark, &bytes[start..item.end]);
            }
            start = item.end;
            *if is_new { &mut self.totals.new } else { &mut self.totals.repeated } += 1;
            if self.block.is_full() {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Makes the whole import durable and visible. In a cluster that happens block by block.
    pub fn commit(mut self) -> Result<Imported, StoreError> {
        let store = self.store;
        let Some(upstream) = store.upstream()? else { return self.commit_here() };
        self.flush()?;
        self.finish_writing()?;
        for entry in self.own_blocks()? {
            let events = store.database.read(|view| entry.events(view))?;
            upstream.append(store, &store.encode(Update { events, rows: Vec::new() })?)?;
            store.database.write(Durable::Later, |connection| entry.remove(connection))?;
        }
        Ok(self.totals)
    }

    pub(crate) fn commit_here(mut self) -> Result<Imported> {
        self.flush()?;
        self.finish_writing()?;
        self.store.database.write(Durable::Now, |connection| {
            let start = advance(connection, self.totals.new)? - self.totals.new;
            // What was erased while this import ran may be in its earlier blocks.
            let overtaken = Erased::last_stored(connection)? > self.checked;
            let sql =
                "UPDATE entry SET import = 0, position = position + ?, unsettled = unsettled OR ? WHERE import = ?";
            connection.execute(sql, params![start, overtaken, self.id])?;
            Ok(self.totals)
        })
    }

    /// Only blocks that overlap `times` can hold their events, so a small import reads little of a large log.
    fn recall(&mut self, times: RangeInclusive<Time>) -> Result<()> {
        let (first, last) = (*times.start(), *times.end());
        if self.added.move_to(&times) {
            self.list_own_blocks()?;
        }
        for entry in self.unread.extract_if(.., |entry| *entry.times.start() <= last && first <= *entry.times.end()) {
            let recall = |bytes: &[u8]| self.stored.extend(codec::records(bytes).map(codec::fingerprint));
            self.store.database.read(|view| entry.with_bytes(view, recall))?;
        }
        Ok(())
    }

    /// Lets what this import has written so far be recalled like the log.
    fn list_own_blocks(&mut self) -> Result<()> {
        self.flush()?;
        self.finish_writing()?;
        self.writer = Some(Writer::start(Arc::clone(&self.store.database), self.id, self.totals.new));
        self.unread.extend(self.own_blocks()?);
        Ok(())
    }

    fn own_blocks(&self) -> Result<Vec<Entry>> {
        self.store.database.read(|view| Entry::select(view, "import = ? ORDER BY position", [self.id]))
    }

    fn flush(&mut self) -> Result<()> {
        let block = mem::replace(&mut self.block, Block::with_capacity(CAPACITY));
        let writer = self.writer.as_ref().expect("an import is not used after an error");
        // The writer hangs up only when it has failed.
        writer.blocks.send(block).or_else(|_| self.finish_writing())
    }

    fn finish_writing(&mut self) -> Result<()> {
        let Some(Writer { blocks, thread }) = self.writer.take() else { return Ok(()) };
        drop(blocks);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Import<'_> {
    fn drop(&mut self) {
        // Whatever cannot be discarded now stays invisible, and goes with the dead imports later.
        let _ = self.finish_writing();
        let _ = self.own_blocks().and_then(|entries| self.store.discard(&entries));
    }
}

/// Waits for the disk on a thread of its own.
struct Writer {
    blocks: SyncSender<Block>,
    thread: JoinHandle<Result<()>>,
}

impl Writer {
    /// `position` is how many events the import has written already.
    fn start(database: Arc<Database>, import: i64, position: u64) -> Self {
        let (blocks, queue) = mpsc::sync_channel(QUEUE);
        Self { blocks, thread: thread::spawn(move || Self::run(&database, import, position, &queue)) }
    }

    fn run(database: &Database, import: i64, mut position: u64, queue: &Receiver<Block>) -> Result<()> {
        while let Ok(first) = queue.recv() {
            database.write(Durable::Later, |connection| {
                [first].into_iter().chain(queue.try_iter()).take(QUEUE).try_for_each(|block| {
                    position += block.count;
                    block.insert(connection, import, position, Time::now())
                })
            })?;
        }
        Ok(())
    }
}
