//! A text as the words and entities that say what it is about.

use std::sync::LazyLock;

use jieba_rs::Jieba;

use crate::link;
use crate::script::{Script, push_folded};
use crate::span::{SpanKind, spans};
use crate::stop::is_stop_word;

/// The most tokens that one text yields.
pub const MAX_TOKENS: usize = 512;
/// Anything longer is a key or a held-down button, not a word.
const MAX_WORD_BYTES: usize = 64;
/// A longer run of capitalised words is a headline.
const MAX_NAME_WORDS: usize = 4;

static SEGMENTER: LazyLock<Jieba> = LazyLock::new(Jieba::new);

/// What a token stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// A lower-cased word of two characters or more that is neither a stop word nor a number.
    Word,
    /// `#tag`, lower-cased. Its words follow.
    Hashtag,
    /// `@handle`, lower-cased.
    Mention,
    /// A URL without scheme, `www.` and tracking parameters.
    Link,
    /// Two to four capitalised words in a row, lower-cased. Its words come before it.
    Name,
}

/// Calls `visit` with each token of `text`, in order.
pub fn for_each_token(text: &str, visit: impl FnMut(TokenKind, &str)) {
    let sink = Sink { visit, room: MAX_TOKENS };
    let mut tokenizer = Tokenizer { sink, token: String::with_capacity(128), name: String::new(), name_words: 0 };
    let mut done = 0;
    for span in spans(text).take(MAX_TOKENS) {
        tokenizer.prose(&text[done..span.range.start]);
        done = span.range.end;
        tokenizer.marked(span.kind, &text[span.range]);
    }
    tokenizer.prose(&text[done..]);
}

/// The [`TokenKind::Word`] tokens of `text`.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for_each_token(text, |kind, token| {
        if kind == TokenKind::Word {
            words.push(token.to_owned());
        }
    });
    words
}

struct Sink<F> {
    visit: F,
    room: usize,
}

impl<F: FnMut(TokenKind, &str)> Sink<F> {
    fn emit(&mut self, kind: TokenKind, token: &str) {
        if self.room > 0 {
            self.room -= 1;
            (self.visit)(kind, token);
        }
    }
}

struct Tokenizer<F> {
    sink: Sink<F>,
    token: String,
    name: String,
    name_words: usize,
}

impl<F: FnMut(TokenKind, &str)> Tokenizer<F> {
    fn marked(&mut self, kind: SpanKind, text: &str) {
        self.token.clear();
        match kind {
            SpanKind::Link => {
                link::push_canonical(&mut self.token, text);
                self.sink.emit(TokenKind::Link, &self.token);
            }
            SpanKind::Mention => {
                push_folded(&mut self.token, text);
                self.sink.emit(TokenKind::Mention, &self.token);
            }
            SpanKind::Hashtag => {
                push_folded(&mut self.token, text.trim_end_matches('#'));
                self.sink.emit(TokenKind::Hashtag, &self.token);
                self.prose(text);
            }
        }
    }

    fn prose(&mut self, mut text: &str) {
        while self.sink.room > 0
            && let Some((gap, script, run)) = next_run(text)
        {
            text = &text[gap.len() + run.len()..];
            if gap != " " || script != Script::Spaced {
                self.end_name();
            }
            match script {
                Script::Spaced => self.spaced_word(run),
                Script::Han => {
                    for piece in SEGMENTER.cut(run, true) {
                        self.word(piece.word);
                    }
                }
                Script::Unspaced => _ = self.word(run),
                // Between Han and katakana, hiragana is nearly all grammar.
                Script::Hiragana | Script::Gap => {}
            }
        }
        self.end_name();
    }

    fn spaced_word(&mut self, run: &str) {
        if self.word(run) && run.starts_with(char::is_uppercase) {
            if self.name_words > 0 {
                self.name.push(' ');
            }
            self.name.push_str(&self.token);
            self.name_words += 1;
        } else {
            self.end_name();
        }
    }

    /// Emits `run` if it is a word, and says whether it was.
    fn word(&mut self, run: &str) -> bool {
        if run.len() > MAX_WORD_BYTES {
            return false;
        }
        self.token.clear();
        push_folded(&mut self.token, run);
        if self.token.ends_with("'s") {
            self.token.truncate(self.token.len() - 2);
        }
        let token = self.token.as_str();
        let is_word = token.chars().nth(1).is_some() && token.contains(char::is_alphabetic) && !is_stop_word(token);
        if is_word {
            self.sink.emit(TokenKind::Word, token);
        }
        is_word
    }

    fn end_name(&mut self) {
        if (2..=MAX_NAME_WORDS).contains(&self.name_words) {
            self.sink.emit(TokenKind::Name, &self.name);
        }
        self.name.clear();
        self.name_words = 0;
    }
}

/// The first run of one script in `text`, and the gap before it. An apostrophe between letters stays in the run.
fn next_run(text: &str) -> Option<(&str, Script, &str)> {
    let (gap, rest) = text.split_at(text.find(|c| Script::of(c) != Script::Gap)?);
    let script = Script::of(rest.chars().next()?);
    let continues = |c| Script::of(c) == script;
    let mut end = 0;
    loop {
        end += rest[end..].find(|c| !continues(c)).unwrap_or(rest.len() - end);
        match rest[end..].strip_prefix(['\'', '’']) {
            Some(after) if script == Script::Spaced && after.starts_with(continues) => end = rest.len() - after.len(),
            _ => return Some((gap, script, &rest[..end])),
        }
    }
}
