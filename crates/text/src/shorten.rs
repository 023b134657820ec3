//! Text cut to fit.

use std::borrow::Cow;

/// The first `chars` characters, with an ellipsis if there were more.
pub fn shortened(text: &str, chars: usize) -> Cow<'_, str> {
    text.char_indices().nth(chars).map_or(text.into(), |(end, _)| format!("{}…", text[..end].trim_end()).into())
}
