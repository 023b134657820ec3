//! Posts by term, by topic and by when they drew a response.
//!
//! The index is a cache over the history, in segments of a few hours. A segment is built when it is first read, kept up
//! to date from then on, and dropped when it has gone unread. Entries are checked against the history as they are read,
//! so deletes need no upkeep, and an answer does not depend on when its segments were built.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ebbtide_events::{Event, Span, Time};

use parking_lot::Mutex;

use crate::engine::View;
use crate::history::{Act, PostIx};
use crate::query::Query;

const SEGMENT: Span = Span::HOUR.times(4);
/// Enough for the longest catch-up.
const MOST_SEGMENTS: usize = (Query::LONGEST_CATCH_UP.micros() / SEGMENT.micros()) as usize + 4;
/// A post is listed under each topic that makes up this much of it.
const LEAST_TOPIC_SHARE: f32 = 0.3;
const MOST_LISTED_PER_HOUR: usize = 10_000;

/// What a post is listed under.
#[derive(Clone, Copy)]
pub(super) enum Key {
    /// A word or entity of its first version.
    Term(u32),
    Topic(u32),
    /// Once for each response to it, at the time of the response.
    Responded,
}

impl Key {
    fn code(self) -> u32 {
        match self {
            Self::Term(slot) => slot,
            Self::Topic(topic) => u32::MAX - 1 - topic,
            Self::Responded => u32::MAX,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key: u32,
    /// Since the start of the segment.
    millis: u32,
    /// From the post's key, so that the order does not depend on arrival.
    tiebreak: u32,
    post: PostIx,
}

type Segment = Arc<OnceLock<BTreeSet<Entry>>>;

/// The segments by their start, the one read last at the end.
#[derive(Default)]
pub(crate) struct PostIndex(Mutex<Vec<(Time, Segment)>>);

/// The index as one request reads it.
pub(super) struct Search<'a> {
    view: View<'a>,
    window: Range<Time>,
    /// Latest first.
    segments: Vec<(Time, Segment)>,
}

impl PostIndex {
    /// Adds what an event, already in the history, brings to a segment that has been built.
    pub fn note(&self, view: View<'_>, event: &Event) {
        let (id, responded_to) = match event {
            Event::Post(post) => (&post.id, [&post.reply_to, &post.quote_of].map(Option::as_ref)),
            Event::Action(action) => {
                return self.extend(view, &action.post, |post| responses(view, post, action.time..action.time.next()));
            }
            _ => return,
        };
        self.extend(view, id, |post| entries(view, post));
        let known = view.history.find_post(id).map(|post| view.history.post(post).known);
        for (parent, known) in responded_to.into_iter().flatten().zip(known.into_iter().cycle()) {
            self.extend(view, parent, |post| responses(view, post, known..known.next()));
        }
    }

    /// Builds one of the segments that requests at `now` will read, and tells whether one was missing.
    pub fn warm_a_segment(&self, view: View<'_>, now: Time) -> bool {
        let search = self.search(view, now - Query::WINDOW..now);
        let missing = search.segments.iter().position(|(_, segment)| segment.get().is_none());
        missing.and_then(|place| search.by_segment(Key::Responded).nth(place)).is_some()
    }

    pub(super) fn search<'a>(&self, view: View<'a>, window: Range<Time>) -> Search<'a> {
        let mut cached = self.0.lock();
        let starts = std::iter::successors(Some(window.end.floor(SEGMENT)), |&start| {
            (start > window.start).then(|| start - SEGMENT)
        });
        let segment = |start| {
            let place = cached.iter().rposition(|&(cached, _)| cached == start);
            let segment = place.map_or_else(|| (start, Segment::default()), |place| cached.remove(place));
            cached.push(segment.clone());
            segment
        };
        let segments = starts.take(MOST_SEGMENTS).map(segment).collect();
        let surplus = cached.len().saturating_sub(MOST_SEGMENTS);
        cached.drain(..surplus);
        Search { view, window, segments }
    }

    fn extend(&self, view: View<'_>, id: &str, entries: impl FnOnce(PostIx) -> Vec<Entry>) {
        let mut cached = self.0.lock();
        let Some(post) = (!cached.is_empty()).then(|| view.history.find_post(id)).flatten() else { return };
        let start = view.history.post(post).known.floor(SEGMENT);
        // Events are applied through `&mut Engine`, so no search holds a segment.
        let segment =
            cached.iter_mut().rfind(|(cached, _)| *cached == start).and_then(|(_, segment)| Arc::get_mut(segment));
        if let Some(built) = segment.and_then(OnceLock::get_mut) {
            built.extend(entries(post));
        }
    }
}

