//! A reader's tags: those they gave, and those that LeALpc learns from what they write and respond to.

mod asked;
mod learned;

use ebbtide_events::Time;
use ebbtide_models::sparse::{self, Vector};
use ebbtide_text::{TokenKind, words};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use asked::AskedTags;
pub use learned::TagModel;

use crate::annotation::Annotation;
use crate::engine::View;
use crate::history::{UserFacts, UserIx};

/// Only this many of a reader's given tags count, the latest first.
const MOST_GIVEN: usize = 200;
/// A profile keeps this many of the tags that correlation brings in, besides those the reader holds.
const MOST_RELATED: usize = 32;

/// One of a reader's tags.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Tag {
    /// The word or phrase.
    pub word: String,
    /// Up to 1, which a given tag always has.
    pub weight: f32,
    /// The reader gave it; otherwise it was learned.
    pub given: bool,
}

impl UserFacts {
    /// The tags that they had given just before `cutoff`, in their profile or by `tag` events, oldest first.
    pub fn given_tags(&self, cutoff: Time) -> Vec<&str> {
        let mut choices: Vec<_> = self.tag_choices(cutoff).collect();
        let undecided = |tag: &&str| {
            let tag = tag.to_lowercase();
            !tag.is_empty() && choices.binary_search_by(|choice| choice.word.cmp(&tag)).is_err()
        };
        let in_profile = self.account(cutoff).into_iter().flat_map(|account| &account.tags);
        let mut tags: Vec<&str> = in_profile.map(|tag| tag.trim()).filter(undecided).collect();
        choices.sort_by_key(|choice| choice.time);
        tags.extend(choices.iter().filter(|choice| !choice.undo).map(|choice| &*choice.word));
        tags.split_off(tags.len().saturating_sub(MOST_GIVEN))
    }
}

impl View<'_> {
    /// A reader's tags just before `cutoff`: the given ones, then the learned ones from the strongest.
    pub fn tags(&self, reader: UserIx, cutoff: Time) -> Vec<Tag> {
        let (facts, held) = (self.history.user(reader), Held::new(*self, reader, cutoff));
        let given =
            facts.given_tags(cutoff).into_iter().map(|word| Tag { word: word.into(), weight: 1.0, given: true });
        let learned = sparse::strongest(held.learned, usize::MAX).into_iter().filter_map(|(slot, weight)| {
            Some(Tag { word: self.model.text.vocabulary.term(slot)?.into(), weight, given: false })
        });
        given.chain(learned).collect()
    }

    /// The slots of the words in these phrases, ascending.
    fn word_slots<'p>(&self, phrases: impl IntoIterator<Item = &'p str>) -> Vec<u32> {
        let slot = |word: String| self.model.text.vocabulary.slot(TokenKind::Word, &word);
        sparse::indices(&sparse::counts(phrases.into_iter().flat_map(words).map(slot))).collect()
    }
}

/// One reader's tags as slots of words. No slot is in two lists.
#[derive(Default)]
struct Held {
    given: Vec<u32>,
    learned: Vector,
    /// Learned tags that the reader took off their profile.
    rejected: Vec<u32>,
    /// Any other tags that they took off.
    withdrawn: Vec<u32>,
}

impl Held {
    fn new(view: View<'_>, reader: UserIx, cutoff: Time) -> Self {
        let facts = view.history.user(reader);
        let given = view.word_slots(facts.given_tags(cutoff));
        let mut learned = view.model.tags.learned(facts.key, cutoff).to_vec();
        learned.retain(|(slot, _)| !given.contains(slot));
        let undone = facts.tag_choices(cutoff).filter(|choice| choice.undo).map(|choice| &*choice.word);
        let removed = view.word_slots(undone).into_iter().filter(|slot| !given.contains(slot));
        let (rejected, withdrawn): (Vec<u32>, _) = removed.partition(|&slot| sparse::get(&learned, slot) > 0.0);
        learned.retain(|(slot, _)| !rejected.contains(slot));
        Self { given, learned, rejected, withdrawn }
    }

    fn base_weights(&self) -> Vector {
        sparse::sum(self.given.iter().map(|&slot| (slot, 1.0)).chain(self.learned.iter().copied()))
    }
}

/// One reader's row of the updated user-tag matrix.
#[derive(Default)]
pub(crate) struct TagProfile {
    /// The tags that they hold and the strongest related ones, at unit length.
    pub weights: Vector,
    learned: Vector,
}

impl TagProfile {
    pub fn new(view: View<'_>, reader: Option<UserIx>, cutoff: Time) -> Self {
        let held = reader.map(|reader| Held::new(view, reader, cutoff)).unwrap_or_default();
        let (correlations, base) = (&view.model.tags.correlations, held.base_weights());
        let spread = correlations.spread(&correlations.weigh(&base)).into_iter();
        let wanted = spread.filter(|(slot, _)| !held.rejected.contains(slot) && !held.withdrawn.contains(slot));
        let (own, related): (Vector, Vector) = wanted.partition(|&(slot, _)| sparse::get(&base, slot) > 0.0);
        let weights = sparse::unit(sparse::sum(own.into_iter().chain(sparse::strongest(related, MOST_RELATED))));
        Self { weights, learned: held.learned }
    }

    /// The cosine of the profile and a post's words.
    pub fn matches(&self, post: &Annotation) -> f32 {
        let words = post.words();
        words.iter().map(|word| sparse::get(&self.weights, word.index())).sum::<f32>()
            / (words.len().max(1) as f32).sqrt()
    }

    /// The slot of the strongest learned tag among a post's words.
    pub fn best_learned(&self, post: &Annotation) -> Option<u32> {
        let words = post.words().iter().map(|word| (word.index(), sparse::get(&self.learned, word.index())));
        sparse::indices(&sparse::strongest(words.filter(|&(_, weight)| weight > 0.0).collect(), 1)).next()
    }
}
