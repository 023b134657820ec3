//! Turns a post's HTML into plain text.

use std::convert::Infallible;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

/// The text a reader would see: paragraphs and breaks become line breaks, entities are decoded, and links are whole.
///
/// The result is plain text, to be escaped wherever it is shown.
pub fn html_to_text(html: &str) -> String {
    let mut writer = Writer::default();
    if html.contains(['<', '&']) {
        let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| -> Option<Infallible> {
            writer.take(event);
            None
        });
        let Ok(()) = Tokenizer::new_with_emitter(html, emitter).finish();
    } else {
        writer.text.push_str(html);
    }
    writer.text.trim().to_owned()
}

#[derive(Default)]
struct Writer {
    text: String,
    tag: Vec<u8>,
    attribute: Vec<u8>,
    /// The open link's address, and where its label starts.
    link: Option<(String, usize)>,
    /// The tag being left out, and how many of its kind are open.
    hidden: Option<(Vec<u8>, usize)>,
}

impl Writer {
    fn take(&mut self, event: CallbackEvent<'_>) {
        if let Some((tag, open)) = &mut self.hidden {
            match event {
                CallbackEvent::OpenStartTag { name } if name == tag => *open += 1,
                CallbackEvent::EndTag { name } if name == tag && *open > 1 => *open -= 1,
                CallbackEvent::EndTag { name } if name == tag => self.hidden = None,
                _ => {}
            }
            return;
        }
        match event {
            CallbackEvent::OpenStartTag { name } => self.open(name),
            CallbackEvent::AttributeName { name } => name.clone_into(&mut self.attribute),
            CallbackEvent::AttributeValue { value } => self.note_attribute(&String::from_utf8_lossy(value)),
            CallbackEvent::EndTag { name: b"a" } => self.close_link(),
            CallbackEvent::EndTag { name } => self.separate(name),
            CallbackEvent::String { value } => self.text.push_str(&String::from_utf8_lossy(value)),
            _ => {}
        }
    }

    fn open(&mut self, name: &[u8]) {
        name.clone_into(&mut self.tag);
        match name {
            b"br" => self.text.push('\n'),
            b"script" | b"style" => self.hidden = Some((name.to_vec(), 1)),
            _ => self.separate(name),
        }
    }

    fn separate(&mut self, tag: &[u8]) {
        let gap = match tag {
            b"p" | b"blockquote" | b"pre" | b"ul" | b"ol" | [b'h', b'1'..=b'6'] => "\n\n",
            b"li" | b"div" => "\n",
            _ => return,
        };
        while !self.text.ends_with(gap) {
            self.text.push('\n');
        }
    }

    fn note_attribute(&mut self, value: &str) {
        match (&self.tag[..], &self.attribute[..]) {
            (b"a", b"href") if value.starts_with("http") => self.link = Some((value.to_owned(), self.text.len())),
            // Emoji are pictures on some servers.
            (b"img", b"alt") => self.text.push_str(value),
            // A stand-in for apps that cannot show quotes.
            (_, b"class") if value.split(' ').any(|class| class == "quote-inline") => {
                (self.hidden, self.link) = (Some((self.tag.clone(), 1)), None);
            }
            _ => {}
        }
    }

    /// Mentions and hashtags keep their label, a shortened address gives way to the whole, and other labels gain it.
    fn close_link(&mut self) {
        let Some((address, start)) = self.link.take() else { return };
        let label = self.text[start..].trim().trim_end_matches(['…', '.']);
        if label.starts_with(['@', '#']) {
            return;
        }
        if label.is_empty() || label.contains('.') && address.contains(label) {
            self.text.truncate(start);
        } else {
            self.text.push(' ');
        }
        self.text.push_str(&address);
    }
}
