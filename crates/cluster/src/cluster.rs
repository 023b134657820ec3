//! Joining a cluster, and keeping a store level with it.

use std::fs::File;
use std::io::{BufReader, Seek};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use ebbtide_store::{Store, StoreError, Upstream};
use serde::{Deserialize, Serialize};

use crate::lease::{Lease, TERM};
use crate::log::{Log, Place};
use crate::nats::{Nats, Result, failed, patiently, random_name};
use crate::registry::{Entry, Registry};
use crate::shelf::{Shelf, Version};

/// Notes in the store: the cluster that it is a copy of, and the object that its model came from.
const FOUNDING: &str = "founding";
const MODEL: &str = "model";

/// A connection to a cluster.
pub struct Cluster {
    pub(crate) nats: Nats,
    pub(crate) registry: Registry,
    pub(crate) log: Log,
    pub(crate) checkpoints: Shelf,
    models: Shelf,
}

/// What a checkpoint stands for.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    /// Tells this cluster from any other, and from an earlier one at the same address.
    pub founding: String,
    /// It holds all of the stream before this message.
    pub cut: u64,
    pub bytes: u64,
}

impl Cluster {
    /// Brings `store` level with the cluster at `address`, and sends its writes there from now on. With no address,
    /// that is the cluster it joined before, if any.
    ///
    /// The first store to join founds the cluster with all it holds. Later ones must be empty.
    pub fn join(store: &Store, address: Option<&str>) -> Result<Option<Arc<Self>>> {
        let Some(address) = address.map(str::to_owned).or(store.replica().address()?) else { return Ok(None) };
        let nats = Nats::connect(&address)?;
        let registry = patiently(|| Registry::open(&nats))?;
        let shelf = |key| patiently(|| Shelf::open(&nats, &registry, key));
        let (log, checkpoints, models) = (patiently(|| Log::open(&nats))?, shelf("checkpoint")?, shelf("model")?);
        let cluster = Arc::new(Self { nats, registry, log, checkpoints, models });
        cluster.enter(store, &patiently(|| cluster.founding(store))?)?;
        store.replica().attach(&address, Arc::clone(&cluster) as Arc<dyn Upstream>)?;
        patiently(|| cluster.catch_up(store))?;
        patiently(|| cluster.fetch_model(store))?;
        Ok(Some(cluster))
    }

    /// A setting that all nodes share: the first value that any of them offered.
    pub fn agree_on(&self, name: &str, offer: &str) -> Result<String> {
        let key = format!("setting.{name}");
        patiently(|| match self.registry.get(&key)? {
            Entry { value: Some(agreed), .. } => Ok(agreed),
            unset => self.registry.swap(&key, unset.revision, &offer)?.map(|_| offer.into()).ok_or_else(overtaken),
        })
    }

    /// Applies all that has been acknowledged so far.
    pub(crate) fn catch_up(&self, store: &Store) -> Result<()> {
        let applied = Place::of(store.replica())?.applied;
        let end = self.log.end(applied)?;
        if end == applied { Ok(()) } else { self.follow(store, applied, end) }
    }

    /// Applies the stream up to `end`, which was learned after the store had reached `applied`.
    pub(crate) fn follow(&self, store: &Store, applied: u64, end: u64) -> Result<()> {
        let _turn = store.replica().turn_to_follow()?;
        let rewound = end <= applied;
        if rewound {
            tracing::error!("NATS has lost the end of the stream; this node keeps its events, which others may lack");
        }
        if rewound || !self.log.follow(store.replica(), end)? {
            self.restore(store, rewound)?;
            self.log.follow(store.replica(), end)?.then_some(()).ok_or_else(|| failed("the stream has a gap"))?;
        }
        Ok(())
    }

    pub(crate) fn fetch_model(&self, store: &Store) -> Result<()> {
        let Some(Version { object, about: () }) = self.models.current()?.value else { return Ok(()) };
        if store.replica().note(MODEL)?.as_ref() != Some(&object) {
            let mut model = Vec::new();
            self.models.download(&object, &mut model)?;
            store.replica().install_model(&model)?;
            store.replica().set_note(MODEL, &object)?;
        }
        Ok(())
    }

