//! A fingerprint of the data behind a result.

use ebbtide_events::Event;
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Tells whether two runs had the same events, whatever their order and repeats. It is no defence against forgery.
#[derive(Default)]
pub struct Digest(Vec<u128>);

impl Digest {
    /// Takes in some events.
    pub fn add(&mut self, events: &[Event]) {
        self.0.par_extend(events.par_iter().map(|event| xxh3_128(event.to_json().as_bytes())));
    }

    /// The number of distinct events and their hash, for people to compare.
    pub fn finish(mut self) -> String {
        self.0.par_sort_unstable();
        self.0.dedup();
        let mut whole = Xxh3::new();
        self.0.iter().for_each(|hash| whole.update(&hash.to_le_bytes()));
        format!("{} distinct events, digest {:032x}", self.0.len(), whole.digest128())
    }
}

#[cfg(test)]
mod tests {
    use ebbtide_events::Time;

    use super::*;

    fn digest(texts: &[&str]) -> String {
        let mut digest = Digest::default();
        texts.iter().for_each(|&text| digest.add(&[Event::post("p1", "ana", text, Time::from_micros(0))]));
        digest.finish()
    }

    #[test]
    fn only_the_set_of_events_matters() {
        assert_eq!(digest(&["high", "low"]), digest(&["low", "high", "low"]));
        assert_ne!(digest(&["high", "low"]), digest(&["high", "slow"]));
    }
}
