//! Remembers which of a known set of keys were chosen, in a few bits each: a cascade of Bloom filters.
//!
//! The first filter holds the chosen keys, the second the others that passed the first by chance, the third the chosen
//! ones that passed the second, and so on until none is left. The answer is exact for every key it was built from.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Cascade(Vec<Filter>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Filter {
    probes: u8,
    bits: Vec<u8>,
}

/// Each level halves the keys left, so only a key that is on both sides gets this far.
const MOST_LEVELS: usize = 100;

impl Cascade {
    pub fn new(mut inside: Vec<u64>, mut outside: Vec<u64>) -> Self {
        let mut filters = Vec::new();
        while !inside.is_empty() && filters.len() < MOST_LEVELS {
            let level = filters.len();
            let filter = Filter::new(level, &inside, outside.len());
            outside.retain(|&key| filter.contains(level, key));
            filters.push(filter);
            (inside, outside) = (outside, inside);
        }
        Self(filters)
    }

    pub fn contains(&self, key: u64) -> bool {
        let passed = self.0.iter().enumerate().take_while(|(level, filter)| filter.contains(*level, key));
        passed.count() % 2 == 1
    }
}

impl Filter {
    /// Sized to let through about as many of the `others` as it holds keys, and at most half of them.
    fn new(level: usize, keys: &[u64], others: usize) -> Self {
        let probes = (others / keys.len()).max(1).ilog2() as u8 + 1;
        let bytes = if others == 0 { 1 } else { (keys.len() * usize::from(probes) * 3).div_ceil(16) };
        let mut bits = vec![0; bytes];
        for bit in keys.iter().flat_map(|&key| places(level, key, probes, bytes)) {
            bits[bit / 8] |= 1 << (bit % 8);
        }
        Self { probes, bits }
    }

    fn contains(&self, level: usize, key: u64) -> bool {
        places(level, key, self.probes, self.bits.len()).all(|bit| self.bits[bit / 8] >> (bit % 8) & 1 == 1)
    }
}

fn places(level: usize, key: u64, probes: u8, bytes: usize) -> impl Iterator<Item = usize> {
    (0..probes).map(move |probe| {
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&key.to_le_bytes(), (level as u64) << 8 | u64::from(probe));
        ((u128::from(hash) * (bytes as u128 * 8)) >> 64) as usize
    })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn it_is_exact_and_small() {
        let mut random = StdRng::seed_from_u64(1);
        for (chosen, others, most_bytes) in
            [(0, 9, 1), (9, 0, 4), (1, 1, 40), (20, 2000, 90), (1000, 1000, 800), (1990, 10, 500), (200, 50_000, 600)]
        {
            for _ in 0..10 {
                let mut keys = |count| (0..count).map(|_| random.random()).collect::<Vec<u64>>();
                let (inside, outside) = (keys(chosen), keys(others));
                let cascade = Cascade::new(inside.clone(), outside.clone());
                assert!(inside.iter().all(|&key| cascade.contains(key)));
                assert!(!outside.iter().any(|&key| cascade.contains(key)));
                let bytes = postcard::to_stdvec(&cascade).unwrap().len();
                assert!(bytes <= most_bytes, "{bytes} bytes for {chosen} among {others}");
            }
        }
    }
}
