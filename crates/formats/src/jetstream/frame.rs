//! The envelopes of both versions.

use std::borrow::Cow;

use ebbtide_events::Time;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Change, Collection, Message, RecordKey};
use crate::json::{self, filled, keyword};

/// One WebSocket message, or one line of a capture.
#[derive(Clone, Debug, PartialEq)]
pub enum Frame {
    /// An event of the stream.
    Message(Message),
    /// A notice from the server, by name, such as `OutdatedCursor`.
    Info(String),
    /// An error that ends the stream, by name, such as `ConsumerTooSlow`.
    Error(String),
}

/// Version 1's envelope and commit, and version 2's envelope and payload, share enough to share a shape.
#[derive(Deserialize)]
#[serde(expecting = "a Jetstream event")]
struct Fields<'a> {
    #[serde(rename = "$type", borrow)]
    schema: Option<Cow<'a, str>>,
    payload: Option<Box<Fields<'a>>>,
    error: Option<String>,
    name: Option<String>,
    did: Option<String>,
    kind: Option<String>,
    time_us: Option<i64>,
    time: Option<String>,
    #[serde(alias = "cursor")]
    seq: Option<u64>,
    #[serde(alias = "identity", alias = "account")]
    commit: Option<Box<Fields<'a>>>,
    operation: Option<String>,
    collection: Option<String>,
    rkey: Option<String>,
    #[serde(borrow)]
    record: Option<&'a RawValue>,
    handle: Option<String>,
    active: Option<bool>,
    status: Option<String>,
}

impl Frame {
    /// Reads a frame of either version. An error means that it has no position in the stream.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut fields: Fields = json::parse(text)?;
        if let Some(name) = fields.error {
            return Ok(Self::Error(name));
        }
        if let Some(payload) = fields.payload {
            fields = *payload;
        }
        let kind = fields.kind.take().or_else(|| Some(fields.schema.as_ref()?.rsplit_once('#')?.1.to_owned()));
        let kind = kind.ok_or("`kind` is missing")?;
        if kind == "info" {
            return Ok(Self::Info(fields.name.unwrap_or_default()));
        }
        let time = match (fields.time_us, &fields.time) {
            (Some(micros), _) => Time::from_micros(micros),
            (None, Some(time)) => time.parse().map_err(|error| format!("`time`: {error}"))?,
            (None, None) => return Err("`time_us` is missing".into()),
        };
        let (did, seq) = (fields.did.take().and_then(filled).ok_or("`did` is missing")?, fields.seq);
        let body = fields.commit.take().map_or(fields, |body| *body);
        Ok(Self::Message(Message { change: body.change(&kind, &did, time), did, time, seq }))
    }
}

impl Fields<'_> {
    fn change(self, kind: &str, did: &str, time: Time) -> Change {
        match (&*keyword(kind), self.active) {
            ("commit", _) => self.commit_change(did, time),
            ("identity", _) => Change::Identity(self.handle.filter(|handle| handle != "handle.invalid")),
            ("account", Some(false)) if self.status.as_deref() == Some("deleted") => Change::AccountDeleted,
            ("account", Some(active)) => Change::Active(active),
            ("account", None) => Change::Invalid("`active` is missing".into()),
            ("sync", _) => Change::Sync,
            _ => Change::Unused("events of other kinds"),
        }
    }

    fn commit_change(self, did: &str, time: Time) -> Change {
        let (Some(collection), Some(rkey)) = (self.collection, self.rkey) else {
            return Change::Invalid("`collection` or `rkey` is missing".into());
        };
        let Some(collection) = Collection::from_name(&collection) else {
            return Change::Unused("records of other collections");
        };
        let key = RecordKey { collection, rkey };
        match (self.operation.as_deref().map(keyword).as_deref(), self.record) {
            (Some("delete"), _) => Change::Deleted(key),
            (Some(operation @ ("create" | "update")), Some(record)) => {
                let mut change = Change::from_record(did, key, record.get(), Some(time));
                if let ("update", Change::Written(_, ebbtide_events::Event::Post(post))) = (operation, &mut change) {
                    post.edited_at = Some(time);
                }
                change
            }
            _ => Change::Invalid("`operation` or `record` is missing".into()),
        }
    }
}
