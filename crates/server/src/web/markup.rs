//! Prepares strangers' text and addresses for a page. Nothing here makes HTML: the templates escape all of it.

use std::borrow::Cow;

use ebbtide_text::{SpanKind, shortened, spans};

/// A link's label is cut after this many characters, but never inside its host.
const LABEL_CHARS: usize = 40;

/// A run of a post's text.
#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Plain(&'a str),
    /// A hashtag or a mention.
    Marked(&'a str),
    Link(Cow<'a, str>),
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for span in spans(text) {
        pieces.push(Piece::Plain(&text[done..span.range.start]));
        done = span.range.end;
        let run = &text[span.range];
        pieces.push(match span.kind {
            SpanKind::Link => Piece::Link(web_address(run).map_or_else(|| format!("https://{run}").into(), Cow::from)),
            SpanKind::Hashtag | SpanKind::Mention => Piece::Marked(run),
        });
    }
    pieces.push(Piece::Plain(&text[done..]));
    pieces
}

/// The address, if a page may link to it: that is, if it is HTTP or HTTPS.
pub fn web_address(address: &str) -> Option<&str> {
    let (scheme, _) = address.split_once("://")?;
    ["https", "http"].iter().any(|allowed| scheme.eq_ignore_ascii_case(allowed)).then_some(address)
}

/// The address, if a page may load a picture from it: that is, if it is HTTPS.
pub fn picture_address(address: &str) -> Option<&str> {
    address.starts_with("https://").then_some(address)
}

pub fn link_label(address: &str) -> Cow<'_, str> {
    let label = address.split_once("://").map_or(address, |(_, rest)| rest);
    let host = label.chars().take_while(|&c| c != '/').count();
    shortened(label, LABEL_CHARS.max(host))
}

#[cfg(test)]
mod tests {
    use super::Piece::{Link, Marked, Plain};
    use super::*;

    #[test]
    fn text_is_split_around_links_and_tags() {
        assert_eq!(
            pieces("潮 #tide at www.sea.example/a."),
            [Plain("潮 "), Marked("#tide"), Plain(" at "), Link("https://www.sea.example/a".into()), Plain(".")]
        );
    }

    #[test]
    fn only_web_addresses_are_followed() {
        assert!(web_address("HTTPS://sea.example").is_some());
        for address in ["javascript:alert(1)", "javascript://%0aalert(1)", " https://a", "//sea.example", "/sign-out"] {
            assert_eq!(web_address(address), None);
        }
    }

    #[test]
    fn a_label_keeps_the_whole_host() {
        let host = "bank.example.a-very-long-name-that-hides-the-end.example";
        assert_eq!(link_label(&format!("https://{host}/login")), format!("{host}…"));
        assert_eq!(link_label("https://sea.example/a"), "sea.example/a");
    }
}
