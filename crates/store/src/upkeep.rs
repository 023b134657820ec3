//! Rewriting the log: erasing what was deleted or forgotten, and merging small blocks.
//!
//! All of it happens under the upkeep lock, in short transactions, and may be killed at any point.

use ebbtide_events::Event;
use rusqlite::Connection;
use rustc_hash::FxHashSet;

use crate::block::{BLOCK_BYTES, Block, Entry, VISIBLE};
use crate::database::Durable;
use crate::erased::{Erased, Hash};
use crate::error::{Result, StoreError};
use crate::log::Store;
use crate::records;

/// A block below this size is worth merging, once there are enough of them.
const SMALL_BYTES: usize = BLOCK_BYTES / 4;
const ENOUGH_SMALL: usize = 64;
const HASHES_AT_ONCE: usize = 50_000;

impl Store {
    /// Whether the files still hold something that was deleted or forgotten.
    pub fn needs_scrub(&self) -> Result<bool, StoreError> {
        let sql = "SELECT swept < epoch OR EXISTS (SELECT * FROM entry INDEXED BY unsettled_entry \
                   WHERE unsettled AND import = 0) FROM state";
        self.database.read(|view| Ok(view.prepare_cached(sql)?.query_row([], |row| row.get(0))?))
    }

    /// Carries out the deletes and forgets up to position `through`. If there are any, this reads the whole log,
    /// starts a new epoch and drops the snapshot.
    pub fn scrub(&self, through: u64) -> Result<(), StoreError> {
        if !self.needs_scrub()? {
            return Ok(());
        }
        let _alone = self.upkeep.exclusive()?;
        let through = through.min(self.head()?.position);
        let mut interrupted = self.is_unswept()?;
        // A sweep turns forgotten users' posts into deletes, for the next round.
        while self.settle(through)? || interrupted {
            self.sweep(|_, _| true)?;
            interrupted = false;
        }
        self.finish_removal()
    }

    /// Merges the small blocks that appends leave, and clears away killed imports. Returns at once if another
    /// process is at work on the log.
    pub fn compact(&self) -> Result<(), StoreError> {
        let Some(_alone) = self.upkeep.exclusive_if_free()? else { return Ok(()) };
        self.discard_dead_imports()?;
        let small = |view: &Connection| Entry::select(view, "import = 0 AND size < ? ORDER BY position", [SMALL_BYTES]);
        let small = self.database.read(small)?;
        if small.len() < ENOUGH_SMALL {
            return Ok(());
        }
        let mut size = 0;
        let mut runs = small.split_inclusive(|entry| {
            size = if size >= BLOCK_BYTES { entry.size } else { size + entry.size };
            size >= BLOCK_BYTES
        });
        runs.try_for_each(|run| self.merge(run))
    }

    /// The merged block takes the place of the last one, so a reader between them repeats events but misses none.
    fn merge(&self, run: &[Entry]) -> Result<()> {
        let mut events = Vec::new();
        for entry in run {
            events.extend(self.database.read(|view| entry.events(view))?);
        }
        // The blocks of an import that a scrub overtook lose their mark here, so they must be cleaned now.
        let removes = self.database.read(|view| Ok(self.erased(view)?.clean(&mut events)))?;
        self.replace(run, &events, removes)
    }

    /// Records the hashes of what the log up to `through` erases, and tells whether a sweep is needed.
    fn settle(&self, through: u64) -> Result<bool> {
        let unsettled = |view: &Connection| Entry::select(view, "unsettled AND import = 0", []);
        let mut entries = self.database.read(unsettled)?;
        entries.retain(|entry| entry.position <= through);
        let (mut hashes, mut forgets) = (FxHashSet::default(), false);
        for entry in &entries {
            self.database.read(|view| {
                let (events, erased) = (entry.events(view)?, self.erased(view)?);
                forgets |= events.iter().any(|event| matches!(event, Event::Forget(_)));
                hashes.extend(events.iter().filter_map(|event| target(event, &erased)));
                Ok(())
            })?;
        }
        for hashes in Vec::from_iter(hashes).chunks(HASHES_AT_ONCE) {
            self.database.write(Durable::Later, |connection| record_erased(connection, hashes, through))?;
        }
        if forgets {
            self.database.write(Durable::Later, records::rewrite)?;
        }
        Ok(!entries.is_empty())
    }

    /// Rewrites each block that holds anything erased, or anything that `keep` refuses.
    pub(crate) fn sweep(&self, keep: impl Fn(&Entry, &Event) -> bool) -> Result<()> {
        for entry in self.database.read(Entry::all)? {
            let mut events = self.database.read(|view| entry.events(view))?;
            let before = events.len();
            events.retain(|event| keep(&entry, event));
            let erases = self.database.read(|view| Ok(self.erased(view)?.clean(&mut events)))?;
            let removes = erases || events.len() < before;
            if removes || entry.unsettled {
                self.replace(&[entry], &events, removes)?;
            }
        }
        Ok(())
    }

    /// Clears the last traces of what sweeps removed.
    pub(crate) fn finish_removal(&self) -> Result<()> {
        if self.is_unswept()? {
            self.discard_dead_imports()?;
            self.drop_snapshot()?;
            self.database.shrink()?;
            self.database.drop_old_pages()?;
            self.database
                .write(Durable::Now, |connection| Ok(connection.execute("UPDATE state SET swept = epoch", [])?))?;
        }
        Ok(())
    }

    fn is_unswept(&self) -> Result<bool> {
        self.database.read(|view| Ok(view.query_row("SELECT swept < epoch FROM state", [], |row| row.get(0))?))
    }

    fn replace(&self, old: &[Entry], events: &[Event], removes: bool) -> Result<()> {
        let Some(last) = old.last() else { return Ok(()) };
        let block = Block::of(events);
        self.database.write(Durable::Later, |connection| {
            old.iter().try_for_each(|entry| entry.remove(connection))?;
            block.insert(connection, VISIBLE, last.position, last.stored_at)?;
            if removes { start_epoch(connection) } else { Ok(()) }
        })
    }
}

/// What `event` erases, unless that is erased already.
fn target(event: &Event, erased: &Erased) -> Option<Hash> {
    let hash = match event {
        Event::Delete(delete) => erased.post_hash(&delete.post),
        Event::Forget(forget) => erased.user_hash(&forget.user),
        _ => return None,
    };
    Some(hash).filter(|hash| !erased.contains(hash))
}

pub(crate) fn record_erased(connection: &Connection, hashes: &[Hash], through: u64) -> Result<()> {
    let last = Erased::last_stored(connection)?;
    let mut insert = connection.prepare("INSERT INTO erased (hash) VALUES (?)")?;
    for hash in hashes {
        insert.execute([hash])?;
    }
    records::erase_since(connection, last)?;
    connection.execute("UPDATE state SET scrubbed = max(scrubbed, ?)", [through])?;
    start_epoch(connection)
}

fn start_epoch(connection: &Connection) -> Result<()> {
    connection.prepare_cached("UPDATE state SET epoch = epoch + 1")?.execute([])?;
    Ok(())
}
