//! Finding a reader's muted words and tags in posts.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::script::{Script, push_folded};

/// A word, phrase, hashtag or emoji to look for, whatever its letter case and spacing.
///
/// It matches whole words: `cat` is in `#cat` and `cat's` but not in `catalog`, and `#cat` is only in the hashtag.
/// In scripts without spaces it matches anywhere. An empty phrase is in nothing.
#[derive(Clone, Debug)]
pub struct Phrase(PhraseSet);

impl Phrase {
    /// The phrase as a reader typed it.
    pub fn new(phrase: &str) -> Self {
        Self(PhraseSet::new([phrase]))
    }

    /// Whether `text` holds the phrase.
    pub fn is_in(&self, text: &str) -> bool {
        self.0.any_in(text)
    }
}

/// Many [`Phrase`]s, all found in one pass over a text.
#[derive(Clone, Debug, Default)]
pub struct PhraseSet {
    automaton: Option<AhoCorasick>,
    /// For each pattern, its position among the phrases given.
    positions: Vec<usize>,
}

impl PhraseSet {
    /// The phrases as a reader typed them.
    pub fn new(phrases: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let folded = phrases.into_iter().map(|phrase| fold(phrase.as_ref())).enumerate();
        let (positions, patterns): (Vec<_>, Vec<_>) = folded.filter(|(_, phrase)| !phrase.is_empty()).unzip();
        // Sets are built for each request, and an NFA is the cheapest to build.
        let automaton = (!patterns.is_empty()).then(|| {
            let built = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(patterns);
            built.expect("phrases take less than 2 GB")
        });
        Self { automaton, positions }
    }

    /// Whether there is nothing to look for.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// Whether `text` holds any of the phrases.
    pub fn any_in(&self, text: &str) -> bool {
        !self.is_empty() && self.occurrences(&fold(text)).next().is_some()
    }

    /// The positions, among the phrases given, of those that `text` holds, ascending.
    pub fn found_in(&self, text: &str) -> Vec<usize> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut found: Vec<_> = self.occurrences(&fold(text)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    fn occurrences(&self, folded: &str) -> impl Iterator<Item = usize> {
        let matches = self.automaton.iter().flat_map(move |automaton| automaton.find_overlapping_iter(folded));
        matches
            .filter(move |found| is_word_edge(folded, found.start()) && is_word_edge(folded, found.end()))
            .map(|found| self.positions[found.pattern().as_usize()])
    }
}

fn is_word_edge(text: &str, at: usize) -> bool {
    let spaced = |c| Script::of(c) == Script::Spaced;
    !(text[..at].ends_with(spaced) && text[at..].starts_with(spaced))
}

fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !folded.is_empty() {
            folded.push(' ');
        }
        push_folded(&mut folded, word);
    }
    folded
}
