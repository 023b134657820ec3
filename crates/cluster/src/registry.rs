//! The key-value bucket: shared settings, leases, and the names of the current checkpoint and model.

use async_nats::jetstream::kv::{self, UpdateErrorKind};
use async_nats::jetstream::stream::LastRawMessageErrorKind;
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
        let config =
            kv::Config { bucket: BUCKET.into(), history: 1, num_replicas: nats.replicas, ..Default::default() };
        let bucket = wait(jetstream.get_key_value(BUCKET)).or_else(|_| wait(jetstream.create_key_value(config)));
        bucket.map(Self).map_err(failed)
    }

    /// Asks the bucket's leader. The usual read may be answered by a server that is behind.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Entry<T>> {
        match wait(self.0.stream.get_last_raw_message_by_subject(&format!("{}{key}", self.0.prefix))) {
            Ok(message) => {
                Ok(Entry { value: serde_json::from_slice(&message.payload).ok(), revision: message.sequence })
            }
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => {
                Ok(Entry { value: None, revision: 0 })
            }
            Err(error) => Err(failed(error)),
        }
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
