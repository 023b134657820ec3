//! From the log to a [`History`], by way of the snapshot.

use std::sync::mpsc;
use std::thread;

use ebbtide_engine::History;
use ebbtide_store::{Head, Store, StoreError};

/// With fewer events than this to fold, a new snapshot saves no time.
const WORTH_A_SNAPSHOT: u64 = 20_000;

/// All that a store holds, for a command that needs no model.
pub fn history(store: &Store) -> Result<History, StoreError> {
    Ok(Fold::of(store)?.history)
}

pub(crate) struct Fold {
    pub history: History,
    /// The position and epoch are those of the history.
    pub head: Head,
}

impl Fold {
    /// Folds the whole log, and leaves a snapshot that makes the next time quick.
    pub fn of(store: &Store) -> Result<Self, StoreError> {
        loop {
            // A sweep under way in another process would spoil the fold, so wait for it.
            store.scrub(0)?;
            let head = store.head()?;
            let empty = || Self { history: History::default(), head: Head { position: 0, ..head } };
            let mut fold = Self::from_snapshot(store, head)?.unwrap_or_else(empty);
            let folded = fold.catch_up(store)?;
            // The last blocks may have been scrubbed away whole.
            fold.head.position = fold.head.position.max(head.position);
            if store.head()?.epoch == head.epoch {
                if folded < WORTH_A_SNAPSHOT || !fold.save(store) {
                    return Ok(fold);
                }
                // Read back, it takes less memory and leaves the posts' text on disk. Never hold both.
                let head = fold.head;
                drop(fold);
                if let Some(fold) = Self::from_snapshot(store, head)? {
                    return Ok(fold);
                }
            }
        }
    }

    fn from_snapshot(store: &Store, head: Head) -> Result<Option<Self>, StoreError> {
        Ok(store.snapshot(&version(), head.epoch)?.and_then(|snapshot| {
            let history = History::read_from(snapshot.bytes).ok()?;
            store.release_snapshot_pages();
            Some(Self { history, head: Head { position: snapshot.position, ..head } })
        }))
    }

    /// Applies the rest of the log while another thread decodes it, and returns how many events that was.
    fn catch_up(&mut self, store: &Store) -> Result<u64, StoreError> {
        let (sender, batches) = mpsc::sync_channel(4);
        let mut log = store.read(self.head.position);
        thread::scope(|scope| {
            scope.spawn(move || log.try_for_each(|batch| sender.send(batch)));
            batches.into_iter().try_fold(0, |folded, batch| {
                let batch = batch?;
                batch.events.iter().for_each(|event| self.history.apply(event));
                self.head.position = batch.position;
                Ok(folded + batch.events.len() as u64)
            })
        })
    }

    fn save(&self, store: &Store) -> bool {
        let saved = store.save_snapshot(&version(), self.head, |output| self.history.write_to(output));
        saved
            .inspect_err(|error| tracing::warn!("no snapshot was saved, so the next start will be slower: {error}"))
            .unwrap_or(false)
    }
}

fn version() -> String {
    format!("{}/{}", env!("CARGO_PKG_VERSION"), History::SNAPSHOT_VERSION)
}
