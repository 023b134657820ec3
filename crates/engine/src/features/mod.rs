//! Turns a scene into numbers for the learned ranker.
//!
//! A reader's habits are worked out for each request from a bounded stretch of their history, so there are no
//! profiles to keep up to date and nothing to leak from the future.

mod buzz;
mod circle;
mod crowd;
mod detail;
mod glance;
mod habits;
mod pair;
mod rhythm;
mod table;
mod taste;

use ebbtide_events::{Span, Time};

pub use table::Group;
pub(crate) use table::{Glance, Row};
pub(crate) use taste::{Taste, remembered_posts};

use crate::annotation::Annotation;

use crate::history::PostIx;
use crate::scene::Scene;
use crate::tags::TagProfile;
use buzz::Buzz;
use glance::Authors;
use habits::Habits;

/// Stands for "never" where a feature is the time since something, and bounds what a wrong time can do.
const NEVER: f32 = 500_000.0;

/// What is known of one scene's reader and candidates.
pub(crate) struct Signals {
    habits: Habits,
    pub taste: Taste,

    pub tags: TagProfile,
    authors: Authors,
    /// One for each candidate.
    pub glances: Vec<Glance>,
    mean_words: f32,
    buzz: Buzz,
}

impl Signals {
    pub fn new(scene: &Scene<'_>) -> Self {
        let (taste, habits) = (Taste::new(scene), Habits::new(scene));
        let (glances, authors) = glance::at_all(scene, &habits, &taste);
        let mean_words = glances.iter().map(|glance| glance.engaged_words).sum::<f32>() / glances.len().max(1) as f32;
        let tags = TagProfile::new(scene.view, scene.reader, scene.habits_until);
        let buzz = Buzz::new(scene, &glances);
        Self { buzz, habits, taste, tags, authors, glances, mean_words }
    }

    /// All features of the candidate at `place`.
    pub fn row(&self, scene: &Scene<'_>, place: usize) -> Row {
        Row { glance: self.glances[place], detail: detail::of(scene, self, place) }
    }
}

#[inline]
fn minutes(span: Span) -> f32 {
    (span.micros() as f32 * (1.0 / Span::MINUTE.micros() as f32)).clamp(-NEVER, NEVER)
}

/// Falls from 1 to a quarter as `age` reaches `scale`, with a heavy tail. It is also much cheaper than `exp`.
#[inline]
fn fade(age: f32, scale: f32) -> f32 {
    (scale / (scale + age.max(0.0))).powi(2)
}

#[inline]
fn flag(condition: bool) -> f32 {
    f32::from(u8::from(condition))
}

/// Reads something of many scattered records in one tight loop. The processor then waits for them all at once, and the
/// loop with branches that follows finds them in its cache.
#[inline]
fn fetch(reads: impl Iterator<Item = bool>) {
    std::hint::black_box(reads.fold(false, |any, read| any ^ read));
}

/// The annotations of some posts, with their terms [fetched](fetch).
fn fetch_annotations<'a>(scene: &Scene<'a>, posts: impl Iterator<Item = PostIx>, cutoff: Time) -> Vec<&'a Annotation> {
    let annotations: Vec<&Annotation> = posts.map(|post| scene.view.annotation(post, cutoff)).collect();
    fetch(annotations.iter().map(|annotation| annotation.touch()));
    annotations
}

const HOUR: f32 = 60.0;
const DAY: f32 = 24.0 * HOUR;
