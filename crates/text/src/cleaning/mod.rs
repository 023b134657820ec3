//! The ten cleaning steps of Casimiro (2015), which reduce a Portuguese post to its nouns and names.

mod lexicon;

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::span::{SpanKind, spans};
use crate::stop::is_stop_word;
use lexicon::Reading;
pub use lexicon::{Lexicon, LexiconError};

const LAUGHTER_ALPHABETS: [&str; 4] = ["hua", "he", "rs", "k"];
const CHAT_WORDS: [&str; 8] = ["rt", "vc", "da", "de", "do", "ta", "te", "to"];
const MAX_UNKNOWN_RATE: f32 = 0.5;
const MIN_WORDS: usize = 4;

/// Contractions and clitics that the Portuguese stop list lacks, without accents.
const CONTRACTIONS: &str = "deste desta destes destas disto desse dessa desses dessas disso daquele daquela daqueles \
    daquelas daquilo neste nesta nestes nestas nisto nesse nessa nesses nessas nisso naquele naquela naqueles \
    naquelas naquilo nele nela neles nelas dum duma duns dumas nuns numas daqui dali dai pra pras pro pros lo la los las";

/// Lexicons leave out contractions, which would then look foreign, and give `não` and `um` rare readings as nouns.
static GRAMMAR_WORDS: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    stop_words::get("pt").iter().copied().chain(CONTRACTIONS.split_whitespace()).map(strip_accents).collect()
});

/// One step of the [`Recipe`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Its number in the thesis.
    pub number: u8,
    /// What it does.
    pub name: &'static str,
}

type Rewrite = fn(&str) -> String;

/// The thesis removes non-letters first, which would break up links, mentions and emoticons before they are found.
const REWRITES: [(Step, Rewrite); 7] = [
    (Step { number: 2, name: "strip accents" }, strip_accents),
    (Step { number: 3, name: "lower the case" }, str::to_lowercase),
    (Step { number: 6, name: "remove links" }, |text| without_spans(text, SpanKind::Link)),
    (Step { number: 7, name: "remove mentions and chat words" }, without_mentions),
    (Step { number: 4, name: "remove emoticons" }, without_emoticons),
    (Step { number: 5, name: "remove laughter" }, |text| without_words(text, is_laughter)),
    (Step { number: 1, name: "remove non-letters" }, letters_only),
];
const NOUNS: Step = Step { number: 8, name: "keep nouns and unknown words" };
const STOP_WORDS: Step = Step { number: 8, name: "remove stop words (no lexicon)" };
const FOREIGN: Step = Step { number: 9, name: "discard if foreign" };
const SHORT: Step = Step { number: 10, name: "discard if under 4 words" };

/// The recipe and its switches.
#[derive(Debug, Default)]
pub struct Recipe {
    /// Without a lexicon, a stop list replaces step 8 and step 9 is skipped.
    pub lexicon: Option<Lexicon>,
    /// Takes the unknown-word rate over the words that step 8 keeps, as the thesis's code does, not over all it reads.
    pub rate_over_kept: bool,
}

/// What became of a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It passed every step.
    Kept,
    /// More than half of its words are not in the lexicon.
    Foreign,
    /// Fewer than four words remain.
    TooShort,
}

/// A post after the recipe.
#[derive(Clone, Debug, PartialEq)]
pub struct Cleaned {
    /// The words that remain, with a space between them. Empty if the post is discarded.
    pub text: String,
    /// The share of words that the lexicon lacks.
    pub unknown_rate: f32,
    /// Whether it is kept.
    pub outcome: Outcome,
}

impl Recipe {
    /// Runs every step.
    pub fn clean(&self, text: &str) -> Cleaned {
        self.trace(text, |_, _| {})
    }

