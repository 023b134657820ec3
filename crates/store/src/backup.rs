//! A consistent copy of a store that is in use.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path};

use rusqlite::Connection;

use crate::error::StoreError;
use crate::files;
use crate::log::{LOG_FILE, Store};
use crate::replica::NOTES;

impl Store {
    /// Whether `folder` holds a store.
    pub fn exists(folder: &Path) -> bool {
        folder.join(LOG_FILE).exists()
    }

    /// Makes the new or empty `folder` a data folder with this store's events, records and model as they are now,
    /// and with the other files kept beside them, such as settings. Writers carry on meanwhile.
    pub fn back_up(&self, folder: &Path) -> Result<(), StoreError> {
        let folder = &path::absolute(folder).map_err(StoreError::at(folder))?;
        let refuse = |why| StoreError::at(folder)(io::Error::other(why));
        files::create_folder(folder)?;
        if fs::read_dir(folder).map_err(StoreError::at(folder))?.next().is_some() {
            return Err(refuse("a backup needs a new or empty folder"));
        }
        let (draft, log) = (folder.join("unfinished-backup"), folder.join(LOG_FILE));
        let name = draft.to_str().ok_or_else(|| refuse("its name is not UTF-8"))?;
        self.scrub(u64::MAX)?;
        files::create_if_missing(&draft)?;
        let copied = self.database.connected(|connection| Ok(connection.execute("VACUUM INTO ?", [name])?));
        copied.inspect_err(|_| drop(files::remove(&draft)))?;
        // The copy inherits every setting but this one.
        let copy = Connection::open(&draft)?;
        copy.execute_batch("PRAGMA journal_mode = WAL")?;
        // A backup of a cluster's node stands alone.
        copy.execute("DELETE FROM record WHERE space = ?", [NOTES])?;
        drop(copy);
        self.copy_other_files(folder)?;
        let finish = || File::options().write(true).open(&draft)?.sync_all().and_then(|()| fs::rename(&draft, &log));
        finish().map_err(StoreError::at(&log))?;
        files::sync_parent(&log)
    }

    fn copy_other_files(&self, folder: &Path) -> Result<(), StoreError> {
        for entry in fs::read_dir(self.folder()).map_err(StoreError::at(self.folder()))? {
            let entry = entry.map_err(StoreError::at(self.folder()))?;
            let (path, name) = (entry.path(), entry.file_name());
            let remade = path.extension().is_some_and(|end| end == "lock" || end == "part" || end == "snapshot");
            if path.is_file() && !remade && !name.to_string_lossy().starts_with(LOG_FILE) {
                let draft = folder.join(&name).with_added_extension("part");
                files::replace(&folder.join(name), &draft, |copy| io::copy(&mut File::open(path)?, copy).map(drop))?;
            }
        }
        Ok(())
    }
}
