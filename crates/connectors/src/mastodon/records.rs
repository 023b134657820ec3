//! One account's records in the store.

use std::sync::Arc;

use ebbtide_events::Event;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Result;
use crate::{Change, Sink, SinkError};

/// A type that is kept as JSON, in a space of its own.
pub(super) trait Record: Serialize + DeserializeOwned {
    const SPACE: &'static str;
}

/// Reads and changes the records of one reader, which are erased along with them.
#[derive(Clone)]
pub(super) struct Records {
    pub sink: Arc<dyn Sink>,
    pub reader: String,
}

impl Records {
    pub fn get<R: Record>(&self, key: &str) -> Result<Option<R>> {
        Ok(self.sink.load(R::SPACE, &self.full(key))?)
    }

    /// The records whose key starts with `prefix`, each with the rest of its key.
    pub fn list<R: Record>(&self, prefix: &str) -> Result<Vec<(String, R)>> {
        let prefix = self.full(prefix);
        let parse = |(key, json): (String, String)| {
            Ok((key[prefix.len()..].to_owned(), serde_json::from_str(&json).map_err(SinkError::new)?))
        };
        self.sink.list(R::SPACE, &prefix)?.into_iter().map(parse).collect()
    }

    pub fn put<R: Record>(&self, key: &str, record: &R) -> Change {
        let json = serde_json::to_string(record).expect("records hold only strings, numbers and lists");
        Change::put(R::SPACE, self.full(key), json).owned_by(&self.reader)
    }

    pub fn remove<R: Record>(&self, key: &str) -> Change {
        Change::remove(R::SPACE, self.full(key))
    }

    pub async fn commit(&self, events: Vec<Event>, changes: Vec<Change>) -> Result<()> {
        Ok(self.sink.commit(events, changes).await?)
    }

    fn full(&self, key: &str) -> String {
        format!("{} {key}", self.reader)
    }
}
