//! One large object that is replaced whole: the checkpoint, or the model.
//!
//! Each version has a name of its own in an object store, and the registry names the current one.

use std::io::Write;

use async_nats::jetstream::object_store::{self, ObjectStore};
use async_nats::jetstream::stream::Stream;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::timeout;

use crate::nats::{Nats, PATIENCE, Result, failed, random_name, wait};
use crate::registry::{Entry, Registry};

pub(crate) struct Shelf {
    key: &'static str,
    registry: Registry,
    objects: ObjectStore,
    /// The stream under `objects`.
    chunks: Stream<()>,
}

/// An object's name, and what its maker says of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Version<T> {
    pub object: String,
    pub about: T,
}

impl Shelf {
    pub fn open(nats: &Nats, registry: &Registry, key: &'static str) -> Result<Self> {
        let (jetstream, bucket) = (nats.jetstream(PATIENCE / 4), format!("ebbtide-{key}"));
        let config = object_store::Config { bucket: bucket.clone(), num_replicas: nats.replicas, ..Default::default() };
        let objects =
            wait(jetstream.get_object_store(&bucket)).or_else(|_| wait(jetstream.create_object_store(config)));
        let chunks = wait(jetstream.get_stream_no_info(format!("OBJ_{bucket}"))).map_err(failed)?;
        Ok(Self { key, registry: registry.clone(), objects: objects.map_err(failed)?, chunks })
    }

    pub fn current<T: DeserializeOwned>(&self) -> Result<Entry<Version<T>>> {
        self.registry.get(self.key)
    }

    /// Replaces the version at `revision` and returns the new object's name, unless somebody else came first.
    pub fn replace(
        &self,
        revision: u64,
        about: impl Serialize,
        mut content: impl AsyncRead + Unpin,
    ) -> Result<Option<String>> {
        let start = wait(self.chunks.get_info()).map_err(failed)?.state.last_sequence + 1;
        let version = Version { object: random_name(), about };
        wait(self.objects.put(&*version.object, &mut content)).map_err(failed)?;
        if self.registry.swap(self.key, revision, &version)?.is_none() {
            wait(self.objects.delete(&version.object)).map_err(failed)?;
            return Ok(None);
        }
        // This also clears away uploads that were cut short. Any that can still become current began after `start`.
        if start > 1 {
            wait(self.chunks.purge().sequence(start)).map_err(failed)?;
        }
        Ok(Some(version.object))
    }

    /// Fails unless the object's digest is right.
    pub fn download(&self, object: &str, mut output: impl Write) -> Result<()> {
        let (mut object, mut buffer) = (wait(self.objects.get(object)).map_err(failed)?, vec![0; 1 << 18]);
        loop {
            match wait(async { timeout(PATIENCE / 2, object.read(&mut buffer)).await }).map_err(failed)? {
                Ok(0) => return Ok(()),
                Ok(length) => output.write_all(&buffer[..length]).map_err(failed)?,
                Err(error) => return Err(failed(error)),
            }
        }
    }
}
