//! What can go wrong, in words that name the remedy.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why the store could not do something. A write that fails has changed nothing.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// A file or folder cannot be used.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// Which one.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The log was written in a format that this program does not know.
    #[error("the store has format version {found}, from a newer Ebbtide; this one reads version {known}, so upgrade")]
    Newer {
        /// The log's version.
        found: u32,
        /// This program's.
        known: u32,
    },
    /// The log is not what was written.
    #[error("the event log in the data folder is damaged ({0}); restore it from a backup")]
    Damaged(String),
    /// The disk refused.
    #[error("the data folder's disk is full or failing ({0}); free some space and try again")]
    Disk(rusqlite::Error),
    /// Another program has held the log for too long.
    #[error("another program is holding the event log; try again")]
    Busy,
    /// The cluster that this store belongs to failed or refused. Unlike any other, such a write may yet take effect.
    #[error("{0}")]
    Cluster(String),
    /// Anything else that SQLite reports.
    #[error("cannot use the event log: {0}")]
    Database(rusqlite::Error),
}

impl StoreError {
    /// For `map_err` on an operation on `path`.
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.to_owned(), cause }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Self::Disk(error),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            _ => Self::Database(error),
        }
    }
}
