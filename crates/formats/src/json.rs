//! Reads other programs' JSON, which is looser than its documentation.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, Visitor};

use crate::table::excerpt;

/// The cause given for a record that ends too soon.
pub(crate) const CUT_OFF: &str = "the JSON is cut off";

/// Parses one record. The error leaves out serde's line, which would count from the record and not the file.
pub(crate) fn parse<'a, T: Deserialize<'a>>(record: &'a str) -> Result<T, String> {
    serde_json::from_str(record).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let cause = excerpt(cause, 200);
        if error.is_eof() {
            CUT_OFF.to_owned()
        } else if !record.trim_start().starts_with(['{', '[', '"']) {
            format!("expected a JSON object, found {:?}", excerpt(record, 40))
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

    /// Data frames write whole numbers as floats, which are exact only up to a point.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<String, E> {
        let exact = whole(number).map(|number| number.to_string());
        exact.ok_or_else(|| E::invalid_type(de::Unexpected::Float(number), &self))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }
}

/// The number, if it is whole, not negative, and too small for a float to have rounded it.
pub(crate) fn whole(number: f64) -> Option<u64> {
    (number.fract() == 0.0 && (0.0..1e15).contains(&number)).then_some(number as u64)
}

/// A keyword without its letter case and the spaces around it.
pub(crate) fn keyword(word: &str) -> Cow<'_, str> {
    let word = word.trim();
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) { word.to_ascii_lowercase().into() } else { word.into() }
}

/// Sources write an absent text as an empty one.
pub(crate) fn filled(text: impl Into<String>) -> Option<String> {
    Some(text.into()).filter(|text| !text.trim().is_empty())
}
