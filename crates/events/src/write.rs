//! Writes the native format. Equal events give equal lines.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::Event;

impl Event {
    /// The event as one line of JSON Lines, without the line break.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("events hold only strings, numbers and lists")
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        // Fields at their default value are left out.
        macro_rules! fields {
            ($from:ident: $($field:ident)*) => {{
                $(if !is_default(&$from.$field) {
                    map.serialize_entry(stringify!($field), &$from.$field)?;
                })*
            }};
        }
        map.serialize_entry("type", self.type_name())?;
        match self {
            Self::User(user) => fields!(user: id handle name bio avatar tags hidden),
            Self::Post(post) => fields!(
                post: id author text seen_at mentions reply_to quote_of warning lang url edited_at media audience labels
            ),
            Self::Action(action) => fields!(action: user post undo time_estimated),
            Self::Relation(relation) => fields!(relation: user target undo),
            Self::Word(choice) => fields!(choice: user word undo),
            Self::Lifespan(lifespan) => fields!(lifespan: user word hours undo),
            Self::Counts(counts) => fields!(counts: post likes reposts replies),
            Self::Delete(delete) => fields!(delete: post),
            Self::Forget(forget) => fields!(forget: user),
        }
        map.serialize_entry("time", &self.time())?;
        map.end()
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