    /// Like [`Recipe::clean`], showing `observe` the text after each step that is run.
    pub fn trace(&self, text: &str, mut observe: impl FnMut(Step, &str)) -> Cleaned {
        let mut text = Cow::Borrowed(text);
        for (step, rewrite) in REWRITES {
            text = Cow::Owned(rewrite(&text));
            observe(step, &text);
        }
        let (words, unknown_rate) = self.content_words(&text);
        let cleaned = Cleaned { text: words.join(" "), unknown_rate, outcome: Outcome::Kept };
        observe(if self.lexicon.is_some() { NOUNS } else { STOP_WORDS }, &cleaned.text);

        let foreign = self.lexicon.is_some().then_some((FOREIGN, unknown_rate > MAX_UNKNOWN_RATE, Outcome::Foreign));
        for (step, fails, outcome) in foreign.into_iter().chain([(SHORT, words.len() < MIN_WORDS, Outcome::TooShort)]) {
            if fails {
                observe(step, "");
                return Cleaned { text: String::new(), unknown_rate, outcome };
            }
            observe(step, &cleaned.text);
        }
        cleaned
    }

    fn content_words<'a>(&'a self, text: &'a str) -> (Vec<&'a str>, f32) {
        let words = text.split_whitespace().filter(|word| !GRAMMAR_WORDS.contains(*word));
        let Some(lexicon) = &self.lexicon else { return (words.filter(|word| !is_stop_word(word)).collect(), 0.0) };
        let (mut kept, mut unknown) = (Vec::new(), 0);
        for word in words {
            match lexicon.reading(word) {
                Some(Reading::Noun(lemma)) => kept.push(&**lemma),
                Some(Reading::Other) => {}
                None => {
                    unknown += 1;
                    kept.push(word);
                }
            }
        }
        let counted = if self.rate_over_kept { kept.len() } else { text.split_whitespace().count() };
        (kept, unknown as f32 / counted.max(1) as f32)
    }
}

fn strip_accents(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfd().filter(|&c| !is_combining_mark(c)).collect() }
}

fn without_spans(text: &str, kind: SpanKind) -> String {
    let (mut kept, mut done) = (Vec::new(), 0);
    for span in spans(text).filter(|span| span.kind == kind) {
        kept.push(&text[done..span.range.start]);
        done = span.range.end;
    }
    kept.push(&text[done..]);
    kept.join(" ")
}

fn without_mentions(text: &str) -> String {
    without_words(&without_spans(text, SpanKind::Mention), |word| CHAT_WORDS.contains(&word))
}

fn is_separator(c: char) -> bool {
    !c.is_alphabetic()
}

fn without_words(text: &str, unwanted: impl Fn(&str) -> bool) -> String {
    let kept = text.split_inclusive(is_separator).map(|piece| {
        let word = piece.trim_end_matches(is_separator);
        if unwanted(word) { &piece[word.len()..] } else { piece }
    });
    kept.collect()
}

fn is_laughter(word: &str) -> bool {
    LAUGHTER_ALPHABETS.iter().any(|alphabet| word.chars().all(|c| alphabet.contains(c)))
}

fn without_emoticons(text: &str) -> String {
    text.split_whitespace().filter(|word| !is_emoticon(word)).collect::<Vec<_>>().join(" ")
}

/// Eyes, perhaps a nose, and a mouth that may be repeated; or one of the few faces drawn another way.
fn is_emoticon(word: &str) -> bool {
    let mouth = word.strip_prefix([':', ';', '=']).map(|face| face.trim_start_matches(['-', '\'']));
    let is_mouth =
        |mouth: &str| "()[]/\\|*dpos3".chars().any(|c| !mouth.is_empty() && mouth.trim_matches(c).is_empty());
    mouth.is_some_and(is_mouth) || matches!(word, "xd" | "<3" | "^^" | "^_^" | "-_-" | "o/" | "\\o/" | "(:" | "(=")
}

fn letters_only(text: &str) -> String {
    text.split(is_separator).filter(|word| word.chars().nth(1).is_some()).collect::<Vec<_>>().join(" ")
}
