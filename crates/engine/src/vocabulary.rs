//! Words and entities as small integers, with how rare each is.

use ebbtide_models::sparse::Packed;
use ebbtide_text::TokenKind;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Terms that training never saw share this many slots, so today's news still matches itself.
const UNKNOWN_SLOTS: u32 = 1 << 17;

const LEAST_UNKNOWN_RARITY: f32 = 5.0;

/// The terms common enough to have a slot of their own. Slots are numbered from the commonest term.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Vocabulary {
    terms: Vec<Box<str>>,
    rarities: Vec<f32>,
    slots: FxHashMap<u64, u32>,
    unknown_rarity: f32,
}

const _: () = assert!(Vocabulary::MOST_TERMS + UNKNOWN_SLOTS as usize <= Packed::INDICES);

impl Vocabulary {
    pub(crate) const MOST_TERMS: usize = 100_000;
    /// Takes each term's [hash](Self::hash), text and number of posts, commonest first, out of `posts` in all.
    pub(crate) fn new(counted: impl IntoIterator<Item = (u64, Box<str>, u32)>, posts: usize) -> Self {
        let rarity = |count: u32| (posts as f32 / count as f32).ln_1p();
        let mut vocabulary = Self { unknown_rarity: rarity(2), ..Self::default() };
        for (hash, term, count) in counted {
            vocabulary.slots.insert(hash, vocabulary.terms.len() as u32);
            vocabulary.terms.push(term);
            vocabulary.rarities.push(rarity(count));
        }
        vocabulary
    }

    pub(crate) fn hash(kind: TokenKind, term: &str) -> u64 {
        xxh3_64_with_seed(term.as_bytes(), kind as u64)
    }

    pub(crate) fn known_slot(&self, hash: u64) -> Option<u32> {
        self.slots.get(&hash).copied()
    }

    /// The term's slot. An unknown term gets one at or past [`len`](Self::len), which others may share.
    pub fn slot(&self, kind: TokenKind, term: &str) -> u32 {
        let hash = Self::hash(kind, term);
        self.known_slot(hash).unwrap_or(self.len() as u32 + hash as u32 % UNKNOWN_SLOTS)
    }

    /// The known term in a slot.
    pub fn term(&self, slot: u32) -> Option<&str> {
        self.terms.get(slot as usize).map(Box::as_ref)
    }

    /// The inverse document frequency `ln(1 + posts / posts with the term)`. An unknown term counts as seen twice.
    #[inline]
    pub fn rarity(&self, slot: u32) -> f32 {
        self.rarities.get(slot as usize).copied().unwrap_or(self.unknown_rarity.max(LEAST_UNKNOWN_RARITY))
    }

    /// How many terms are known.
    pub fn len(&self) -> usize {
        self.terms.len()
    }

    /// Whether none are, as before any training.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// One more than the greatest slot.
    pub fn slot_count(&self) -> usize {
        self.len() + UNKNOWN_SLOTS as usize
    }
}
