//! What a model makes of a post's text. It is worked out on first use and kept as long as the model.

use std::sync::OnceLock;

use ebbtide_text::{TokenKind, for_each_token};

use crate::candidates::PostIndex;
use crate::history::{Content, History, PostIx, UserIx};
use crate::model::TextModel;

const KINDS: [TokenKind; 5] =
    [TokenKind::Word, TokenKind::Hashtag, TokenKind::Mention, TokenKind::Link, TokenKind::Name];
/// Brings an entity's rarity to about the scale of a word's weight.
const ENTITY_SCALE: f32 = 0.1;

/// A word or entity in a post.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// Its slot in the [`Vocabulary`](crate::Vocabulary).
    pub slot: u32,
    /// For words, tf-idf scaled so that the post has length 1. For entities, their rarity.
    pub weight: f32,
}

/// One version of a post, as features need it.
#[derive(Debug)]
pub struct Annotation {
    terms: Box<[Term]>,
    ends: [u16; KINDS.len()],
    /// A slot for each time that a term occurs again.
    repeated: Box<[u32]>,
    /// The post's topics with their shares, largest first.
    pub topics: Box<[(u32, f32)]>,
    /// The slots of the terms that the vocabulary knows, and their appeal to the content model's crowd.
    pub(crate) known_slots: Box<[u32]>,
    pub(crate) appeal: OnceLock<f32>,
    pub(crate) mentions: Box<[UserIx]>,
    pub(crate) quote_of: Option<PostIx>,
    pub(crate) reply_to: Option<PostIx>,
    pub(crate) shape: Shape,
}

/// The look of a post, whatever it is about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub characters: u16,
    pub lines: u8,
    pub exclamations: u8,
    pub asks: bool,
    /// It opens in lower case or with a mention, as the middle of a conversation does.
    pub continues: bool,
    pub has_media: bool,
}

impl Annotation {
    /// The distinct terms of one kind, by slot.
    #[inline]
    pub fn terms(&self, kind: TokenKind) -> &[Term] {
        let place = place_of(kind);
        let start = place.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.terms[start.into()..self.ends[place].into()]
    }

    /// All terms that are not words.
    #[inline]
    pub fn entities(&self) -> &[Term] {
        &self.terms[self.ends[0].into()..]
    }

    /// How often one of its [terms](Self::terms) occurs.
    #[inline]
    pub fn count(&self, term: &Term) -> usize {
        1 + self.repeated.iter().filter(|&&slot| slot == term.slot).count()
    }

    fn new(content: Content<'_>, model: &TextModel) -> Self {
        let mut tokens: Vec<(u8, u32)> = Vec::with_capacity(48);
        for text in [content.text, content.warning.unwrap_or_default()] {
            for_each_token(text, |kind, term| tokens.push((place_of(kind) as u8, model.vocabulary.slot(kind, term))));
        }
        tokens.sort_unstable();
        let words: Vec<u32> = tokens.iter().take_while(|(place, _)| *place == 0).map(|&(_, slot)| slot).collect();
        let (mut terms, mut ends) = (Vec::with_capacity(tokens.len()), [0; KINDS.len()]);
        for repeats in tokens.chunk_by(|a, b| a == b) {
            let (place, slot) = repeats[0];
            let frequency = if place == 0 { (repeats.len() as f32).sqrt() } else { ENTITY_SCALE };
            terms.push(Term { slot, weight: frequency * model.vocabulary.rarity(slot) });
            ends[place.into()..].fill(terms.len() as u16);
        }
        let word_terms = &mut terms[..ends[0].into()];
        let length = word_terms.iter().map(|term| term.weight * term.weight).sum::<f32>().sqrt();
        word_terms.iter_mut().for_each(|term| term.weight /= length);
        Self {
            known_slots: terms
                .iter()
                .map(|term| term.slot)
                .filter(|&slot| (slot as usize) < model.vocabulary.len())
                .collect(),
            appeal: OnceLock::new(),
            terms: terms.into(),
            ends,
            repeated: tokens.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0].1).collect(),
            topics: model.topics.infer(&words).into(),
            shape: Shape::of(&content),
            mentions: content.mentions.into(),
            quote_of: content.quote_of,
            reply_to: content.reply_to,
        }
    }
}

#[inline]
fn place_of(kind: TokenKind) -> usize {
    KINDS.iter().position(|&listed| listed == kind).expect("every kind is listed")
}

impl Shape {
    fn of(content: &Content<'_>) -> Self {
        let count = |wanted: u8| content.text.bytes().filter(|&byte| byte == wanted).count().min(255) as u8;
        Self {
            characters: content.text.chars().count().min(2000) as u16,
            lines: count(b'\n'),
            exclamations: count(b'!'),
            asks: count(b'?') > 0,
            continues: content.text.starts_with(|first: char| first.is_lowercase() || first == '@'),
            has_media: !content.media.is_empty(),
        }
    }
}

/// The annotations made so far, by version of a post, and the index built from them.
#[derive(Default)]
pub(crate) struct Annotations {
    by_version: Vec<OnceLock<Box<Annotation>>>,
    pub index: PostIndex,
}

impl Annotations {
    pub fn for_history(history: &History) -> Self {
        let mut annotations = Self::default();
        annotations.make_room(history);
        annotations
    }

    pub fn make_room(&mut self, history: &History) {
        self.by_version.resize_with(history.version_count(), OnceLock::new);
    }

    #[inline]
    pub fn get(&self, history: &History, model: &TextModel, post: PostIx, cutoff: ebbtide_events::Time) -> &Annotation {
        let version = history.version(post, cutoff);
        self.by_version[version.0 as usize]
            .get_or_init(|| Box::new(Annotation::new(history.content(post, cutoff), model)))
    }
}
