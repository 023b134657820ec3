//! What can go wrong with a record or a whole file.

use std::io;

use crate::options::Options;

/// One record that cannot be read. The rest of its file is unaffected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize)]
#[error("{file}, line {line}: {cause}")]
pub struct BadRecord {
    /// The file, or the name given to the stream.
    pub file: String,
    /// Where the record starts, counting from 1.
    pub line: u64,
    /// What is wrong with it.
    pub cause: String,
}

/// Why reading stopped.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The bytes could not be read or unpacked.
    #[error("cannot read {file}: {cause}")]
    Io {
        /// The file.
        file: String,
        /// What the system or the decompressor said.
        cause: io::Error,
    },
    /// The file as a whole cannot be used.
    #[error("{file}: {cause}")]
    Unusable {
        /// The file.
        file: String,
        /// The cause and, where there is one, the remedy.
        cause: String,
    },
    /// A table can be read in more than one way, or not with the options given.
    #[error("{file}: {cause}")]
    Unclear {
        /// The file.
        file: String,
        /// The cause, and the columns found.
        cause: String,
        /// The options that were given, with a guess at those that are lacking.
        advice: Box<Options>,
    },
    /// The caller chose to stop at a bad record.
    #[error(transparent)]
    Record(#[from] BadRecord),
}

/// Why a reader stopped, before the file's name is attached.
#[derive(Debug)]
pub(crate) enum Stop {
    Io(io::Error),
    Unusable(String),
    Unclear(String, Box<Options>),
    /// The caller refused a piece, and holds its own error.
    Refused,
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
