//! Loads long lists with room to grow. A full list moves when it grows, and every request would wait for that.
//! Room that is never written to takes no memory.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

pub(crate) fn with_room(length: usize) -> usize {
    length + length / 2
}

pub(super) fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(source: D) -> Result<Vec<T>, D::Error> {
    source.deserialize_seq(List(PhantomData))
}

pub(super) fn text<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    <&str>::deserialize(source).map(|text| String::with_capacity(with_room(text.len())) + text)
}

struct List<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
        let mut list = Vec::with_capacity(with_room(items.size_hint().unwrap_or(0)));
        while let Some(item) = items.next_element()? {
            list.push(item);
        }
        Ok(list)
    }
}
