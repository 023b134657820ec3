//! Keeps an engine in step with the log.

use std::mem;
use std::path::Path;
use std::sync::Arc;

use ebbtide_engine::{Engine, Step, TrainSettings, Warming};
use ebbtide_events::{Event, Span, Time};
use ebbtide_store::{Change, Head, Store};
use parking_lot::{MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard};

use crate::error::{Result, ServiceError};
use crate::fold::Fold;
use crate::maintain::Upkeep;
use crate::model::{self, ModelInfo};
use crate::rankers::Rankers;

/// Warming reads most of the snapshot, so what it has read is let go after this many steps.
const STEPS_BETWEEN_RELEASES: usize = 32;

/// What [`Service::maintain`] does unasked.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How long to keep posts and the actions on them. The default keeps them for ever.
    pub retention: Option<Span>,
    /// Whether to train as events accumulate. On by default.
    pub retrain: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { retention: None, retrain: true }
    }
}

/// Read access to the engine. Appends wait for it, so hold it briefly, and call no other method of the
/// [`Service`] meanwhile.
pub type EngineGuard<'a> = MappedRwLockReadGuard<'a, Engine>;

/// An engine over a data folder. Share it between threads in an [`Arc`].
pub struct Service {
    pub(crate) store: Store,
    settings: Mutex<Settings>,
    // Locks are taken in the order of these fields.
    pub(crate) upkeep: Upkeep,
    pub(crate) reloading: Mutex<()>,
    pub(crate) progress: Mutex<Progress>,
    pub(crate) live: RwLock<Live>,
}

/// What is replaced whole.
pub(crate) struct Live {
    pub engine: Engine,
    pub model: Option<ModelInfo>,
    pub rankers: Arc<Rankers>,
    /// What is left of making the engine quick, once that has begun.
    warming: Mutex<Option<Warming>>,
}

/// How much of the store the engine reflects.
#[derive(Clone, Copy)]
pub(crate) struct Progress {
    pub head: Head,
    /// The position at which the engine was made.
    pub loaded_at: u64,
    /// Another process scrubbed a delete or forget from the log before this one had read it.
    pub missed_erasure: bool,
}

impl Service {
    /// Loads the store in `folder`, creating it if need be.
    pub fn open(folder: &Path, settings: Settings) -> Result<Self, ServiceError> {
        Self::over(Store::open(folder)?, settings)
    }

    /// Loads a store that is already open.
    pub fn over(store: Store, settings: Settings) -> Result<Self, ServiceError> {
        let (live, progress) = load(&store)?;
        let (settings, live, progress) = (Mutex::new(settings), RwLock::new(live), Mutex::new(progress));
        Ok(Self { store, settings, upkeep: Upkeep::default(), reloading: Mutex::default(), progress, live })
    }

    /// The settings in force.
    pub fn settings(&self) -> Settings {
        self.settings.lock().clone()
    }

    /// Changes the settings, from the next [`maintain`](Self::maintain) on.
    pub fn configure(&self, settings: Settings) {
        *self.settings.lock() = settings;
    }

