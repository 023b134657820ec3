//! Opening the log, appending to it and reading it.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use ebbtide_events::{Event, Time};
use memmap2::Mmap;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use rusqlite::Connection;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::block::{Block, Entry, VISIBLE};
use crate::codec;
use crate::database::{Database, Durable};
use crate::erased::Erased;
use crate::error::{Result, StoreError};
use crate::files::{self, Lock};
use crate::records::Change;
use crate::replica::{Update, Upstream};

pub(crate) const LOG_FILE: &str = "events.db";

/// A data folder's event log, records, snapshot and model.
pub struct Store {
    folder: PathBuf,
    pub(crate) database: Arc<Database>,
    pub(crate) erased: RwLock<Erased>,
    pub(crate) upstream: OnceLock<Arc<dyn Upstream>>,
    /// Held by whoever replaces blocks, changes the epoch or writes the snapshot.
    pub(crate) upkeep: Lock,
    /// Shared by running imports. When it is free, any unfinished import is dead.
    pub(crate) importing: Lock,
    /// The snapshots that have been handed out, by checksum.
    pub(crate) maps: Mutex<FxHashMap<i64, Weak<Mmap>>>,
}

/// Where the store stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Head {
    /// How many events the log has ever received. It never falls.
    pub position: u64,
    /// Deletes and forgets up to here may have left the log. A reader who was behind may have missed them.
    pub scrubbed: u64,
    /// Rises whenever events are removed.
    pub epoch: u64,
    /// Rises whenever a model is published; 0 before the first.
    pub model: u64,
}

/// A run of the log.
#[derive(Debug)]
pub struct Batch {
    /// In the order of their arrival.
    pub events: Vec<Event>,
    /// Where to read on from.
    pub position: u64,
}

impl Store {
    /// Opens the store in `folder`, creating both if need be.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let folder = path::absolute(folder).map_err(StoreError::at(folder))?;
        files::create_folder(&folder)?;
        let (upkeep, importing) = (Lock(folder.join("upkeep.lock")), Lock(folder.join("import.lock")));
        let database = Arc::new(Database::open(folder.join(LOG_FILE), &upkeep)?);
        let erased = RwLock::new(Erased::new(database.read(Erased::stored_key)?));
        Ok(Self { folder, database, erased, upstream: OnceLock::new(), upkeep, importing, maps: Mutex::default() })
    }

    /// The data folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where the store stands now, whichever process moved it. This takes microseconds.
    pub fn head(&self) -> Result<Head, StoreError> {
        self.database.read(head)
    }

    /// The size of the files in the data folder.
    pub fn bytes_on_disk(&self) -> Result<u64, StoreError> {
        let entries = fs::read_dir(&self.folder).map_err(StoreError::at(&self.folder))?;
        Ok(entries.filter_map(|entry| entry.ok()?.metadata().ok()).map(|file| file.len()).sum())
    }

    /// Adds events and changes records, durably and all or nothing. For more than a few megabytes, use an
    /// [import](Self::import).
    pub fn append(&self, events: Vec<Event>, changes: &[Change]) -> Result<(), StoreError> {
        let rows = self.database.read(|view| {
            let erased = self.erased(view)?;
            Ok(changes.iter().map(|change| change.to_row(&erased)).collect())
        })?;
        let update = Update { events, rows };
        match self.upstream()? {
            Some(upstream) => upstream.append(self, &self.encode(update)?),
            None => self.database.write(Durable::Now, |connection| self.apply(connection, update)),
        }
    }

    pub(crate) fn apply(&self, connection: &Connection, mut update: Update) -> Result<()> {
        let erased = self.erased(connection)?;
        erased.clean(&mut update.events);
        let block = Block::of(&update.events);
        block.insert(connection, VISIBLE, advance(connection, block.count)?, Time::now())?;
        update.rows.iter().try_for_each(|row| row.apply(connection, &erased))
    }

    /// The log after `position`, up to its end. No transaction stays open between batches.
    pub fn read(&self, mut position: u64) -> impl Iterator<Item = Result<Batch, StoreError>> + Send {
        std::iter::from_fn(move || {
            let next = self.database.read(|view| {
                let entry = Entry::select(view, "import = 0 AND position > ? ORDER BY position LIMIT 1", [position])?;
                let Some(entry) = entry.first() else { return Ok(None) };
                let mut events = entry.events(view)?;
                self.erased(view)?.clean(&mut events);
                position = entry.position;
                Ok(Some(Batch { events, position }))
            });
            next.transpose()
        })
    }

    /// Every event once, in the order of arrival. It scrubs first, so nothing deleted or forgotten is among them.
    pub fn export(&self) -> Result<impl Iterator<Item = Result<Batch, StoreError>> + Send, StoreError> {
        self.scrub(u64::MAX)?;
        let (mut known, mut scratch) = (FxHashSet::default(), Vec::new());
        Ok(self.read(0).map(move |batch| {
            let mut batch = batch?;
            batch.events.retain(|event| known.insert(codec::fingerprint(codec::encode(event, &mut scratch))));
            scratch.clear();
            Ok(batch)
        }))
    }

    /// What is erased, at least as far as `view` shows.
    pub(crate) fn erased(&self, view: &Connection) -> Result<RwLockReadGuard<'_, Erased>> {
        if self.erased.read().last < Erased::last_stored(view)? {
            self.erased.write().catch_up(view)?;
        }
        Ok(self.erased.read())
    }
}

fn head(view: &Connection) -> Result<Head> {
    let sql = "SELECT position, scrubbed, epoch, (SELECT ifnull(max(serial), 0) FROM model) FROM state";
    let mut query = view.prepare_cached(sql)?;
    let (position, scrubbed, epoch, model) = query.query_row([], |row| row.try_into())?;
    Ok(Head { position, scrubbed, epoch, model })
}

/// Moves the end of the log on by `events`, and returns it.
pub(crate) fn advance(connection: &Connection, events: u64) -> Result<u64> {
    let mut update = connection.prepare_cached("UPDATE state SET position = position + ? RETURNING position")?;
    Ok(update.query_row([events], |row| row.get(0))?)
}
