//! Reads one line of the native format.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::limits::excerpt;
use crate::{
    Action, Counts, Delete, Event, Forget, InvalidEvent, Lifespan, MAX_LINE_BYTES, Media, Post, Relation, Tie, Time,
    User, Verb, WordChoice, WordUse,
};

const TYPES: &str = "user, post, repost, like, bookmark, seen, more, less, follow, mute, block, mute_word, tag, \
                     lifespan, counts, deliver, delete and forget";

/// Declares the fields of all types together. Each stays raw until its type asks for it, so that a field which
/// means nothing to that type is ignored whatever it holds, and an error can name its field.
macro_rules! raw_line {
    ($($field:ident)*) => {
        #[derive(Deserialize)]
        #[serde(expecting = "a JSON object")]
        struct Line<'a> { $(#[serde(borrow)] $field: Option<&'a RawValue>),* }
    };
}

raw_line! {
    r#type time id user post target author text seen_at mentions reply_to quote_of warning lang url edited_at media
    audience labels handle name bio avatar tags hidden undo time_estimated word hours likes reposts replies
}

type Read<T> = Result<T, InvalidEvent>;

impl Event {
    /// Reads and validates one line of JSON Lines.
    pub fn from_json(line: &str) -> Result<Self, InvalidEvent> {
        if line.len() > MAX_LINE_BYTES {
            return Err(InvalidEvent(format!("the line is longer than the limit of {MAX_LINE_BYTES} bytes")));
        }
        if !line.trim_start().starts_with('{') {
            return Err(InvalidEvent("expected one JSON object on each line".into()));
        }
        let fields: Line<'_> = serde_json::from_str(line).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            InvalidEvent(format!("invalid JSON at column {}: {cause}", error.column()))
        })?;
        let event = fields.event()?;
        event.validate()?;
        Ok(event)
    }
}

impl Line<'_> {
    fn event(&self) -> Read<Event> {
        macro_rules! may {
            ($field:ident, $read:expr) => {
                optional(stringify!($field), self.$field, $read)?
            };
        }
        macro_rules! need {
            ($field:ident, $read:expr) => {
                may!($field, $read).ok_or_else(|| InvalidEvent(format!("`{}` is missing", stringify!($field))))?
            };
        }
        let kind = optional("type", self.r#type, string)?.ok_or_else(|| InvalidEvent("`type` is missing".into()))?;
        let time = need!(time, instant);
        let undo = || Ok(may!(undo, flag).unwrap_or(false));
        let action = |verb: Verb| {
            Ok(Event::Action(Action {
                verb,
                user: need!(user, id),
                post: need!(post, id),
                time,
                undo: undo()?,
                time_estimated: verb.is_engagement() && may!(time_estimated, flag).unwrap_or(false),
            }))
        };
        let relation = |tie| {
            Ok(Event::Relation(Relation { tie, user: need!(user, id), target: need!(target, id), time, undo: undo()? }))
        };
        let word = |usage| {
            Ok(Event::Word(WordChoice { usage, user: need!(user, id), word: need!(word, text), time, undo: undo()? }))
        };
        match kind.trim().to_ascii_lowercase().as_str() {
            "user" => Ok(Event::from(User {
                id: need!(id, id),
                time,
                handle: may!(handle, text),
                name: may!(name, text),
                bio: may!(bio, text),
                avatar: may!(avatar, text),
                tags: may!(tags, |raw| list(raw, text)).unwrap_or_default(),
                hidden: may!(hidden, flag).unwrap_or(false),
            })),
            "post" => Ok(Event::from(Post {
                id: need!(id, id),
                author: need!(author, id),
                time,
                text: may!(text, text).unwrap_or_default(),
                seen_at: may!(seen_at, instant),
                mentions: may!(mentions, |raw| list(raw, id)).unwrap_or_default(),
                reply_to: may!(reply_to, id),
                quote_of: may!(quote_of, id),
                warning: may!(warning, text),
                lang: may!(lang, text),
                url: may!(url, text),
                edited_at: may!(edited_at, instant),
                media: may!(media, media).unwrap_or_default(),
                audience: may!(audience, text).filter(|audience| !audience.trim().eq_ignore_ascii_case("public")),
                labels: may!(labels, |raw| list(raw, text)).unwrap_or_default(),
            })),
            "repost" => action(Verb::Repost),
            "like" => action(Verb::Like),
            "bookmark" => action(Verb::Bookmark),
            "seen" => action(Verb::Seen),
            "more" => action(Verb::More),
            "less" => action(Verb::Less),
            "deliver" => action(Verb::Deliver),
            "follow" => relation(Tie::Follow),
            "mute" => relation(Tie::Mute),
            "block" => relation(Tie::Block),
            "mute_word" => word(WordUse::Mute),
            "tag" => word(WordUse::Tag),
            "lifespan" => {
                let undo = undo()?;
                let hours = if undo { 0.0 } else { need!(hours, number) };
                Ok(Event::Lifespan(Lifespan { user: need!(user, id), word: need!(word, text), hours, time, undo }))
            }
            "counts" => Ok(Event::Counts(Counts {
                post: need!(post, id),
                time,
                likes: may!(likes, count),
                reposts: may!(reposts, count),
                replies: may!(replies, count),
            })),
            "delete" => Ok(Event::Delete(Delete { post: need!(post, id), time })),
            "forget" => Ok(Event::Forget(Forget { user: need!(user, id), time })),
            _ => Err(InvalidEvent(format!("unknown type {:?}; the types are {TYPES}", excerpt(&kind, 40)))),
        }
    }
}

