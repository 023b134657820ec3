//! Files that only their owner can read, and locks between processes.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufWriter, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::error::{Result, StoreError};

/// Replaces a file durably and all at once. Only its owner can read it.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let draft = path.with_added_extension(format!("{:x}.part", u64::from_le_bytes(random())));
    replace(path, &draft, |file| file.write_all(bytes))
}

/// Fills `draft`, then moves it to `path`.
pub(crate) fn replace(path: &Path, draft: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let attempt = || {
        let mut file = BufWriter::with_capacity(1 << 20, private().create(true).truncate(true).open(draft)?);
        fill(&mut file)?;
        file.into_inner()?.sync_all()?;
        fs::rename(draft, path)
    };
    if let Err(cause) = attempt() {
        remove(draft)?;
        return Err(StoreError::at(path)(cause));
    }
    sync_parent(path)
}

/// Makes a new name in a folder survive a power cut.
pub(crate) fn sync_parent(path: &Path) -> Result<()> {
    match path.parent().filter(|parent| cfg!(unix) && *parent != "") {
        Some(parent) => File::open(parent).and_then(|folder| folder.sync_all()).map_err(StoreError::at(parent)),
        None => Ok(()),
    }
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path).map_err(StoreError::at(path))
}

/// Creates an empty file. One that exists is not even opened, since closing it would drop SQLite's locks on it.
pub(crate) fn create_if_missing(path: &Path) -> Result<()> {
    tolerate(io::ErrorKind::AlreadyExists, private().create_new(true).open(path).map(drop), path)
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    tolerate(io::ErrorKind::NotFound, fs::remove_file(path), path)
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

fn tolerate(harmless: io::ErrorKind, outcome: io::Result<()>, path: &Path) -> Result<()> {
    outcome.or_else(|cause| if cause.kind() == harmless { Ok(()) } else { Err(StoreError::at(path)(cause)) })
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600);
    options.write(true);
    options
}

/// A lock that the system releases when the file it hands out is closed or the process dies.
pub(crate) struct Lock(pub PathBuf);

impl Lock {
    pub fn exclusive(&self) -> Result<File> {
        self.take(File::lock)
    }

    pub fn shared(&self) -> Result<File> {
        self.take(File::lock_shared)
    }

    pub fn exclusive_if_free(&self) -> Result<Option<File>> {
        match self.take(|file| Ok(file.try_lock()?)) {
            Err(StoreError::File { cause, .. }) if cause.kind() == io::ErrorKind::WouldBlock => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn take(&self, lock: impl FnOnce(&File) -> io::Result<()>) -> Result<File> {
        let file = private().read(true).create(true).open(&self.0);
        file.and_then(|file| lock(&file).map(|()| file)).map_err(StoreError::at(&self.0))
    }
}
