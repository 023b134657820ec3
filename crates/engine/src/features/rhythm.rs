//! How soon a reader responds, and to posts of which hours.

use ebbtide_events::{Span, Time};
use ebbtide_models::kernels::squash;

use super::HOUR;

/// What stands in for a delay that is not known, in minutes.
pub(super) const TYPICAL_DELAY: f32 = 2.0 * HOUR;
/// Each step doubles the delay, so the last is three weeks.
const DELAY_STEPS: usize = 16;

/// Tallies of one reader's responses.
#[derive(Default)]
pub(super) struct Rhythm {
    by_hour_written: [f32; 24],
    responses: f32,
    by_log_delay: [f32; DELAY_STEPS],
    log_delays: f32,
    timed: f32,
}

impl Rhythm {
    #[inline]
    pub fn add_hour(&mut self, written: Time) {
        self.by_hour_written[hour_of_day(written)] += 1.0;
        self.responses += 1.0;
    }

    #[inline]
    pub fn add_delay(&mut self, log_delay: f32, weight: f32) {
        (self.log_delays, self.timed) = (self.log_delays + log_delay, self.timed + 1.0);
        let step = (log_delay as usize).min(DELAY_STEPS - 2);
        let above = (log_delay - step as f32).min(1.0);
        self.by_log_delay[step] += weight * (1.0 - above);
        self.by_log_delay[step + 1] += weight * above;
    }

    pub fn mean_log_delay(&self) -> f32 {
        (self.log_delays + squash(TYPICAL_DELAY)) / (self.timed + 1.0)
    }

    /// The share of responses that were to posts written at about this time of day.
    pub fn share_of_hour(&self, written: Time) -> f32 {
        let near = [23, 0, 0, 1].map(|shift| self.by_hour_written[(hour_of_day(written) + shift) % 24] + 0.5);
        near.iter().sum::<f32>() / (4.0 * (self.responses + 12.0))
    }

    /// The shares of delays that were about this long, and that were shorter.
    pub fn shares_of_delay(&self, delay: f32) -> (f32, f32) {
        let (log_delay, mut total, mut near, mut shorter) = (squash(delay), 0.0, 0.0, 0.0);
        for (step, count) in self.by_log_delay.iter().enumerate() {
            let (count, distance) = (count + 0.3, log_delay - step as f32);
            total += count;
            near += count * (1.0 - distance.abs() / 2.0).max(0.0);
            shorter += count * (distance + 0.5).clamp(0.0, 1.0);
        }
        (near / total, shorter / total)
    }
}

#[inline]
fn hour_of_day(time: Time) -> usize {
    time.micros().div_euclid(Span::HOUR.micros()).rem_euclid(24) as usize
}
