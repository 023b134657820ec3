//! What a model makes of a post's text. It is worked out on first use and kept as long as the model.

mod cache;

use bytemuck::{Pod, TransparentWrapper, Zeroable, cast_slice};
use ebbtide_models::sparse::Packed;
use ebbtide_text::{TokenKind, for_each_token};

pub(crate) use cache::Annotations;

use crate::history::{Content, PostIx, UserIx};
use crate::model::TextModel;

const KINDS: [TokenKind; 5] =
    [TokenKind::Word, TokenKind::Hashtag, TokenKind::Mention, TokenKind::Link, TokenKind::Name];
/// Brings an entity's rarity to about the scale of a word's weight.
const ENTITY_SCALE: f32 = 0.1;
// The sections after those of the terms.
const TOPICS: usize = KINDS.len();
const MENTIONS: usize = TOPICS + 1;
const REPEATS: usize = MENTIONS + 1;
const HEAD_WORDS: usize = size_of::<Head>() / size_of::<u32>();
const NO_POST: u32 = u32::MAX;

/// One version of a post, as features need it.
///
/// A term's index is its slot in the [`Vocabulary`](crate::Vocabulary). A word's weight is its tf-idf, scaled so that
/// the post has length 1; an entity's follows its rarity.
// A head and then the sections, in one allocation: a server holds millions, and a page reads thousands.
#[derive(Debug, TransparentWrapper)]
#[repr(transparent)]
pub struct Annotation([u32]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    quote_of: u32,
    reply_to: u32,
    /// Where each section but the last ends.
    ends: [u16; REPEATS],
    shape: Shape,
}

/// The look of a post, whatever it is about. Its flags are 0 or 1.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Shape {
    pub characters: u16,
    /// Emoji and the like.
    pub symbols: u8,
    /// How many characters in a hundred are capitals.
    pub capitals: u8,
    pub lines: u8,
    pub exclamations: u8,
    pub asks: u8,
    /// It stops without a full stop, as a post that the next one continues does.
    pub open_ended: u8,
    /// It opens in lower case or with a mention, as the middle of a conversation does.
    pub continues: u8,
    pub has_media: u8,
}

impl Annotation {
    /// The distinct terms of one kind, by slot.
    #[inline]
    pub fn terms(&self, kind: TokenKind) -> &[Packed] {
        cast_slice(self.sections(place_of(kind), place_of(kind)))
    }

    /// The distinct words, by slot.
    #[inline]
    pub fn words(&self) -> &[Packed] {
        self.terms(TokenKind::Word)
    }

    /// All terms that are not words.
    #[inline]
    pub fn entities(&self) -> &[Packed] {
        cast_slice(self.sections(1, TOPICS - 1))
    }

    /// The words, then the entities.
    #[inline]
    pub fn all_terms(&self) -> &[Packed] {
        cast_slice(self.sections(0, TOPICS - 1))
    }

    /// The post's topics with their shares, largest first.
    #[inline]
    pub fn topics(&self) -> &[Packed] {
        cast_slice(self.sections(TOPICS, TOPICS))
    }

    /// How often one of its terms occurs.
    #[inline]
    pub fn count(&self, term: Packed) -> usize {
        let repeats = &self.0[self.head().ends[MENTIONS].into()..];
        1 + repeats.iter().filter(|&&slot| slot == term.index()).count()
    }

    #[inline]
    pub(crate) fn mentions(&self) -> impl ExactSizeIterator<Item = UserIx> {
        self.sections(MENTIONS, MENTIONS).iter().copied().map(UserIx)
    }

    #[inline]
    pub(crate) fn quote_of(&self) -> Option<PostIx> {
        Some(PostIx(self.head().quote_of)).filter(|post| post.0 != NO_POST)
    }

    #[inline]
    pub(crate) fn reply_to(&self) -> Option<PostIx> {
        Some(PostIx(self.head().reply_to)).filter(|post| post.0 != NO_POST)
    }

    #[inline]
    pub(crate) fn shape(&self) -> Shape {
        self.head().shape
    }

