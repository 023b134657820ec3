//! One stop list for all languages, since a short post's language is rarely known.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const LANGUAGES: [&str; 6] = ["en", "pt", "es", "fr", "de", "zh"];

/// On one of those lists, but a subject in some language.
const MEANINGFUL: &str = "ai bin den die estado estados hat hay man mit pour sea seas sentido sentidos son ton war";

/// Markers and filler of microblogs that the lists, made from edited prose, lack.
const FILLER: &str = "rt qt mt via amp also would could can't cannot let us get got im dont like one many much every \
    even still really must may vc vcs pra pro tá tô pq tb tbm aqui ainda 回复 转发 微博 一个 今天 没有 真的 现在";

static STOP_WORDS: LazyLock<FxHashSet<&'static str>> = LazyLock::new(|| {
    let listed = LANGUAGES.into_iter().flat_map(stop_words::get).copied();
    let mut words: FxHashSet<_> = listed.chain(FILLER.split_whitespace()).collect();
    for word in MEANINGFUL.split_whitespace() {
        words.remove(word);
    }
    words
});

/// Whether a folded word says nothing about a post's subject.
pub(crate) fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(word)
}
