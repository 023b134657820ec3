//! A store as one copy of a log that a cluster keeps. How the copies talk is the [`Upstream`]'s business.

use std::fs::File;
use std::sync::Arc;

use ebbtide_events::Event;
use rusqlite::Connection;

use crate::block::Block;
use crate::codec;
use crate::database::{Durable, FORMAT_VERSION};
use crate::error::{Result, StoreError};
use crate::files::Lock;
use crate::log::Store;
use crate::records::{Change, Row};

/// The space of the records that are this copy's own.
pub(crate) const NOTES: &str = "cluster";
const ADDRESS: &str = "address";

/// Where a cluster's member sends its writes.
pub trait Upstream: Send + Sync {
    /// Adds an update to the cluster's log, and returns once `store` has [applied](Replica::apply) it.
    fn append(&self, store: &Store, update: &[u8]) -> Result<(), StoreError>;

    /// Gives every member the model, and returns once `store` has [installed](Replica::install_model) it.
    fn publish_model(&self, store: &Store, model: &[u8]) -> Result<(), StoreError>;

    /// Keeps every other member from training until the result is dropped.
    fn turn_to_train(&self) -> Result<Box<dyn Send>, StoreError>;
}

/// What one append changes.
pub(crate) struct Update {
    pub events: Vec<Event>,
    pub rows: Vec<Row>,
}

/// The side of a store that its [`Upstream`] uses. These writes stay in this copy.
#[derive(Clone, Copy)]
pub struct Replica<'a>(pub(crate) &'a Store);

impl Store {
    /// This store as a copy of a cluster's log.
    pub fn replica(&self) -> Replica<'_> {
        Replica(self)
    }

    /// Hold the result while training. It is an error if another member of the cluster is doing so.
    pub fn turn_to_train(&self) -> Result<Option<Box<dyn Send>>, StoreError> {
        self.upstream()?.map(Upstream::turn_to_train).transpose()
    }

    /// A member's write that went around the cluster would make its copy differ for good, so that is an error.
    pub(crate) fn upstream(&self) -> Result<Option<&dyn Upstream>> {
        match self.upstream.get() {
            None if self.replica().address()?.is_some() => Err(StoreError::Cluster(
                "this data folder belongs to a cluster, so it can be changed only through the cluster".into(),
            )),
            upstream => Ok(upstream.map(Arc::as_ref)),
        }
    }

    /// Leaves out what is erased, so that sending it again does not put it back in the cluster's log.
    pub(crate) fn encode(&self, mut update: Update) -> Result<Vec<u8>> {
        self.database.read(|view| Ok(self.erased(view)?.clean(&mut update.events)))?;
        let mut bytes = postcard::to_stdvec(&(FORMAT_VERSION, update.rows)).expect("rows are plain data");
        bytes.extend(Block::of(&update.events).bytes);
        Ok(bytes)
    }
}

impl Replica<'_> {
    /// The address of the cluster that the store belongs to, if any.
    pub fn address(self) -> Result<Option<String>, StoreError> {
        self.note(ADDRESS)
    }

    /// Makes the store a member of the cluster at `address` for good, and sends this handle's writes to `upstream`.
    pub fn attach(self, address: &str, upstream: Arc<dyn Upstream>) -> Result<(), StoreError> {
        self.set_note(ADDRESS, address)?;
        self.0.upstream.get_or_init(|| upstream);
        Ok(())
    }

    /// Whether the store has never held an event, and holds no record.
    pub fn is_blank(self) -> Result<bool, StoreError> {
        let sql = "SELECT position = 0 AND NOT EXISTS (SELECT * FROM record WHERE space <> ?) FROM state";
        self.0.database.read(|view| Ok(view.query_row(sql, [NOTES], |row| row.get(0))?))
    }

    /// Keeps other threads and processes from following the cluster's log until the result is dropped.
    pub fn turn_to_follow(self) -> Result<File, StoreError> {
        Lock(self.0.folder().join("cluster.lock")).exclusive()
    }

    /// Something that the upstream has noted of this copy, such as how far it has come.
    pub fn note(self, key: &str) -> Result<Option<String>, StoreError> {
        self.0.get(NOTES, key)
    }

    /// Sets a note durably.
    pub fn set_note(self, key: &str, value: &str) -> Result<(), StoreError> {
        self.0.database.write(Durable::Now, |connection| self.write_note(connection, key, value))
    }

    /// Applies updates and sets a note, all or nothing. A power cut may undo it, as the cluster has them anyway.
    pub fn apply(self, updates: &[impl AsRef<[u8]>], key: &str, value: &str) -> Result<(), StoreError> {
        let mut all = Update { events: Vec::new(), rows: Vec::new() };
        for update in updates {
            let (rows, events) = postcard::take_from_bytes::<Vec<Row>>(of_this_format(update.as_ref())?)
                .map_err(|_| unreadable("an update"))?;
            all.rows.extend(rows);
            all.events.extend(codec::decode_all(events).ok_or_else(|| unreadable("an update"))?);
        }
        self.0.database.write(Durable::Later, |connection| {
            self.0.apply(connection, all)?;
            self.write_note(connection, key, value)
        })
    }

    /// Replaces this copy's model.
    pub fn install_model(self, model: &[u8]) -> Result<(), StoreError> {
        self.0.replace_model(model).map(drop)
    }

    fn write_note(self, connection: &Connection, key: &str, value: &str) -> Result<()> {
        let erased = self.0.erased(connection)?;
        Change::put(NOTES, key, value).to_row(&erased).apply(connection, &erased)
    }
}

/// What follows the format version, if that is this program's.
pub(crate) fn of_this_format(bytes: &[u8]) -> Result<&[u8]> {
    match postcard::take_from_bytes(bytes).map_err(|_| unreadable("a message"))? {
        (FORMAT_VERSION, rest) => Ok(rest),
        (found, _) => Err(StoreError::Newer { found, known: FORMAT_VERSION }),
    }
}

pub(crate) fn unreadable(what: &str) -> StoreError {
    StoreError::Cluster(format!("the cluster holds {what} that is unreadable"))
}
