//! Pauses between attempts.

use std::time::Duration;

/// The pause stops growing at 64 times the first.
const MAX_DOUBLINGS: u32 = 6;

/// Pauses that double, with jitter so that clients which failed together do not return together.
#[derive(Clone, Debug)]
pub struct Backoff {
    first: Duration,
    doublings: u32,
}

impl Backoff {
    /// Starts at about `first`.
    pub fn new(first: Duration) -> Self {
        Self { first, doublings: 0 }
    }

    /// Sleeps for the next pause.
    pub async fn wait(&mut self) {
        let pause = self.first * (1 << self.doublings);
        self.doublings = (self.doublings + 1).min(MAX_DOUBLINGS);
        tokio::time::sleep(pause.mul_f64(rand::random_range(0.5..1.0))).await;
    }

    /// Starts over, after a success.
    pub fn reset(&mut self) {
        self.doublings = 0;
    }
}
