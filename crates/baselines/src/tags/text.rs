//! Texts as term ids.

use ebbtide_text::{SpanKind, TokenKind, for_each_token, spans, words};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Texts are segmented this many at a time, to bound the memory that their strings take.
const BATCH: usize = 8192;

/// What a post or a bio says.
#[derive(Clone, Debug, Default)]
pub struct Text {
    /// Its words, in order.
    pub words: Vec<u32>,
    /// Its hashtags and names.
    pub entities: Vec<u32>,
    /// The handles that it mentions.
    pub mentions: Vec<u32>,
    /// The words inside its hashtags.
    pub hashtag_words: Vec<u32>,
    /// How many hashtags it has.
    pub hashtags: u16,
    /// Whether it has a link.
    pub has_link: bool,
}

impl Text {
    /// Its words and entities, with repeats. The paper strips mentions, which often name the author.
    pub fn terms(&self) -> impl Iterator<Item = u32> {
        self.words.iter().chain(&self.entities).copied()
    }
}

/// A text that is segmented but not yet numbered.
struct Segmented {
    tokens: Vec<(TokenKind, String)>,
    hashtag_words: Vec<String>,
}

impl Segmented {
    fn new(text: &str) -> Self {
        let mut tokens = Vec::new();
        for_each_token(text, |kind, token| tokens.push((kind, token.to_owned())));
        let hashtags = spans(text).filter(|span| span.kind == SpanKind::Hashtag).take(tokens.len());
        Self { hashtag_words: hashtags.flat_map(|span| words(&text[span.range])).collect(), tokens }
    }

    fn numbered(self, mut id: impl FnMut(String) -> Option<u32>) -> Text {
        let hashtag_words = self.hashtag_words.into_iter().filter_map(&mut id).collect();
        let mut text = Text { hashtag_words, ..Text::default() };
        for (kind, token) in self.tokens {
            text.hashtags += u16::from(kind == TokenKind::Hashtag);
            match kind {
                TokenKind::Word => text.words.extend(id(token)),
                TokenKind::Mention => text.mentions.extend(id(token)),
                TokenKind::Link => text.has_link = true,
                _ => text.entities.extend(id(token)),
            }
        }
        text
    }
}

/// Terms, numbered in lexicographic order so that the lower id wins a tie whatever else the corpus holds.
#[derive(Debug, Default)]
pub struct Lexicon {
    terms: Vec<String>,
}

impl Lexicon {
    /// The lexicon of `texts`, and each of them in its ids.
    pub fn of(texts: &[&str]) -> (Self, Vec<Text>) {
        let mut ids = FxHashMap::<String, u32>::default();
        let mut numbered = Vec::with_capacity(texts.len());
        for batch in texts.chunks(BATCH) {
            for text in batch.par_iter().map(|text| Segmented::new(text)).collect::<Vec<_>>() {
                numbered.push(text.numbered(|term| {
                    let next = ids.len() as u32;
                    Some(*ids.entry(term).or_insert(next))
                }));
            }
        }
        let mut terms: Vec<(String, u32)> = ids.into_iter().collect();
        terms.par_sort_unstable();
        let mut sorted_id = vec![0; terms.len()];
        terms.iter().zip(0..).for_each(|((_, first_id), id)| sorted_id[*first_id as usize] = id);
        for Text { words, entities, mentions, hashtag_words, .. } in &mut numbered {
            let all = [words, entities, mentions, hashtag_words].into_iter().flatten();
            all.for_each(|id| *id = sorted_id[*id as usize]);
        }
        (Self { terms: terms.into_iter().map(|(term, _)| term).collect() }, numbered)
    }

    /// A new text, without the terms that are not in the lexicon.
    pub fn read(&self, text: &str) -> Text {
        Segmented::new(text).numbered(|term| self.terms.binary_search(&term).ok().map(|id| id as u32))
    }

    /// The term with this id.
    pub fn term(&self, id: u32) -> &str {
        &self.terms[id as usize]
    }

    pub(super) fn len(&self) -> usize {
        self.terms.len()
    }
}