/// A field that is absent, null or an empty string has no value.
fn optional<'a, T>(
    name: &str,
    raw: Option<&'a RawValue>,
    read: impl FnOnce(&'a str) -> Result<T, String>,
) -> Read<Option<T>> {
    let present = raw.map(RawValue::get).filter(|raw| *raw != r#""""#);
    present.map(read).transpose().map_err(|cause| InvalidEvent(format!("`{name}`: {cause}")))
}

fn expected(what: &str, raw: &str) -> String {
    format!("expected {what}, found {}", excerpt(raw, 40))
}

fn string(raw: &str) -> Result<Cow<'_, str>, String> {
    match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => Ok(Cow::Borrowed(plain)),
        Some(_) => serde_json::from_str(raw).map(Cow::Owned).map_err(|_| "holds half of a surrogate pair".into()),
        None => Err(expected("a string", raw)),
    }
}

fn text(raw: &str) -> Result<String, String> {
    string(raw).map(Cow::into_owned)
}

/// Integers keep their digits however long they are: ids often exceed 2^53.
fn id(raw: &str) -> Result<String, String> {
    let integer = raw.strip_prefix('-').unwrap_or(raw).bytes().all(|byte| byte.is_ascii_digit());
    if integer { Ok(raw.to_owned()) } else { text(raw).map_err(|_| expected("a string or a whole number", raw)) }
}

fn instant(raw: &str) -> Result<Time, String> {
    let text = string(raw).map_err(|_| expected("an RFC 3339 time like \"2026-03-01T09:00:00Z\"", raw))?;
    text.parse::<Time>().map_err(|error| error.to_string())
}

fn flag(raw: &str) -> Result<bool, String> {
    raw.parse().map_err(|_| expected("true or false", raw))
}

fn number(raw: &str) -> Result<f64, String> {
    raw.parse().map_err(|_| expected("a number", raw))
}

/// Data frames write a column with gaps as floats, so `3.0` is a count too.
fn count(raw: &str) -> Result<u64, String> {
    raw.strip_suffix(".0").unwrap_or(raw).parse().map_err(|_| expected("a whole number, 0 or more", raw))
}

fn list<T>(raw: &str, read: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    let items: Vec<&RawValue> = serde_json::from_str(raw).map_err(|_| expected("a list", raw))?;
    items.into_iter().map(|item| read(item.get())).collect()
}

fn media(raw: &str) -> Result<Vec<Media>, String> {
    list(raw, |item| {
        let attachment = match serde_json::from_str(item) {
            Ok(Value::String(url)) => Some(Media { url: Some(url), ..Media::default() }),
            Ok(object @ Value::Object(_)) => serde_json::from_value(object).ok(),
            _ => None,
        };
        attachment.ok_or_else(|| expected("an address, or an object with `type`, `url` and `alt`", item))
    })
}
