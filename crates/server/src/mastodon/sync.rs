//! Lets one process at a time sync a data folder's accounts, since two would spend each allowance twice.

use std::fs::{File, TryLockError};
use std::time::Duration;

use tokio::time::sleep;

use crate::App;

const RETRY: Duration = Duration::from_secs(1);

/// Keeps the accounts in sync, from the moment that no other process does. It never returns.
pub async fn sync_mastodon(app: App) {
    let _lock = loop {
        match lock(&app) {
            Err(TryLockError::WouldBlock) => sleep(RETRY).await,
            // On a file system without locks, syncing twice is better than never.
            outcome => break outcome,
        }
    };
    app.mastodon.run().await;
}

/// Whether some process is syncing the accounts of this data folder.
pub fn is_syncing_mastodon(app: &App) -> bool {
    matches!(lock(app), Err(TryLockError::WouldBlock))
}

fn lock(app: &App) -> Result<File, TryLockError> {
    let file = File::create(app.service.store().folder().join("mastodon.lock")).map_err(TryLockError::Error)?;
    file.try_lock().map(|()| file)
}
