//! A token bucket.

use std::time::{Duration, Instant};

/// Starts full, and regains one token in each `refill`.
#[derive(Debug)]
pub(super) struct Allowance {
    capacity: u32,
    refill: Duration,
    full_at: Instant,
}

impl Allowance {
    pub fn new(capacity: u32, refill: Duration) -> Self {
        Self { capacity, refill, full_at: Instant::now() }
    }

    pub fn available(&self, now: Instant) -> u32 {
        let missing = self.full_at.saturating_duration_since(now).div_duration_f64(self.refill).ceil();
        self.capacity.saturating_sub(missing as u32)
    }

    /// Takes a token if there is one.
    pub fn take(&mut self, now: Instant) -> bool {
        let granted = self.available(now) > 0;
        if granted {
            self.full_at = self.full_at.max(now) + self.refill;
        }
        granted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_the_steady_rate() {
        let (mut allowance, second) = (Allowance::new(3, Duration::from_secs(1)), Duration::from_secs(1));
        let start = Instant::now();
        let mut drain = |now| (0..10).filter(|_| allowance.take(now)).count();
        assert_eq!(
            [drain(start), drain(start + second / 2), drain(start + second), drain(start + second * 60)],
            [3, 0, 1, 3]
        );
    }
}
