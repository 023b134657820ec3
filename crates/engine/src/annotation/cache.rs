//! The annotations made so far, and the index built from them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use bytemuck::TransparentWrapper;
use ebbtide_events::Time;

use super::Annotation;
use crate::candidates::PostIndex;
use crate::history::{ContentIx, History, PostIx, with_room};
use crate::model::TextModel;

#[derive(Default)]
pub(crate) struct Annotations {
    by_version: Vec<OnceLock<Box<[u32]>>>,
    /// The bits of each version's appeal, inverted so that 0 stands for one that is not yet known.
    appeals: Vec<AtomicU32>,
    pub index: PostIndex,
}

impl Annotations {
    pub fn for_history(history: &History) -> Self {
        let room = with_room(history.version_count());
        let (by_version, appeals) = (Vec::with_capacity(room), Vec::with_capacity(room));
        let mut annotations = Self { by_version, appeals, index: PostIndex::default() };
        annotations.make_room(history);
        annotations
    }

    pub fn make_room(&mut self, history: &History) {
        self.by_version.resize_with(history.version_count(), OnceLock::new);
        self.appeals.resize_with(history.version_count(), AtomicU32::default);
    }

    #[inline(always)]
    pub fn get(&self, history: &History, model: &TextModel, post: PostIx, cutoff: Time) -> &Annotation {
        let made = &self.by_version[history.version(post, cutoff).0 as usize];
        Annotation::wrap_ref(made.get_or_init(|| Annotation::encode(&history.content(post, cutoff), model)))
    }

    #[inline]
    pub fn is_made(&self, version: ContentIx) -> bool {
        self.by_version[version.0 as usize].get().is_some()
    }

    /// A version's appeal to the content model's crowd, worked out on first use.
    pub fn appeal(&self, version: ContentIx, work_out: impl FnOnce() -> f32) -> f32 {
        let kept = &self.appeals[version.0 as usize];
        if kept.load(Ordering::Relaxed) == 0 {
            kept.store(!work_out().to_bits(), Ordering::Relaxed);
        }
        f32::from_bits(!kept.load(Ordering::Relaxed))
    }
}
