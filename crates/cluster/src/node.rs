//! A server's share of the cluster's work.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use ebbtide_events::{Span, Time};
use ebbtide_service::{Service, ServiceError, Settings};
use tokio::sync::watch;

use crate::cluster::{Checkpoint, Cluster};
use crate::lease::Lease;
use crate::log::Place;
use crate::nats::{failed, patiently};

type Result<T> = std::result::Result<T, ServiceError>;

/// How often a node with no requests looks at the stream.
const IDLE: Duration = Duration::from_millis(250);
const CHORES: Duration = Duration::from_secs(1);
/// Checkpoints rest this many times as long as they took.
const CHECKPOINT_REST: u32 = 20;
/// A stream may outgrow a smaller checkpoint up to this size.
const SMALL_STREAM_BYTES: u64 = 64 << 20;
const RETENTION: &str = "setting.retention-hours";
/// A note in the store: its epoch at its last checkpoint.
const SAVED_EPOCH: &str = "saved-epoch";

/// Keeps a service level with the cluster for as long as it lives.
pub struct Node {
    pub(crate) cluster: Arc<Cluster>,
    service: Arc<Service>,
    leadership: Lease,
    wake: SyncSender<()>,
    /// The service has all that was acknowledged before this moment.
    level_at: watch::Sender<Option<Instant>>,
}

impl Node {
    /// `service` is over a store that has [joined](Cluster::join) `cluster`. Its retention period, if it has one,
    /// becomes every node's.
    pub fn start(cluster: Arc<Cluster>, service: Arc<Service>) -> Result<Arc<Self>> {
        let Settings { retention, retrain } = service.settings();
        retention.map_or(Ok(()), |keep| patiently(|| cluster.registry.set(RETENTION, &keep.hours())))?;
        service.configure(Settings { retention, retrain: false });
        let (wake, woken) = mpsc::sync_channel(1);
        let leadership = Lease::bid(&cluster.registry, "leader");
        let node = Arc::new(Self { cluster, service, leadership, wake, level_at: watch::Sender::new(None) });

        node.repeat("follow the stream", move || pause(&woken), Self::level);
        node.repeat("read the shared settings and model", || thread::sleep(CHORES), move |node| node.adopt(retrain));
        let mut rests_until = Instant::now();
        node.repeat("save a checkpoint", || thread::sleep(CHORES), move |node| node.tend_stream(&mut rests_until));
        Ok(node)
    }

    /// Whether this is the one node that trains, saves checkpoints and reads from sources.
    fn leads(&self) -> bool {
        self.leadership.is_held()
    }

    /// Runs a task for as long as this node leads, and starts it afresh each time that it leads again.
    pub async fn while_leading<Task: Future<Output = ()>>(&self, start: impl Fn() -> Task) {
        let until = async |leads| {
            while self.leads() != leads {
                tokio::time::sleep(IDLE).await;
            }
        };
        loop {
            until(true).await;
            self.barrier().await;
            tokio::select! {
                () = start() => return,
                () = until(false) => {}
            }
        }
    }

    /// Returns once the service has all that any node acknowledged before the call.
    pub(crate) async fn barrier(&self) {
        let arrived = Some(Instant::now());
        // If the channel is full, a look at the stream is due to begin anyway.
        let _ = self.wake.try_send(());
        let _ = self.level_at.subscribe().wait_for(|level_at| *level_at >= arrived).await;
    }

    /// Runs a chore on a thread of its own. Of a run of failures, only the first is logged.
    fn repeat(
        self: &Arc<Self>,
        purpose: &'static str,
        pause: impl Fn() + Send + 'static,
        mut chore: impl FnMut(&Self) -> Result<()> + Send + 'static,
    ) {
        let node = Arc::downgrade(self);
        thread::spawn(move || {
            let mut failing = false;
            while let Some(outcome) = node.upgrade().map(|node| chore(&node)) {
                match &outcome {
                    Err(error) if !failing => tracing::warn!("cannot {purpose}: {error}"),
                    Ok(()) if failing => tracing::info!("can {purpose} again"),
                    _ => {}
                }
                failing = outcome.is_err();
                pause();
            }
        });
    }

    fn level(&self) -> Result<()> {
        let start = Instant::now();
        self.cluster.catch_up(self.service.store())?;
        self.service.refresh_events()?;
        self.level_at.send_replace(Some(start));
        Ok(())
    }

    fn adopt(&self, retrain: bool) -> Result<()> {
        let retention = self.cluster.registry.get(RETENTION)?.value.map(Span::from_hours);
        self.service.configure(Settings { retention, retrain: retrain && self.leads() });
        Ok(self.cluster.fetch_model(self.service.store())?)
    }

    /// Replaces the start of the stream by a checkpoint, when the store has dropped something or the stream is long.
    fn tend_stream(&self, rests_until: &mut Instant) -> Result<()> {
        let (cluster, store, start) = (&self.cluster, self.service.store(), Instant::now());
        if !self.leads() || start < *rests_until {
            return Ok(());
        }
        let (current, stream) = (cluster.checkpoints.current::<Checkpoint>()?, cluster.log.state()?);
        let last = current.value.ok_or_else(|| failed("it has no checkpoint"))?.about;
        if stream.first_sequence < last.cut {
            return Ok(cluster.log.purge_before(last.cut)?);
        }
        let saved_epoch = store.replica().note(SAVED_EPOCH)?.and_then(|epoch| epoch.parse().ok()).unwrap_or(0);
        // An update that was under way during the last checkpoint may hold something erased, so none stays for long.
        let age = Time::now() - Time::from_micros(stream.first_timestamp.unix_timestamp() * 1_000_000);
        let long = stream.bytes > last.bytes.max(SMALL_STREAM_BYTES) || (stream.messages > 1 && age > Span::DAY);
        if !long && store.head()?.epoch == saved_epoch {
            return Ok(());
        }
        let outcome = self.checkpoint(current.revision, last.founding);
        *rests_until = Instant::now() + start.elapsed() * if outcome.is_ok() { CHECKPOINT_REST } else { 1 };
        outcome
    }

    fn checkpoint(&self, revision: u64, founding: String) -> Result<()> {
        let (cluster, store) = (&self.cluster, self.service.store());
        let applied = Place::of(store.replica())?.applied;
        let cut = cluster.log.cut()?;
        cluster.follow(store, applied, cut)?;
        // The engine must read each delete before the scrub takes it away.
        let position = store.head()?.position;
        self.service.refresh_events()?;
        store.scrub(position)?;
        let epoch = store.head()?.epoch;
        if cluster.save_checkpoint(store, revision, founding, cut)? {
            // The other nodes pass the cut meanwhile, and so need not read the checkpoint.
            thread::sleep(IDLE * 2);
            cluster.log.purge_before(cut)?;
            store.replica().set_note(SAVED_EPOCH, &epoch.to_string())?;
            tracing::info!(cut, "saved a checkpoint");
        }
        Ok(())
    }
}

fn pause(woken: &Receiver<()>) {
    let _ = woken.recv_timeout(IDLE);
}