    /// Reads from each line of the processor's cache that a usual annotation takes up.
    #[inline]
    pub(crate) fn touch(&self) -> bool {
        self.0[0] ^ self.0[self.0.len() / 2] == self.0[self.0.len() - 1]
    }

    #[inline]
    fn head(&self) -> &Head {
        &cast_slice(&self.0[..HEAD_WORDS])[0]
    }

    #[inline]
    fn sections(&self, first: usize, last: usize) -> &[u32] {
        let ends = &self.head().ends;
        &self.0[first.checked_sub(1).map_or(HEAD_WORDS, |previous| ends[previous].into())..ends[last].into()]
    }

    fn encode(content: &Content<'_>, model: &TextModel) -> Box<[u32]> {
        let mut tokens: Vec<(u8, u32)> = Vec::with_capacity(48);
        for text in [content.text, content.warning.unwrap_or_default()] {
            for_each_token(text, |kind, term| tokens.push((place_of(kind) as u8, model.vocabulary.slot(kind, term))));
        }
        tokens.sort_unstable();
        let (words, entities) = tokens.split_at(tokens.partition_point(|&(place, _)| place == 0));
        let tf_idf = words
            .chunk_by(|a, b| a == b)
            .map(|repeats| (repeats[0].1, (repeats.len() as f32).sqrt() * model.vocabulary.rarity(repeats[0].1)));
        let length = tf_idf.clone().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        let pack = |(index, weight)| bytemuck::cast::<_, u32>(Packed::new(index, weight));

        let (mut all, mut ends) = (Vec::with_capacity(HEAD_WORDS + tokens.len() + 16), [0; REPEATS]);
        all.resize(HEAD_WORDS, 0);
        all.extend(tf_idf.map(|(slot, weight)| pack((slot, weight / length))));
        ends.fill(all.len() as u16);
        for (place, slot) in entities.chunk_by(|a, b| a == b).map(|repeats| repeats[0]) {
            all.push(pack((slot, ENTITY_SCALE * model.vocabulary.rarity(slot))));
            ends[place.into()..].fill(all.len() as u16);
        }
        let slots: Vec<u32> = words.iter().map(|&(_, slot)| slot).collect();
        all.extend(model.topics.infer(&slots).into_iter().map(pack));
        ends[TOPICS] = all.len() as u16;
        all.extend(content.mentions.iter().map(|user| user.0));
        ends[MENTIONS] = all.len() as u16;
        all.extend(tokens.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0].1));

        let [quote_of, reply_to] = [content.quote_of, content.reply_to].map(|post| post.map_or(NO_POST, |post| post.0));
        all[..HEAD_WORDS].copy_from_slice(cast_slice(&[Head { quote_of, reply_to, ends, shape: Shape::of(content) }]));
        // A copy, because shrinking in place would keep the spare room.
        all.as_slice().into()
    }
}

#[inline]
fn place_of(kind: TokenKind) -> usize {
    KINDS.iter().position(|&listed| listed == kind).expect("every kind is listed")
}

impl Shape {
    fn of(content: &Content<'_>) -> Self {
        let count = |wanted: u8| content.text.bytes().filter(|&byte| byte == wanted).count().min(255) as u8;
        let among = |is_one: fn(&char) -> bool| content.text.chars().filter(is_one).count();
        let characters = content.text.chars().count();
        Self {
            characters: characters.min(2000) as u16,
            symbols: among(|&it| it > '\u{2100}' && !it.is_alphanumeric()).min(255) as u8,
            capitals: (100 * among(|it| it.is_uppercase()) / (characters + 10)) as u8,
            open_ended: content.text.ends_with(|end: char| end.is_alphanumeric() || end == '…').into(),
            lines: count(b'\n'),
            exclamations: count(b'!'),
            asks: count(b'?').min(1),
            continues: content.text.starts_with(|first: char| first.is_lowercase() || first == '@').into(),
            has_media: (!content.media.is_empty()).into(),
        }
    }
}