    /// Replaces the checkpoint at `revision` by one of `store`, which has followed the stream to `cut` and been
    /// scrubbed since. Returns false if another node came first.
    pub(crate) fn save_checkpoint(&self, store: &Store, revision: u64, founding: String, cut: u64) -> Result<bool> {
        let mut file = scratch_file(store)?;
        store.replica().write_checkpoint(&mut file)?;
        let bytes = file.stream_position().and_then(|end| file.rewind().map(|()| end)).map_err(failed)?;
        let content = tokio::fs::File::from_std(file);
        Ok(self.checkpoints.replace(revision, Checkpoint { founding, cut, bytes }, content)?.is_some())
    }

    /// Which cluster this is. If it has no checkpoint yet, `store` founds it.
    fn founding(&self, store: &Store) -> Result<String> {
        let current = self.checkpoints.current::<Checkpoint>()?;
        if let Some(version) = current.value {
            return Ok(version.about.founding);
        }
        tracing::info!("founding a cluster with this data folder's events");
        let (founding, cut) = (random_name(), self.log.cut()?);
        // Noted first, so that a founder killed just after its upload is still let in.
        store.replica().set_note(FOUNDING, &founding)?;
        Place::at(cut).reach(store.replica(), &[])?;
        store.scrub(u64::MAX)?;
        if !self.save_checkpoint(store, current.revision, founding.clone(), cut)? {
            return Err(overtaken());
        }
        store.model()?.map_or(Ok(()), |model| self.publish_model(store, &model))?;
        Ok(founding)
    }

    fn enter(&self, store: &Store, founding: &str) -> Result<()> {
        let replica = store.replica();
        let _turn = replica.turn_to_follow()?;
        if replica.note(FOUNDING)?.as_deref() != Some(founding) {
            if !replica.is_blank()? {
                return Err(StoreError::Cluster(
                    "the cluster was founded by another node, and this data folder has events of its own; join with \
                     an empty folder, then move them there with `ebbtide export` and `ebbtide import`"
                        .into(),
                ));
            }
            Place::default().reach(replica, &[])?;
            replica.set_note(FOUNDING, founding)?;
        }
        if Place::of(replica)?.applied == 0 {
            patiently(|| self.restore(store, true))?;
        }
        Ok(())
    }

    /// Takes in the checkpoint, and goes on from its cut. The caller holds the turn to follow.
    fn restore(&self, store: &Store, even_if_ahead: bool) -> Result<()> {
        let replica = store.replica();
        let version = self.checkpoints.current::<Checkpoint>()?.value.ok_or_else(|| failed("it has no checkpoint"))?;
        if replica.note(FOUNDING)?.as_ref() != Some(&version.about.founding) {
            return Err(StoreError::Cluster("the cluster has been founded anew; join it with an empty folder".into()));
        }
        if !even_if_ahead && version.about.cut <= Place::of(replica)?.applied {
            return Ok(());
        }
        tracing::info!(bytes = version.about.bytes, "catching up from the cluster's checkpoint");
        let mut file = scratch_file(store)?;
        self.checkpoints.download(&version.object, &mut file)?;
        file.rewind().map_err(failed)?;
        replica.restore(BufReader::new(file))?;
        Place::at(version.about.cut).reach(replica, &[])
    }
}

impl Upstream for Cluster {
    fn append(&self, store: &Store, update: &[u8]) -> Result<()> {
        loop {
            let applied = Place::of(store.replica())?.applied;
            let published = self.log.publish(update)?;
            patiently(|| self.follow(store, applied, published.last))?;
            // A cut among its parts has voided the update.
            if published.first == published.last || Place::of(store.replica())?.last_cut < published.first {
                return Ok(());
            }
        }
    }

    fn publish_model(&self, store: &Store, model: &[u8]) -> Result<()> {
        let replace = || self.models.replace(self.models.current::<()>()?.revision, (), model)?.ok_or_else(overtaken);
        let object = patiently(replace)?;
        store.replica().install_model(model)?;
        store.replica().set_note(MODEL, &object)
    }

    fn turn_to_train(&self) -> Result<Box<dyn Send>> {
        let (lease, start) = (Lease::bid(&self.registry, "training"), Instant::now());
        while !lease.is_held() {
            // By then, the lease of a trainer that has died has run out.
            if start.elapsed() > TERM + TERM / 4 {
                return Err(StoreError::Cluster("another node is training; every node will get its model".into()));
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(Box::new(lease))
    }
}

fn overtaken() -> StoreError {
    failed("another node changed it at the same moment")
}

/// A file with no name, so that a kill leaves nothing behind.
fn scratch_file(store: &Store) -> Result<File> {
    tempfile::tempfile_in(store.folder()).map_err(|cause| StoreError::File { path: store.folder().into(), cause })
}
