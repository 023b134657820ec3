//! The SQLite file: its version, connections and transactions.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::error::{Result, StoreError};
use crate::files::{self, Lock};

/// Covers `schema.sql` and the encoding of events.
pub(crate) const FORMAT_VERSION: u32 = 1;
pub(crate) const PAGE_BYTES: usize = 8192;
/// How long to wait for another process's transaction, in milliseconds.
const PATIENCE: i32 = 30_000;

pub(crate) struct Database {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
    /// Queues this process's writers, which SQLite would leave to poll.
    writing: Mutex<()>,
}

/// When a transaction must be on the disk.
#[derive(Clone, Copy)]
pub(crate) enum Durable {
    Now,
    /// With the next one that is durable now.
    Later,
}

impl Database {
    pub fn open(path: PathBuf, setup: &Lock) -> Result<Self> {
        if !path.exists() {
            let _alone = setup.exclusive()?;
            files::create_if_missing(&path)?;
        }
        let database = Self { path, idle: Mutex::default(), writing: Mutex::default() };
        if database.version()? == 0 {
            let _alone = setup.exclusive()?;
            if database.version()? == 0 {
                database.create()?;
            }
        }
        match database.version()? {
            FORMAT_VERSION => Ok(database),
            found => Err(StoreError::Newer { found, known: FORMAT_VERSION }),
        }
    }

    /// Runs `query` on one unchanging view.
    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.connected(|connection| query(&*connection.transaction()?))
    }

    pub fn write<T>(&self, durable: Durable, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let _turn = self.writing.lock();
        self.connected(|connection| {
            connection.execute_batch(match durable {
                Durable::Now => "PRAGMA synchronous = FULL",
                Durable::Later => "PRAGMA synchronous = NORMAL",
            })?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let outcome = change(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        })
    }

    /// Gives free pages back to the system, a few at a time.
    pub fn shrink(&self) -> Result<()> {
        let step = |connection: &Connection| {
            Ok(connection
                .prepare("PRAGMA incremental_vacuum(1024)")?
                .query_map([], |_| Ok(()))?
                .try_fold(false, |_, freed| freed.map(|()| true))?)
        };
        while self.write(Durable::Later, step)? {}
        Ok(())
    }

    /// Empties the write-ahead log, which holds old versions of pages.
    pub fn drop_old_pages(&self) -> Result<()> {
        self.connected(|connection| {
            // A passive checkpoint holds up no writer, and leaves little for the one that does.
            connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
            // Waiting inside SQLite for a slow reader, such as a backup, would stall every writer meanwhile.
            wait_at_most(connection, 50)?;
            let mut attempts = (0..100).map(|_| {
                let busy: bool = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
                if busy {
                    thread::sleep(Duration::from_millis(200));
                }
                Ok::<_, StoreError>(busy)
            });
            attempts.find(|busy| !matches!(busy, Ok(true))).unwrap_or(Err(StoreError::Busy))?;
            wait_at_most(connection, PATIENCE)
        })
    }

    /// Lends a connection outside any transaction. One that fails is not used again.
    pub fn connected<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
        let outcome = work(&mut connection)?;
        self.idle.lock().push(connection);
        Ok(outcome)
    }

    fn connect(&self) -> Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&self.path, flags)?;
        wait_at_most(&mut connection, PATIENCE)?;
        connection.execute_batch(
            "PRAGMA secure_delete = ON; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
             PRAGMA journal_size_limit = 33554432",
        )?;
        Ok(connection)
    }

    fn version(&self) -> Result<u32> {
        self.read(|connection| Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?))
    }

    fn create(&self) -> Result<()> {
        self.connected(|connection| {
            connection.pragma_update(None, "page_size", PAGE_BYTES)?;
            Ok(connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?)
        })?;
        self.write(Durable::Now, |connection| {
            connection.execute_batch(include_str!("schema.sql"))?;
            connection.execute("INSERT INTO state VALUES (0, 0, 0, 0, ?)", [files::random::<16>()])?;
            Ok(connection.pragma_update(None, "user_version", FORMAT_VERSION)?)
        })?;
        files::sync_parent(&self.path)
    }
}

/// SQLite's own handler backs off so far that it would miss the gaps between an import's transactions.
fn wait_at_most(connection: &mut Connection, milliseconds: i32) -> Result<()> {
    Ok(connection.busy_handler(Some(move |waited| {
        thread::sleep(Duration::from_millis(1));
        waited < milliseconds
    }))?)
}
