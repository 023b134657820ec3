//! Turns a scene into numbers for the learned ranker.
//!
//! A reader's habits are worked out for each request from a bounded stretch of their history, so there are no
//! profiles to keep up to date and nothing to leak from the future.

mod absence;
mod author;
mod buzz;
mod circle;
mod crowd;
mod detail;
mod glance;
mod habits;
mod hindsight;
mod pair;
mod record;
mod rhythm;
mod table;
mod taste;

use std::cell::OnceCell;

use ebbtide_events::{Span, Time};

pub use table::Group;
pub(crate) use table::{Glance, Row};
pub(crate) use taste::{Taste, remembered_posts};

use crate::annotation::Annotation;

use crate::candidates::Candidate;
use crate::fetch::fetch;
use crate::history::{PostFacts, PostIx};
use crate::query::Question;
use crate::scene::Scene;
use crate::tags::TagProfile;
use absence::Absence;
use author::{Author, Authors};
use buzz::Buzz;
use habits::Habits;
use pair::Pair;
use table::Hindsight;

/// Stands for "never" where a feature is the time since something, and bounds what a wrong time can do.
const NEVER: f32 = 500_000.0;

/// What is known of one scene's reader and candidates.
pub(crate) struct Signals<'a> {
    habits: Habits,
    pub taste: Taste,
    pub tags: TagProfile,
    authors: Authors<'a>,
    /// One for each candidate.
    pub glances: Vec<Glance>,
    mean_words: f32,
    buzz: Buzz,
    /// Only a catch-up has one.
    absence: OnceCell<Absence<'a>>,
}

impl<'a> Signals<'a> {
    pub fn new(scene: &Scene<'a>) -> Self {
        let (habits, taste) = (Habits::new(scene), Taste::new(scene));
        let authors = Authors::new(scene, &habits);
        let glances = glance::at_all(scene, &habits, &taste, &authors);
        let mean_words = glances.iter().map(|glance| glance.engaged_words).sum::<f32>() / glances.len().max(1) as f32;
        let (buzz, tags) = (Buzz::new(scene, &glances), TagProfile::new(scene.view, scene.reader, scene.habits_until));
        Self { buzz, habits, taste, tags, authors, glances, mean_words, absence: OnceCell::new() }
    }

    /// All features of the candidate at `place`.
    pub fn row(&self, scene: &Scene<'a>, place: usize) -> Row {
        let finalist = Finalist::new(scene, self, place);
        let is_catch_up = scene.question == Question::CatchUp;
        let hindsight = if is_catch_up { finalist.hindsight() } else { Hindsight::default() };
        Row { glance: self.glances[place], detail: finalist.detail(), hindsight }
    }
}

/// One candidate, with all that its features are made from.
struct Finalist<'s, 'a> {
    scene: &'s Scene<'a>,
    signals: &'s Signals<'a>,
    habits: &'s Habits,
    candidate: &'s Candidate,
    post: &'a PostFacts,
    annotation: &'a Annotation,
    author: &'s Author<'a>,
    /// The reader and the author.
    pair: &'s Pair,
    glance: &'s Glance,
}

impl<'s, 'a> Finalist<'s, 'a> {
    fn new(scene: &'s Scene<'a>, signals: &'s Signals<'a>, place: usize) -> Self {
        let (candidate, Signals { habits, authors, glances, .. }) = (&scene.candidates()[place], signals);
        let (post, annotation) = (scene.post(candidate.post), scene.annotation(candidate.post));
        let (author, pair) = (&authors.all[authors.places[place] as usize], habits.pair(post.author));
        Self { scene, signals, habits, candidate, post, annotation, author, pair, glance: &glances[place] }
    }
}

/// The last `count` items, or all if there are fewer.
#[inline]
fn last<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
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

/// The annotations of some posts, with their terms [fetched](fetch).
fn fetch_annotations<'a>(
    scene: &Scene<'a>,
    posts: impl Iterator<Item = PostIx> + Clone,
    cutoff: Time,
) -> Vec<&'a Annotation> {
    fetch(posts.clone().map(|post| scene.view.annotations.is_made(scene.history().version(post, cutoff))));
    let annotations: Vec<&Annotation> = posts.map(|post| scene.view.annotation(post, cutoff)).collect();
    fetch(annotations.iter().map(|annotation| annotation.touch()));
    annotations
}

const HOUR: f32 = 60.0;
const DAY: f32 = 24.0 * HOUR;
