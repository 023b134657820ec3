//! What a long-running service does to look after itself, and when.

use std::num::NonZero;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ebbtide_engine::TrainSettings;
use ebbtide_events::{Span, Time};
use parking_lot::Mutex;

use crate::error::{Result, ServiceError};
use crate::model::ModelInfo;
use crate::service::Service;

/// A chore rests this many times as long as it worked, which bounds its share of the machine.
const TIDYING_REST: u32 = 20;
const TRAINING_REST: u32 = 5;
/// Retention runs this often within its own span, so the log overshoots by at most that fraction.
const EXPIRIES: i64 = 16;
/// Fewer new events than this teach too little to train at once.
const WORTH_TRAINING: u64 = 500;
/// A model this old is replaced if anything at all has happened since.
const MODEL_AGE: Span = Span::HOUR.times(6);

/// Pauses are measured on the monotonic clock, so the time of day can step without upsetting them.
#[derive(Default)]
pub(crate) struct Upkeep {
    tidying: Mutex<Tidying>,
    training: Mutex<Training>,
}

#[derive(Default)]
struct Tidying {
    rests_until: Option<Instant>,
    expired_at: Option<Time>,
}

#[derive(Default)]
struct Training {
    rests_until: Option<Instant>,
    /// Returns when it may run again.
    running: Option<JoinHandle<Instant>>,
}

impl Upkeep {
    pub fn is_training(&self) -> bool {
        self.training.lock().running.as_ref().is_some_and(|thread| !thread.is_finished())
    }
}

impl Service {
    /// Does whatever is due: taking in other processes' work, scrubbing, retention, a snapshot, and starting a
    /// training in the background. Call it about once a second. It can take a while, but holds up nobody else.
    pub fn maintain(self: &Arc<Self>, now: Time) -> Result<(), ServiceError> {
        self.refresh()?;
        self.warm();
        self.store.compact()?;
        self.tidy_if_due(now)?;
        if self.settings().retrain {
            self.train_if_due(now)?;
        }
        Ok(())
    }

    /// Erases from the files what has been deleted or forgotten. Call it before stopping; nothing is lost without it.
    pub fn close(&self) -> Result<(), ServiceError> {
        Ok(self.store.scrub(u64::MAX)?)
    }

    fn tidy_if_due(&self, now: Time) -> Result<()> {
        let mut tidying = self.upkeep.tidying.lock();
        let since_expiry = tidying.expired_at.map(|then| (now - then).micros().abs());
        let expire =
            self.settings().retention.filter(|keep| since_expiry.is_none_or(|us| us >= keep.micros() / EXPIRIES));
        if expire.is_none() && is_resting(tidying.rests_until) {
            return Ok(());
        }
        let start = Instant::now();
        tidying.expired_at = expire.map(|_| now).or(tidying.expired_at);
        let outcome = self.tidy(expire, now);
        self.warm();
        tidying.rests_until = Some(rest(start, TIDYING_REST));
        outcome
    }

    fn tidy(&self, expire: Option<Span>, now: Time) -> Result<()> {
        let _alone = self.reloading.lock();
        let progress = self.catch_up()?;
        self.store.scrub(progress.head.position)?;
        if let Some(keep) = expire {
            self.store.expire(keep, now)?;
        }
        // A reload frees what was removed, moves new text to the snapshot, and keeps the next start quick.
        let grown = progress.head.position - progress.loaded_at >= (progress.loaded_at / 2).clamp(200_000, 2_000_000);
        // Training holds a second history already, and ends with a reload of its own.
        if (grown || self.store.head()?.epoch != progress.head.epoch) && !self.upkeep.is_training() {
            self.reload()?;
        }
        Ok(())
    }

    fn train_if_due(self: &Arc<Self>, now: Time) -> Result<()> {
        let (position, model) = (self.store.head()?.position, self.live.read().model);
        let mut training = self.upkeep.training.lock();
        if let Some(finished) = training.running.take_if(|thread| thread.is_finished()) {
            // After a panic, which has been printed, the same events would only bring another.
            training.rests_until = Some(finished.join().unwrap_or_else(|_| Instant::now() + Duration::from_secs(3600)));
        }
        if training.running.is_none() && !is_resting(training.rests_until) && needs_training(model, position, now) {
            let service = Arc::clone(self);
            training.running = Some(thread::spawn(move || service.train_in_background(now)));
        }
        Ok(())
    }

    /// Leaves half of the cores to the readers.
    fn train_in_background(&self, now: Time) -> Instant {
        let start = Instant::now();
        let threads = thread::available_parallelism().map_or(1, NonZero::get).div_ceil(2);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("the system can start threads");
        let settings = TrainSettings { until: now, ..TrainSettings::default() };
        match pool.install(|| self.train(&settings, &|_| {})) {
            Ok(info) => tracing::info!(events = info.events, seconds = info.seconds, "trained a new model"),
            Err(error) => tracing::error!("training failed, so the old model stays: {error}"),
        }
        rest(start, TRAINING_REST).max(Instant::now() + Duration::from_secs(20))
    }
}

fn needs_training(model: Option<ModelInfo>, position: u64, now: Time) -> bool {
    let Some(model) = model else { return position >= WORTH_TRAINING };
    let new = position.saturating_sub(model.events);
    let old = (now - model.trained_at).micros().abs() >= MODEL_AGE.micros();
    new >= WORTH_TRAINING.max(model.events / 4) || (old && new > 0)
}

fn rest(start: Instant, times: u32) -> Instant {
    Instant::now() + start.elapsed() * times
}

fn is_resting(until: Option<Instant>) -> bool {
    until.is_some_and(|until| Instant::now() < until)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn training_follows_growth_and_age_even_if_the_clock_steps_back() {
        let now = Time::default();
        let trained = |trained_at| Some(ModelInfo { trained_at, events: 100_000, seconds: 1.0 });
        assert!(!needs_training(None, 10, now) && needs_training(None, 1000, now));
        assert!(!needs_training(trained(now), 110_000, now) && needs_training(trained(now), 130_000, now));
        for then in [now - Span::DAY, now + Span::DAY] {
            assert!(!needs_training(trained(then), 100_000, now) && needs_training(trained(then), 100_001, now));
        }
    }
}