    /// The store, for its records and for bulk imports. After an import, call [`refresh`](Self::refresh).
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The engine as it stands. To rank, use [`engine_and_ranker`](Self::engine_and_ranker).
    pub fn engine(&self) -> EngineGuard<'_> {
        RwLockReadGuard::map(self.live.read(), |live| &live.engine)
    }

    /// Whether the user has been forgotten since the last scrub. It does not queue behind a waiting append.
    pub fn has_forgotten(&self, user: &str) -> bool {
        self.live.read_recursive().engine.history().has_forgotten(user)
    }

    /// Adds events and changes records, all or nothing. On return they are durable, and the engine has them.
    pub fn append(&self, events: Vec<Event>, changes: &[Change]) -> Result<(), ServiceError> {
        for (event, number) in events.iter().zip(1..) {
            event.validate().map_err(|cause| ServiceError::Invalid { number, cause })?;
        }
        self.store.append(events, changes)?;
        self.catch_up().map(drop)
    }

    /// Takes in the events and models that other processes have added. With none, this takes microseconds.
    pub fn refresh(&self) -> Result<(), ServiceError> {
        self.refresh_events()?;
        if let Some(_alone) = self.reloading.try_lock() {
            self.change_model()?;
        }
        Ok(())
    }

    /// Takes in the events that other processes have added, but leaves the slower change of model for later.
    pub fn refresh_events(&self) -> Result<(), ServiceError> {
        if self.catch_up()?.missed_erasure {
            let _alone = self.reloading.lock();
            if self.progress.lock().missed_erasure {
                self.reload()?;
            }
        }
        Ok(())
    }

    /// Trains on a copy of the history while the running model serves, then publishes the new one and changes to it.
    pub fn train(&self, settings: &TrainSettings, progress: &(dyn Fn(Step) + Sync)) -> Result<ModelInfo, ServiceError> {
        let (_, info) = model::train(&self.store, settings, progress)?;
        let _alone = self.reloading.lock();
        self.change_model()?;
        Ok(info)
    }

    /// Does ahead of time the work that would slow the first pages, in steps too short to hold up an append.
    /// Then gives back the memory of the text that has been read.
    pub fn warm(&self) {
        self.warm_by(|| self.live.read().warm_a_little());
    }

    fn warm_by(&self, mut step: impl FnMut() -> bool) {
        let mut more = true;
        while more {
            more = (0..STEPS_BETWEEN_RELEASES).all(|_| step());
            self.store.release_snapshot_pages();
        }
    }

    /// Changes to the published model, if that is new. The caller holds `reloading`.
    fn change_model(&self) -> Result<()> {
        if self.progress.lock().head.model != self.store.head()?.model {
            self.reload()?;
        }
        Ok(())
    }

    /// Applies the log's new events, and returns how far the engine has come.
    pub(crate) fn catch_up(&self) -> Result<Progress> {
        let head = self.store.head()?;
        let mut progress = self.progress.lock();
        if progress.head.position < head.position {
            progress.follow(&self.store, |events| {
                let mut live = self.live.write();
                events.iter().for_each(|event| live.engine.apply(event));
            })?;
        }
        Ok(*progress)
    }

    /// Makes a new engine beside the running one, and swaps them. The caller holds `reloading`.
    pub(crate) fn reload(&self) -> Result<()> {
        loop {
            let (mut live, mut loaded) = load(&self.store)?;
            self.warm_by(|| live.warm_a_little());
            let mut progress = self.progress.lock();
            loaded.follow(&self.store, |events| events.iter().for_each(|event| live.engine.apply(event)))?;
            if !loaded.missed_erasure {
                *progress = loaded;
                mem::swap(&mut *self.live.write(), &mut live);
                // Freeing the old engine is slow, and holds up nobody after this.
                drop(progress);
                return Ok(());
            }
        }
    }
}

impl Progress {
    fn follow(&mut self, store: &Store, mut apply: impl FnMut(&[Event])) -> Result<()> {
        let (start, end) = (self.head.position, store.head()?.position);
        let outcome = store.read(start).try_for_each(|batch| {
            batch.map(|batch| {
                apply(&batch.events);
                self.head.position = batch.position;
            })
        });
        self.missed_erasure |= store.head()?.scrubbed > start;
        outcome?;
        // The last blocks may have been scrubbed away whole.
        self.head.position = self.head.position.max(end);
        Ok(())
    }
}

fn load(store: &Store) -> Result<(Live, Progress)> {
    let serial = store.head()?.model;
    let (fold, published) = std::thread::scope(|scope| {
        let published = scope.spawn(|| model::load(store));
        (Fold::of(store), published.join().expect("reading a model does not panic"))
    });
    let (Fold { history, head }, (model, info)) = (fold?, published?);
    let live = Live {
        engine: Engine::new(history, Arc::new(model)),
        model: info,
        rankers: Arc::default(),
        warming: Mutex::default(),
    };
    Ok((live, Progress { head: Head { model: serial, ..head }, loaded_at: head.position, missed_erasure: false }))
}

impl Live {
    /// Returns whether there is more to do.
    fn warm_a_little(&self) -> bool {
        self.warming.lock().get_or_insert_with(|| warming(&self.engine)).step(&self.engine)
    }
}

fn warming(engine: &Engine) -> Warming {
    let now = Time::now();
    Warming::new(engine, engine.history().last_activity(now).map_or(now, Time::next))
}
