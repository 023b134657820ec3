//! The terms and topics of what a reader engaged with and wrote, over the long and the short term.

use std::cell::Cell;
use std::hint::select_unpredictable;

use ebbtide_events::Time;
use ebbtide_models::sparse::{Packed, Vector, unpack};
use ebbtide_text::{TokenKind, for_each_token};

use super::{DAY, HOUR, fade, fetch_annotations, last, minutes};
use crate::annotation::Annotation;
use crate::history::{Act, ActKind, History, UserFacts, UserIx};
use crate::scene::Scene;
use crate::vocabulary::Vocabulary;

const REMEMBERED_RESPONSES: usize = 300;
const REMEMBERED_POSTS: usize = 200;
/// Of a long post only the rarest terms count, so that every place fits 16 bits.
const WORDS_PER_POST: usize = 100;
const ENTITIES_PER_POST: usize = 30;
const _: () = assert!((REMEMBERED_RESPONSES + REMEMBERED_POSTS) * (WORDS_PER_POST + ENTITIES_PER_POST) < 1 << 16);
/// Places are added this many at a time.
const ROOM: usize = 2048;

/// A weight in each of four profiles, side by side so that one lookup reads them all.
pub(crate) type Weights = [f32; 4];
pub(crate) const ENGAGED: usize = 0;
pub(crate) const WRITTEN: usize = 1;
pub(crate) const RECENT: usize = 2;
pub(crate) const SESSION: usize = 3;

thread_local! {
    /// An all-zero table left by the last request, because clearing a few slots is far cheaper than a new table.
    static SPARE_PLACES: Cell<Vec<u16>> = const { Cell::new(Vec::new()) };
}

/// A reader's four profiles.
pub(crate) struct Taste {
    /// For each slot, its place in `slots` and `weights`. Two small tables stay in the cache where one large would not.
    places: Vec<u16>,
    /// The first place is that of every term which the profiles lack.
    slots: Vec<u32>,
    weights: Vec<Weights>,
    by_topic: Vec<Weights>,
    word_scale: Weights,
    topic_scale: Weights,
    use_scale: f32,
    /// The words of the reader's own name and handle, with their rarity.
    own_name: Vector,
}

/// The posts that a reader's taste is made of: those they responded to, then those they wrote.
pub(crate) fn remembered_posts(history: &History, reader: UserIx, cutoff: Time) -> impl Iterator<Item = &Act> {
    let facts = history.user(reader);
    let responses = facts.responses.latest(cutoff, REMEMBERED_RESPONSES).iter();
    let known = responses.filter(move |act| history.post(act.post).known < cutoff && history.counts(act, cutoff));
    known.chain(facts.posts.latest(cutoff, REMEMBERED_POSTS))
}

impl Taste {
    pub(super) fn new(scene: &Scene<'_>) -> Self {
        let (text, until) = (&scene.view.model.text, scene.habits_until);
        let acts: Vec<&Act> =
            scene.reader.into_iter().flat_map(|reader| remembered_posts(scene.history(), reader, until)).collect();
        let annotations = fetch_annotations(scene, acts.iter().map(|act| act.post), until);
        let mut places = SPARE_PLACES.take();
        places.resize(text.vocabulary.slot_count(), 0);
        let mut taste = Self {
            places,
            slots: vec![0],
            weights: vec![[0.0; 4]],
            by_topic: vec![[0.0; 4]; text.topics.topic_count()],
            word_scale: [0.0; 4],
            topic_scale: [0.0; 4],
            use_scale: 0.0,
            own_name: scene.reader_facts().map(|reader| own_name(scene, reader)).unwrap_or_default(),
        };
        let strengths: Vec<Weights> = acts.iter().map(|act| strength(act, until)).collect();
        let posts = || annotations.iter().zip(strengths.iter().copied());
        taste.add_terms(posts().map(|(post, strength)| (last(post.words(), WORDS_PER_POST), strength)));
        taste.word_scale = unit_scale(taste.weights.iter().copied());
        let uses = taste.slots.iter().zip(&taste.weights).map(|(&slot, &held)| uses(held, slot, &text.vocabulary));
        taste.use_scale = (uses.sum::<f32>() + f32::EPSILON).recip();
        taste.add_terms(posts().map(|(post, strength)| (last(post.entities(), ENTITIES_PER_POST), strength)));
        for (post, strength) in posts() {
            unpack(post.topics()).for_each(|(topic, share)| add(&mut taste.by_topic[topic as usize], share, strength));
        }
        taste.topic_scale = unit_scale(taste.by_topic.iter().copied());
        taste
    }

