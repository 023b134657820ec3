//! The binary form of events: for each, its length, a byte for its type, then its fields in postcard's encoding.
//!
//! Equal events give equal bytes. Any change here needs a new format version.

use ebbtide_events::{Action, Counts, Delete, Event, Forget, Lifespan, Media, Post, Relation, User, WordChoice};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Stands for an encoded event when looking for repeats.
pub(crate) type Fingerprint = u128;

/// Appends `event` to `out`, and returns the record without its length.
pub(crate) fn encode<'a>(event: &Event, out: &'a mut Vec<u8>) -> &'a [u8] {
    let start = out.len() + size_of::<u32>();
    out.resize(start, 0);
    put_event(event, out);
    let (before, record) = out.split_at_mut(start);
    let length = u32::try_from(record.len()).expect("no event comes near 4 GB");
    before[start - size_of::<u32>()..].copy_from_slice(&length.to_le_bytes());
    record
}

/// The records of a block.
pub(crate) fn records(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = block.split_first_chunk()?;
        let record;
        (record, block) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some(record)
    })
}

/// The events of a block, unless one is unreadable.
pub(crate) fn decode_all(block: &[u8]) -> Option<Vec<Event>> {
    records(block).map(decode).collect()
}

pub(crate) fn fingerprint(record: &[u8]) -> Fingerprint {
    xxhash_rust::xxh3::xxh3_128(record)
}

/// Writes both directions from one list of each type's fields.
macro_rules! layout {
    ($($tag:literal => $kind:ident($type:ident { $($field:ident $(as $form:ident)?),* }),)*) => {
        fn put_event(event: &Event, out: &mut Vec<u8>) {
            match event {
                $(Event::$kind(fields) => {
                    out.push($tag);
                    $($($form::)?put(&fields.$field, out);)*
                })*
            }
        }

        fn decode(record: &[u8]) -> Option<Event> {
            let (tag, mut rest) = record.split_first()?;
            match tag {
                $($tag => Some(Event::$kind($type { $($field: $($form::)?take(&mut rest)?),* }.into())),)*
                _ => None,
            }
        }
    };
}

layout! {
    0 => User(User { id, time, handle, name, bio, avatar, tags, hidden }),
    1 => Post(Post {
        id, author, time, text, seen_at, mentions, reply_to, quote_of, warning, lang, url, edited_at,
        media as attachments, audience, labels
    }),
    2 => Action(Action { verb, user as id, post as id, time, undo, time_estimated }),
    3 => Relation(Relation { tie, user as id, target as id, time, undo }),
    4 => Word(WordChoice { usage, user, word, time, undo }),
    5 => Lifespan(Lifespan { user, word, hours, time, undo }),
    6 => Counts(Counts { post, time, likes, reposts, replies }),
    7 => Delete(Delete { post, time }),
    8 => Forget(Forget { user, time }),
}

#[inline(always)]
fn put(field: &impl Serialize, out: &mut Vec<u8>) {
    postcard::to_io(field, out).expect("a vector has room for any field");
}

fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let field;
    (field, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(field)
}

/// Most events are little more than two ids, and databases count theirs. As a number, such an id takes half the room.
///
/// A number follows an empty string. It has no leading zero, so 0 is free to stand for the empty string itself.
mod id {
    #[inline(always)]
    pub fn put(id: &str, out: &mut Vec<u8>) {
        let number = match id.as_bytes() {
            [] => Some(0),
            [b'1'..=b'9', ..] => atoi_simd::parse_pos::<u64, false>(id.as_bytes()).ok(),
            _ => None,
        };
        match number {
            Some(number) => super::put(&("", number), out),
            None => super::put(&id, out),
        }
    }

    pub fn take(bytes: &mut &[u8]) -> Option<String> {
        let text: String = super::take(bytes)?;
        if !text.is_empty() {
            return Some(text);
        }
        super::take(bytes).map(|number: u64| if number == 0 { text } else { number.to_string() })
    }
}

/// [`Media`] serialises without its empty fields, which a form with no field names cannot allow.
mod attachments {
    use super::Media;

    pub fn put(media: &[Media], out: &mut Vec<u8>) {
        let rows = media.iter().map(|Media { kind, url, preview_url, alt }| [kind, url, preview_url, alt]);
        super::put(&rows.collect::<Vec<_>>(), out);
    }

    pub fn take(bytes: &mut &[u8]) -> Option<Vec<Media>> {
        let rows: Vec<[Option<String>; 4]> = super::take(bytes)?;
        Some(rows.into_iter().map(|[kind, url, preview_url, alt]| Media { kind, url, preview_url, alt }).collect())
    }
}
