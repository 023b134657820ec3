//! Which word forms a language has, and the lemmas of its nouns.

use std::cmp::Reverse;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::strip_accents;

/// How far down a header row may stand, below a title and blank lines.
const HEADER_ROWS: usize = 10;
const OTHER_CLASSES: [&str; 4] = ["verb", "adj", "adv", "other"];
const DELAF_NOUNS: [&str; 4] = ["N", "NPR", "ABREV", "SIGL"];

/// Word forms, lower-cased and without accents, as the recipe meets them.
///
/// It is parsed from lines of `form`, `lemma` and `noun`, `verb`, `adj`, `adv` or `other`, separated by tabs, commas or
/// semicolons; or from DELAF lines such as `casas,casa.N:fp`.
#[derive(Debug, Default)]
pub struct Lexicon(FxHashMap<Box<str>, Reading>);

#[derive(Debug)]
pub(super) enum Reading {
    Noun(Box<str>),
    Other,
}

/// Why a text is not a lexicon.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LexiconError {
    /// A line is in neither format.
    #[error(
        "line {0}: expected three columns (form, lemma, part of speech) or a DELAF entry such as `casas,casa.N:fp`"
    )]
    Shape(usize),
    /// A line's third column is not understood.
    #[error("line {0}: the part of speech is {1:?}, not noun, verb, adj, adv or other")]
    Class(usize, String),
    /// Every word would look foreign.
    #[error("the lexicon has no entries")]
    Empty,
}

impl Lexicon {
    pub(super) fn reading(&self, form: &str) -> Option<&Reading> {
        self.0.get(form)
    }

    /// A noun reading beats any other. Of two nouns, the lemma that shares more of the form wins: `casas` is `casa`.
    fn add(&mut self, form: &str, lemma: &str, is_noun: bool) {
        let fold = |word: &str| strip_accents(word).to_lowercase().into_boxed_str();
        let form = fold(form);
        if !is_noun {
            self.0.entry(form).or_insert(Reading::Other);
            return;
        }
        let lemma = fold(lemma);
        let distance =
            |lemma: &str| (Reverse(form.bytes().zip(lemma.bytes()).take_while(|(a, b)| a == b).count()), lemma.len());
        match self.0.get(&form) {
            Some(Reading::Noun(known)) if (distance(known), known) <= (distance(&lemma), &lemma) => {}
            _ => _ = self.0.insert(form, Reading::Noun(lemma)),
        }
    }
}

impl FromStr for Lexicon {
    type Err = LexiconError;

    fn from_str(text: &str) -> Result<Self, LexiconError> {
        let is_header = |line| columns(line).is_some_and(|[_, lemma, class]| is_header(lemma, class));
        let first = text.lines().take(HEADER_ROWS).position(is_header).map_or(0, |header| header + 1);
        let mut lexicon = Self::default();
        for (number, line) in (1..).zip(text.lines()).skip(first) {
            if let Some([form, lemma, class]) = columns(line) {
                let is_noun = class.eq_ignore_ascii_case("noun");
                if !is_noun && !OTHER_CLASSES.iter().any(|other| class.eq_ignore_ascii_case(other)) {
                    return Err(LexiconError::Class(number, class.chars().take(40).collect()));
                }
                lexicon.add(form, if lemma.is_empty() { form } else { lemma }, is_noun);
            } else if let Some([form, lemma, class]) = delaf_entry(line.trim()) {
                let is_noun = DELAF_NOUNS.iter().any(|noun| class.eq_ignore_ascii_case(noun));
                let lemma = if lemma.is_empty() { form } else { lemma };
                lexicon.add(&form.replace('\\', ""), &lemma.replace('\\', ""), is_noun);
            } else if line.contains(char::is_alphanumeric) {
                return Err(LexiconError::Shape(number));
            }
        }
        if lexicon.0.is_empty() { Err(LexiconError::Empty) } else { Ok(lexicon) }
    }
}

fn is_header(lemma: &str, class: &str) -> bool {
    lemma.eq_ignore_ascii_case("lemma") && !class.eq_ignore_ascii_case("noun")
}

fn columns(line: &str) -> Option<[&str; 3]> {
    ['\t', ';', ','].into_iter().find_map(|separator| {
        let mut cells = line.split(separator).map(|cell| cell.trim().trim_matches('"'));
        let found = [cells.next()?, cells.next()?, cells.next()?];
        // A backslash escapes a comma within a DELAF form.
        (cells.all(str::is_empty) && !found[0].is_empty() && !found[0].ends_with('\\')).then_some(found)
    })
}

/// `form,lemma.CLASS+features:inflection`, where a backslash escapes the next character.
fn delaf_entry(line: &str) -> Option<[&str; 3]> {
    let (form, rest) = split_unescaped(line, ',')?;
    let (lemma, codes) = split_unescaped(rest, '.')?;
    let class = codes.split(['+', ':', '/']).next()?;
    (!form.is_empty() && !class.is_empty()).then_some([form, lemma, class])
}

fn split_unescaped(text: &str, separator: char) -> Option<(&str, &str)> {
    let (at, _) = text.match_indices(separator).find(|&(at, _)| !text[..at].ends_with('\\'))?;
    Some((&text[..at], &text[at + 1..]))
}