impl Search<'_> {
    /// The posts of the window under `key`, latest first. Under [`Key::Responded`] that order holds within a segment.
    pub fn latest(&self, key: Key) -> impl Iterator<Item = PostIx> {
        self.by_segment(key).flatten()
    }

    /// The same, one segment at a time.
    pub fn by_segment(&self, key: Key) -> impl Iterator<Item = impl Iterator<Item = PostIx>> {
        self.segments.iter().map(move |&(start, ref segment)| {
            let built = segment.get_or_init(|| {
                self.view
                    .history
                    .posts_during(start..start + SEGMENT)
                    .flat_map(|act| entries(self.view, act.post))
                    .collect()
            });
            let bound = |millis| Entry { key: key.code(), millis, tiebreak: 0, post: PostIx(0) };
            let listed = built.range(bound(0)..bound(millis(start, self.window.end).saturating_add(1))).rev();
            listed.filter(move |entry| self.holds(key, start, entry)).map(|entry| entry.post)
        })
    }

    /// Whether the entry is still true, and was by the end of the window.
    fn holds(&self, key: Key, start: Time, entry: &Entry) -> bool {
        let post = self.view.history.post(entry.post);
        let time = Time::from_micros(start.micros() + i64::from(entry.millis) * 1000);
        let instant = time..self.window.end.min(Time::from_micros(time.micros() + 1000));
        self.window.contains(&post.known)
            && post.known.floor(SEGMENT) == start
            && match key {
                Key::Responded => !post.responses.during(instant).is_empty(),
                Key::Term(_) | Key::Topic(_) => instant.contains(&post.known),
            }
    }
}

fn entries(view: View<'_>, post: PostIx) -> Vec<Entry> {
    let known = view.history.post(post).known;
    let mut entries = responses(view, post, known..Time::MAX);
    if !is_listed(view, post) {
        return entries;
    }
    let annotation = view.annotation(post, known);
    let terms = annotation.all_terms().iter().map(|term| Key::Term(term.index()));
    let topics = annotation
        .topics()
        .iter()
        .filter(|topic| topic.weight() >= LEAST_TOPIC_SHARE)
        .map(|topic| Key::Topic(topic.index()));
    entries.extend(terms.chain(topics).map(|key| entry(view, key, known, post)));
    entries
}

/// In a flood, only a sample is listed by what it says. The earlier posts set its size, so later ones change nothing.
fn is_listed(view: View<'_>, post: PostIx) -> bool {
    let facts = view.history.post(post);
    let hour = facts.known.floor(Span::HOUR);
    let one_in = view.history.posts_in_hour(hour - Span::HOUR).div_ceil(MOST_LISTED_PER_HOUR).max(1);
    (facts.key >> 32).is_multiple_of(one_in as u64)
}

fn responses(view: View<'_>, post: PostIx, span: Range<Time>) -> Vec<Entry> {
    let facts = view.history.post(post);
    let acts = facts.responses.during(span.start.max(facts.known)..span.end).iter();
    acts.map(|act: &Act| entry(view, Key::Responded, act.time, post)).collect()
}

fn entry(view: View<'_>, key: Key, time: Time, post: PostIx) -> Entry {
    let facts = view.history.post(post);
    Entry { key: key.code(), millis: millis(facts.known.floor(SEGMENT), time), tiebreak: facts.key as u32, post }
}

fn millis(start: Time, time: Time) -> u32 {
    ((time - start).micros() / 1000).clamp(0, u32::MAX.into()) as u32
}
