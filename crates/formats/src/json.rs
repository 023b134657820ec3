//! Reads other programs' JSON, which is looser than its documentation.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, Visitor};

/// The cause given for a record that ends too soon.
pub(crate) const CUT_OFF: &str = "the JSON is cut off";

/// Parses one record. The error leaves out serde's line, which would count from the record and not the file.
pub(crate) fn parse<'a, T: Deserialize<'a>>(record: &'a str) -> Result<T, String> {
    serde_json::from_str(record).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let cause: String = cause.chars().filter(|c| !c.is_control()).take(200).collect();
        if error.is_eof() {
            CUT_OFF.to_owned()
        } else if error.is_syntax() {
            format!("invalid JSON: {cause}")
        } else {
            cause
        }
    })
}

/// The keys of an object.
pub(crate) fn keys(record: &str) -> Result<Vec<String>, String> {
    parse::<BTreeMap<String, IgnoredAny>>(record).map(|object| object.into_keys().collect())
}

/// For `deserialize_with`: null reads as the default.
pub(crate) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(source: D) -> Result<T, D::Error> {
    Option::deserialize(source).map(Option::unwrap_or_default)
}

/// An id or a count, which sources write as a string or as a whole number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digits(pub String);

impl Digits {
    /// The value as a count. Some servers write -1 for one that they hide.
    pub fn count(&self) -> Option<u64> {
        self.0.parse().ok()
    }
}

impl<'de> Deserialize<'de> for Digits {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(DigitsVisitor).map(Self)
    }
}

struct DigitsVisitor;

impl Visitor<'_> for DigitsVisitor {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string or a whole number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }
}

/// Sources write an absent text as an empty one.
pub(crate) fn filled(text: impl Into<String>) -> Option<String> {
    Some(text.into()).filter(|text| !text.trim().is_empty())
}
