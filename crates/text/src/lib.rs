//! Tokens and entities of microblog text.
//!
//! Invariants:
//! - A word is normalised the same way whatever the post's language, so a tag typed alone matches it in any post.
//! - Work is linear in the length of a text, and one text yields at most [`MAX_TOKENS`] tokens.
//! - Nothing here knows of readers, events or files.
//!
//! ```
//! assert_eq!(ebbtide_text::words("The Spring tide, at noon! #Surfing"), ["spring", "tide", "noon", "surfing"]);
//! assert!(ebbtide_text::Phrase::new("spring TIDE").is_in("A #spring tide!"));
//! ```

pub mod cleaning;
mod link;
mod phrase;
mod script;
mod shorten;
mod span;
mod stop;
mod terminal;
mod token;

pub use phrase::{Phrase, PhraseSet};
pub use shorten::shortened;
pub use span::{Span, SpanKind, spans};
pub use terminal::escape_controls;
pub use token::{MAX_TOKENS, TokenKind, for_each_token, words};