    /// Whether a term is new cannot be foretold, so each is offered the next place without a branch.
    fn add_terms<'a>(&mut self, posts: impl Iterator<Item = (&'a [Packed], Weights)>) {
        let mut next = self.slots.len();
        for (terms, strength) in posts {
            if self.slots.len() < next + terms.len() {
                self.slots.resize(next + terms.len() + ROOM, 0);
                self.weights.resize(self.slots.len(), [0.0; 4]);
            }
            let (places, slots, weights) = (&mut self.places[..], &mut self.slots[..], &mut self.weights[..]);
            for (slot, weight) in unpack(terms) {
                let place = &mut places[slot as usize];
                let is_new = *place == 0;
                *place = select_unpredictable(is_new, next as u16, *place);
                slots[next] = slot;
                next += usize::from(is_new);
                add(&mut weights[usize::from(*place)], weight, strength);
            }
        }
        self.slots.truncate(next);
        self.weights.truncate(next);
    }

    /// A term's share of those that the reader engaged with and wrote.
    #[inline]
    pub fn share_of_use(&self, slot: u32, vocabulary: &Vocabulary) -> f32 {
        uses(self.of_slot(slot), slot, vocabulary) * self.use_scale
    }

    /// How much of one term each profile holds.
    #[inline]
    pub fn of_slot(&self, slot: u32) -> Weights {
        self.weights[usize::from(self.places[slot as usize])]
    }

    /// The weighted overlap of some terms with each profile.
    #[inline]
    pub(super) fn overlap(&self, terms: &[Packed]) -> Weights {
        let mut sum = [0.0; 4];
        terms.iter().for_each(|term| add(&mut sum, term.weight(), self.of_slot(term.index())));
        sum
    }

    /// The cosine of a post's words with each profile. A profile that has faded to little scores less.
    #[inline]
    pub(super) fn words(&self, post: &Annotation) -> Weights {
        let overlap = self.overlap(post.words());
        std::array::from_fn(|profile| overlap[profile] * self.word_scale[profile])
    }

    /// The same for its topics.
    #[inline]
    pub(super) fn topics(&self, post: &Annotation) -> Weights {
        let mut sum = [0.0; 4];
        unpack(post.topics()).for_each(|(topic, share)| add(&mut sum, share, self.by_topic[topic as usize]));
        std::array::from_fn(|profile| sum[profile] * self.topic_scale[profile])
    }

    /// The summed rarity of the words of the reader's name that a post holds.
    pub(super) fn own_name_in(&self, post: &Annotation) -> f32 {
        let words = post.words();
        let held = |(slot, _): &&(u32, f32)| words.binary_search_by_key(slot, |word| word.index()).is_ok();
        self.own_name.iter().filter(held).map(|(_, rarity)| rarity).sum()
    }
}

impl Drop for Taste {
    fn drop(&mut self) {
        self.slots.iter().for_each(|&slot| self.places[slot as usize] = 0);
        SPARE_PLACES.set(std::mem::take(&mut self.places));
    }
}

/// A term's weight without its rarity.
#[inline]
fn uses(held: Weights, slot: u32, vocabulary: &Vocabulary) -> f32 {
    (held[ENGAGED] + held[WRITTEN]) / vocabulary.rarity(slot)
}

/// How much an act adds to each profile.
fn strength(act: &Act, until: Time) -> Weights {
    let (age, mut strength) = (minutes(until - act.time), [0.0; 4]);
    strength[if act.kind == ActKind::Write { WRITTEN } else { ENGAGED }] = 1.0;
    strength[RECENT] = fade(age, 3.0 * DAY);
    strength[SESSION] = if act.estimated { 0.0 } else { fade(age, 2.0 * HOUR) };
    strength
}

#[inline]
fn add(sum: &mut Weights, scale: f32, weights: Weights) {
    *sum = std::array::from_fn(|profile| sum[profile] + scale * weights[profile]);
}

fn unit_scale(entries: impl Iterator<Item = Weights>) -> Weights {
    let mut squares = [0.1; 4];
    entries.for_each(|entry| add(&mut squares, 1.0, entry.map(|weight| weight * weight)));
    squares.map(|sum| sum.sqrt().recip())
}

/// Handles run words together, so `AnaSilva` is split at its capitals; a server's name is no part of it.
fn own_name(scene: &Scene<'_>, reader: &UserFacts) -> Vector {
    let Some(account) = reader.account(scene.habits_until) else { return Vec::new() };
    let handle = account.handle.as_deref().unwrap_or_default().trim_start_matches('@').split(['@', '.']).next();
    let mut spelled = format!("{} ", account.name.as_deref().unwrap_or_default());
    for letter in handle.unwrap_or_default().chars() {
        if !letter.is_lowercase() {
            spelled.push(' ');
        }
        spelled.extend(letter.is_alphabetic().then_some(letter));
    }
    let (vocabulary, mut slots) = (&scene.view.model.text.vocabulary, Vec::new());
    for_each_token(&spelled, |kind, word| slots.extend((kind == TokenKind::Word).then(|| vocabulary.slot(kind, word))));
    slots.sort_unstable();
    slots.dedup();
    slots.into_iter().map(|slot| (slot, vocabulary.rarity(slot))).collect()
}
