//! Tables of dense vectors, for the methods that learn by gradient descent.

use std::ops::{Index, IndexMut};

use rand_distr::{Distribution, StandardNormal};

/// These methods draw several numbers for each step, so the generator must be quick.
pub(super) type Random = rand::rngs::Xoshiro256PlusPlus;

/// Rows of equal width, indexed by `u32`.
pub(super) struct Embedding {
    width: usize,
    values: Vec<f32>,
}

impl Embedding {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { width, values: vec![0.0; rows * width] }
    }

    pub fn normal(rows: usize, width: usize, deviation: f32, rng: &mut Random) -> Self {
        let draws = StandardNormal.sample_iter(rng).take(rows * width);
        Self { width, values: draws.map(|draw: f32| draw * deviation).collect() }
    }
}

impl Index<u32> for Embedding {
    type Output = [f32];

    #[inline(always)]
    fn index(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.width..][..self.width]
    }
}

impl IndexMut<u32> for Embedding {
    #[inline(always)]
    fn index_mut(&mut self, row: u32) -> &mut [f32] {
        &mut self.values[row as usize * self.width..][..self.width]
    }
}

#[inline(always)]
pub(super) fn sigmoid(x: f32) -> f32 {
    (1.0 + (-x).exp()).recip()
}
