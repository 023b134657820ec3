//! Finds a reader's tags and subjects in many posts without reading most of them.

use ebbtide_text::{PhraseSet, TokenKind, words};

use crate::history::PostIx;
use crate::scene::Scene;

/// Phrases, each with a word that a post's annotation must have before its text is worth reading.
pub(crate) struct Phrases {
    set: PhraseSet,
    /// Sorted slots. `None` if some phrase has no such word, like an emoji or Chinese, which matches inside words.
    telltales: Option<Vec<u32>>,
}

impl Phrases {
    pub fn new(scene: &Scene<'_>, phrases: &[&str]) -> Self {
        let telltale = |phrase: &&str| {
            let is_plain = phrase.chars().all(|c| c.is_alphabetic() && c < '\u{0590}' || " #".contains(c));
            let word = words(phrase).into_iter().max_by_key(String::len).filter(|_| is_plain)?;
            Some(scene.view.model.text.vocabulary.slot(TokenKind::Word, &word))
        };
        let mut telltales: Option<Vec<u32>> = phrases.iter().map(telltale).collect();
        telltales.iter_mut().for_each(|slots| slots.sort_unstable());
        Self { set: PhraseSet::new(phrases), telltales }
    }

    /// The places, among the phrases given, of those that the post holds, ascending.
    pub fn found_in(&self, scene: &Scene<'_>, post: PostIx) -> Vec<usize> {
        let words = scene.annotation(post).words();
        let has_one = |slots: &Vec<u32>| words.iter().any(|word| slots.binary_search(&word.index()).is_ok());
        if !self.telltales.as_ref().is_none_or(has_one) {
            return Vec::new();
        }
        let content = scene.history().content(post, scene.at);
        let mut found = self.set.found_in(content.text);
        found.extend(content.warning.into_iter().flat_map(|warning| self.set.found_in(warning)));
        found.sort_unstable();
        found.dedup();
        found
    }
}
