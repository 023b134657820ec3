//! One holder at a time. Each side times the term on its own monotonic clock, so no clocks need agree.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::nats::{Result, random_name};
use crate::registry::Registry;

/// How long a lease lasts without being renewed.
pub(crate) const TERM: Duration = Duration::from_secs(10);
const RENEWAL: Duration = Duration::from_secs(1);

/// A standing bid for a lease. It takes the lease when it can, renews it, and gives it up when dropped.
pub(crate) struct Lease {
    held_until: Arc<Mutex<Instant>>,
    bidding: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Bidder {
    registry: Registry,
    key: String,
    name: String,
    /// The last revision seen, and since when.
    seen: (u64, Instant),
    held_until: Arc<Mutex<Instant>>,
}

impl Lease {
    pub fn bid(registry: &Registry, purpose: &str) -> Self {
        let held_until = Arc::new(Mutex::new(Instant::now()));
        let mut bidder = Bidder {
            registry: registry.clone(),
            key: format!("lease.{purpose}"),
            name: random_name(),
            seen: (0, Instant::now()),
            held_until: Arc::clone(&held_until),
        };
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            // A bid that fails is made again, and a release that fails runs out.
            let _ = bidder.bid();
            while stopped.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                let _ = bidder.bid();
            }
            let _ = bidder.release();
        });
        Self { held_until, bidding: Some((stop, thread)) }
    }

    pub fn is_held(&self) -> bool {
        Instant::now() < *self.held_until.lock()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.bidding.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Bidder {
    fn bid(&mut self) -> Result<()> {
        let start = Instant::now();
        let holder = self.registry.get::<String>(&self.key)?;
        if holder.revision != self.seen.0 {
            self.seen = (holder.revision, Instant::now());
        }
        let open = holder.value.is_none_or(|name| name == self.name) || self.seen.1.elapsed() > TERM;
        if open && self.registry.swap(&self.key, holder.revision, &self.name)?.is_some() {
            *self.held_until.lock() = start + TERM;
        }
        Ok(())
    }

    fn release(&self) -> Result<()> {
        let holder = self.registry.get::<String>(&self.key)?;
        if holder.value.as_ref() == Some(&self.name) {
            self.registry.swap(&self.key, holder.revision, &())?;
        }
        Ok(())
    }
}
