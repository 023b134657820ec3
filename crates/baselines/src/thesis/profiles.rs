//! Readers' training posts, and what a system has made of them.

use std::sync::{Arc, OnceLock};

use ebbtide_engine::history::Act;
use ebbtide_engine::{History, Scene, UserIx};
use ebbtide_events::Time;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// Bounds the work for one profile. It is above what Twitter let anyone fetch.
const MOST_POSTS: usize = 10_000;
const MOST_CACHED: usize = 8192;

/// The reader's engagements that counted just before `cutoff`, with posts known by then.
pub(super) fn engagements(history: &History, reader: UserIx, cutoff: Time) -> impl Iterator<Item = &Act> {
    let counted = move |act: &&Act| history.post(act.post).known < cutoff && history.counts(act, cutoff);
    history
        .user(reader)
        .responses
        .latest(cutoff, MOST_POSTS)
        .iter()
        .filter(|act| act.kind.is_engagement())
        .filter(counted)
}

/// What the reader wrote or engaged with before `cutoff`, oldest first.
pub(super) fn liked_posts(history: &History, reader: UserIx, cutoff: Time) -> Vec<&Act> {
    let written = history.user(reader).posts.latest(cutoff, MOST_POSTS);
    let mut acts: Vec<&Act> = written.iter().chain(engagements(history, reader, cutoff)).collect();
    acts.sort_by_key(|act| act.time);
    acts
}

/// A profile for each reader, made on first use from what was known before `until`.
pub(super) struct Profiles<T> {
    until: Time,
    cached: Mutex<FxHashMap<u64, Arc<OnceLock<T>>>>,
}

impl<T: Default> Profiles<T> {
    pub(super) fn new(until: Time) -> Self {
        Self { until, cached: Mutex::default() }
    }

    /// Calls `read` with the profile of the scene's reader. `make` is given the reader and the cutoff.
    pub(super) fn with<R>(&self, scene: &Scene, make: impl FnOnce(UserIx, Time) -> T, read: impl FnOnce(&T) -> R) -> R {
        let Some(reader) = scene.reader else { return read(&T::default()) };
        // A scene from before the end of training must not see what came later.
        if scene.habits_until < self.until {
            return read(&make(reader, scene.habits_until));
        }
        let slot = {
            let mut cached = self.cached.lock();
            if cached.len() >= MOST_CACHED {
                cached.clear();
            }
            Arc::clone(cached.entry(scene.history().user(reader).key).or_default())
        };
        read(slot.get_or_init(|| make(reader, self.until)))
    }
}
