//! Links, hashtags and mentions, and where they stand in a text.

use std::ops::Range;

use crate::link;
use crate::script::Script;

/// The longest Weibo topic or federated handle. It bounds how far the scan looks ahead.
const MAX_MARKED_CHARS: usize = 128;

/// What a [`Span`] marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    /// Starts with `http://`, `https://` or `www.`, in any letter case.
    Link,
    /// `#tag`, or Weibo's `#话题#` with both signs.
    Hashtag,
    /// `@name`, `@name@server` or `@name.domain`.
    Mention,
}

/// A link, hashtag or mention.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// Which of the three it is.
    pub kind: SpanKind,
    /// Its bytes in the text, signs included.
    pub range: Range<usize>,
}

/// The spans of `text` in order. They never overlap.
pub fn spans(text: &str) -> impl Iterator<Item = Span> {
    let mut resume = 0;
    std::iter::from_fn(move || {
        let bytes = text.as_bytes();
        let span = (resume..bytes.len()).find_map(|start| {
            let inside_word =
                || start > resume && (bytes[start - 1].is_ascii_alphanumeric() || bytes[start - 1] == b'_');
            let (kind, length) = match bytes[start..] {
                [b'#', ..] => {
                    let rest = &text[start + 1..];
                    let open = || if inside_word() { None } else { open_tag_length(rest) };
                    (SpanKind::Hashtag, 1 + closed_tag_length(rest).or_else(open)?)
                }
                [b'@', ..] if !inside_word() => (SpanKind::Mention, 1 + handle_length(&text[start + 1..])?),
                [b'h' | b'H', b't' | b'T', b't' | b'T', ..] => (SpanKind::Link, link::length(&text[start..])?),
                [b'w' | b'W', _, _, b'.', ..] if !inside_word() => (SpanKind::Link, link::length(&text[start..])?),
                _ => return None,
            };
            Some(Span { kind, range: start..start + length })
        });
        resume = span.as_ref().map_or(bytes.len(), |span| span.range.end);
        span
    })
}

fn run_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn in_name(c: char) -> bool {
    c == '_' || Script::of(c) != Script::Gap
}

fn open_tag_length(rest: &str) -> Option<usize> {
    let length = run_length(rest, in_name);
    rest[..length].contains(char::is_alphabetic).then_some(length)
}

/// A Weibo topic may hold spaces and punctuation; `#one #two` and `#one#two` are still two tags.
fn closed_tag_length(rest: &str) -> Option<usize> {
    let (end, _) = rest.char_indices().take(MAX_MARKED_CHARS).find(|&(_, c)| matches!(c, '#' | '\n' | '@' | '/'))?;
    let (topic, after) = (&rest[..end], rest[end..].strip_prefix('#')?);
    let closed = if topic.contains(|c| Script::of(c) == Script::Han) {
        topic.trim() == topic
    } else {
        open_tag_length(topic) == Some(end) && !after.starts_with(|c| Script::of(c) == Script::Spaced)
    };
    closed.then_some(end + 1)
}

fn handle_length(rest: &str) -> Option<usize> {
    let length = if rest.starts_with(|c| Script::of(c) == Script::Han) {
        run_length(rest, in_name)
    } else {
        federated_handle_length(rest)
            .unwrap_or_else(|| run_length(rest, |c| c == '_' || Script::of(c) == Script::Spaced))
    };
    (length > 0).then_some(length)
}

/// Dots, hyphens and a second `@` belong to a handle only if it ends in something like a domain.
fn federated_handle_length(rest: &str) -> Option<usize> {
    let allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-@".contains(byte);
    let length = rest.bytes().take(MAX_MARKED_CHARS).take_while(allowed).count();
    let handle = rest[..length].split("..").next()?.trim_end_matches(['.', '-', '@']);
    let (name, top_level) = handle.rsplit_once('.')?;
    let is_domain = top_level.len() >= 2 && top_level.bytes().all(|byte| byte.is_ascii_lowercase());
    (name.starts_with(in_name) && (is_domain || name.contains('@'))).then_some(handle.len())
}
