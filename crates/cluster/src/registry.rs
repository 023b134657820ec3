//! The key-value bucket: shared settings, leases, and the names of the current checkpoint and model.

use async_nats::jetstream::kv::{self, UpdateErrorKind};
use async_nats::jetstream::stream;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::nats::{ANSWER_TIME, Nats, Result, failed, wait};

const BUCKET: &str = "ebbtide";

#[derive(Clone)]
pub(crate) struct Registry(kv::Store);

/// A key's value. Its revision is 0 until it is first set.
pub(crate) struct Entry<T> {
    pub value: Option<T>,
    pub revision: u64,
}

impl Registry {
    pub fn open(nats: &Nats) -> Result<Self> {
        let jetstream = nats.jetstream(ANSWER_TIME * 2);
        // The client's own way to make a bucket asks a question whose answer from NATS 2.9 it cannot read.
        let bucket = stream::Config {
            name: format!("KV_{BUCKET}"),
            subjects: vec![format!("$KV.{BUCKET}.>")],
            max_messages_per_subject: 1,
            num_replicas: nats.replicas,
            discard: stream::DiscardPolicy::New,
            allow_rollup: true,
            deny_delete: true,
            // Only the leader answers, since another server may be behind.
            allow_direct: false,
            ..Default::default()
        };
        wait(jetstream.get_or_create_stream(bucket)).map_err(failed)?;
        wait(jetstream.get_key_value(BUCKET)).map(Self).map_err(failed)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Entry<T>> {
        let entry = wait(self.0.entry(key)).map_err(failed)?;
        let value = entry.as_ref().and_then(|entry| serde_json::from_slice(&entry.value).ok());
        Ok(Entry { value, revision: entry.map_or(0, |entry| entry.revision) })
    }

    /// Sets a key that is still at `revision`, and returns the new one. `None` means that somebody else came first.
    pub fn swap(&self, key: &str, revision: u64, value: &impl Serialize) -> Result<Option<u64>> {
        match wait(self.0.update(key, json(value), revision)) {
            Ok(revision) => Ok(Some(revision)),
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }

    pub fn set(&self, key: &str, value: &impl Serialize) -> Result<()> {
        wait(self.0.put(key, json(value))).map(drop).map_err(failed)
    }
}

fn json(value: &impl Serialize) -> bytes::Bytes {
    serde_json::to_vec(value).expect("entries are plain data").into()
}
