//! Classes of characters, and the one folding of case and width that all matching shares.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// How a character takes part in words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Script {
    /// A letter, digit or mark of a script that puts spaces between words.
    Spaced,
    Han,
    Hiragana,
    /// Katakana, Thai, Lao, Myanmar and Khmer: no spaces, and no dictionary here.
    Unspaced,
    /// Not part of any word.
    Gap,
}

impl Script {
    #[inline]
    pub(crate) fn of(c: char) -> Self {
        if c.is_ascii() {
            return if c.is_ascii_alphanumeric() { Self::Spaced } else { Self::Gap };
        }
        match c {
            '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' => Self::Han,
            '\u{20000}'..='\u{323af}' => Self::Han,
            '\u{3041}'..='\u{309f}' => Self::Hiragana,
            '\u{30fb}' | '\u{20e3}' => Self::Gap,
            '\u{30a1}'..='\u{30ff}' | '\u{e01}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => {
                Self::Unspaced
            }
            _ if is_invisible(c) => Self::Gap,
            _ if c.is_alphanumeric() || is_combining_mark(c) => Self::Spaced,
            _ => Self::Gap,
        }
    }
}

/// Variation selectors and soft hyphens change how text looks, never what it says.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{ad}')
}

/// Appends `text` in lower case and compatibility form, with plain apostrophes.
pub(crate) fn push_folded(out: &mut String, text: &str) {
    if text.is_ascii() {
        let start = out.len();
        out.push_str(text);
        out[start..].make_ascii_lowercase();
    } else {
        let lower = text.chars().filter(|&c| !is_invisible(c)).nfkc().flat_map(char::to_lowercase);
        out.extend(lower.map(|c| match c {
            '’' => '\'',
            'ς' => 'σ',
            c => c,
        }));
    }
}
