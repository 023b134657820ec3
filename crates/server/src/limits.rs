//! Bounds on work and memory. What is past them is refused at once, with 429 or 503.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use crate::{App, Problem, config};

/// The largest body of any request but a batch of events.
pub(crate) const SMALL_BODY_BYTES: usize = 1 << 20;
/// A request that cannot start within this time is better sent again.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// Pages that may wait for a ranker to be fitted. They are few, so that other pages always have turns left.
const FITTINGS: usize = 2;
const BURST: Duration = Duration::from_secs(10);

pub(crate) struct Limits {
    in_flight: Semaphore,
    readings: Arc<Semaphore>,
    fittings: Arc<Semaphore>,
    pub batch_bytes: usize,
    /// A permit is a byte of a batch of events in memory.
    uploads: Arc<Semaphore>,
    rates: Mutex<Rates>,
}

impl Limits {
    pub fn new(settings: &config::Limits) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let batch_bytes = usize::from(settings.events_megabytes.get()) << 20;
        Self {
            in_flight: Semaphore::new(settings.requests_in_flight.get().into()),
            readings: Arc::new(Semaphore::new(2 * cores + FITTINGS)),
            fittings: Arc::new(Semaphore::new(FITTINGS)),
            batch_bytes,
            uploads: Arc::new(Semaphore::new(2 * batch_bytes)),
            rates: Mutex::new(Rates::new(settings.reader_requests_per_second)),
        }
    }

    pub fn admit(&self) -> Result<SemaphorePermit<'_>, Problem> {
        self.in_flight.try_acquire().map_err(|_| overloaded())
    }

    pub async fn turn_to_read(&self) -> Result<OwnedSemaphorePermit, Problem> {
        wait_for(&self.readings, 1).await
    }

    pub async fn turn_to_fit(&self) -> Result<OwnedSemaphorePermit, Problem> {
        wait_for(&self.fittings, 1).await
    }

    /// Room for a batch of at most [`batch_bytes`](Self::batch_bytes).
    pub async fn room_to_upload(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Problem> {
        wait_for(&self.uploads, bytes as u32).await
    }
}

async fn wait_for(semaphore: &Arc<Semaphore>, permits: u32) -> Result<OwnedSemaphorePermit, Problem> {
    let waiting = tokio::time::timeout(LONGEST_WAIT, Arc::clone(semaphore).acquire_many_owned(permits));
    waiting.await.ok().and_then(Result::ok).ok_or_else(overloaded)
}

fn overloaded() -> Problem {
    Problem::unavailable("the server has more requests than it can take; try again shortly")
}

impl App {
    /// Counts one request against a reader's rate, and fails with 429 past it.
    pub fn throttle(&self, reader: &str) -> Result<(), Problem> {
        if self.limits.rates.lock().allow(reader, Instant::now()) {
            return Ok(());
        }
        let rate = self.config.limits.reader_requests_per_second;
        Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, format!("a reader may make {rate} requests a second")))
    }
}

/// The generic cell rate algorithm: each request puts its reader one interval further into debt.
struct Rates {
    interval: Duration,
    paid_off_at: HashMap<String, Instant>,
    sweep_at: usize,
}

impl Rates {
    fn new(per_second: NonZero<u32>) -> Self {
        Self { interval: Duration::from_secs(1) / per_second.get(), paid_off_at: HashMap::new(), sweep_at: 0 }
    }

    fn allow(&mut self, reader: &str, now: Instant) -> bool {
        if self.paid_off_at.len() >= self.sweep_at {
            self.paid_off_at.retain(|_, then| *then > now);
            self.sweep_at = 2 * self.paid_off_at.len() + 1024;
        }
        let paid_off_at = self.paid_off_at.entry(reader.to_owned()).or_insert(now);
        let later = now.max(*paid_off_at) + self.interval;
        let allowed = later <= now + BURST;
        if allowed {
            *paid_off_at = later;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_gets_a_burst_and_then_the_rate_and_idle_readers_are_dropped() {
        let (mut rates, start) = (Rates::new(NonZero::new(5).unwrap()), Instant::now());
        let mut allowed = |reader, now| (0..100).filter(|_| rates.allow(reader, now)).count();
        assert_eq!(allowed("ana", start), 50);
        assert_eq!(allowed("ana", start + Duration::from_secs(2)), 10);
        assert_eq!(allowed("bo", start), 50);

        for second in 0..10_000 {
            assert!(rates.allow(&second.to_string(), start + Duration::from_secs(second)));
        }
        assert!(rates.paid_off_at.len() < 1100);
    }
}
