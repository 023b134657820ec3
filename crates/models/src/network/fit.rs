//! Fits a network by AdamW, on one thread so that the result depends only on the seed.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand_distr::{Distribution, StandardNormal};

use super::lists::{loss_and_slopes, unpack};
use super::{Activations, Layer, Lists, Network, slope_at};
use crate::kernels::{Matrix, add_scaled, multiply_add, vectorised};

const LISTS_PER_STEP: usize = 32;
const WARM_UP_SHARE: f32 = 0.05;
/// Lists that the inputs' means and spreads are taken from.
const STANDARDISING_LISTS: usize = 2000;
/// A rare flag has a tiny spread; dividing by it would make the flag shout.
const LEAST_SPREAD: f64 = 0.25;

/// How to fit a network.
#[derive(Clone, Copy, Debug)]
pub struct FitSettings {
    /// Units in each hidden layer, in multiples of [`COLUMN_BLOCK`](crate::kernels::COLUMN_BLOCK).
    pub hidden: [usize; 2],
    /// Passes over the lists.
    pub epochs: usize,
    /// The peak step size, which then falls linearly to 0.
    pub learning_rate: f32,
    /// How strongly weights are pulled towards 0.
    pub weight_decay: f32,
    /// Seeds the first weights and the order of the lists.
    pub seed: u64,
}

impl Network {
    /// Random weights, with inputs standardised for `lists`. A feature that never varies there gets no weight.
    pub fn untrained(lists: &Lists, settings: &FitSettings) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
        let mut draw = |count: usize, spread: f32| -> Vec<f32> {
            Distribution::<f32>::sample_iter(StandardNormal, &mut random).take(count).map(|x| x * spread).collect()
        };
        let mut layer = |depth: usize, width: usize| Layer {
            weights: draw(depth * width, (1.0 / depth as f32).sqrt()),
            biases: vec![0.0; width],
        };
        let [first_width, second_width] = settings.hidden;
        let (mut first, second) = (layer(lists.width(), first_width), layer(first_width, second_width));
        let (centre, spread) = means_and_spreads(lists);
        for (weights, _) in first.weights.chunks_mut(first_width).zip(&spread).filter(|(_, spread)| **spread == 0.0) {
            weights.fill(0.0);
        }
        let scale = spread.iter().map(|spread| 1.0 / spread.max(LEAST_SPREAD) as f32).collect();
        Self { centre, scale, first, second, output: draw(second_width, (1.0 / second_width as f32).sqrt()) }
    }

    /// Trains on `lists`, starting from the present weights.
    #[must_use]
    pub fn fit(mut self, lists: &Lists, settings: &FitSettings) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(settings.seed ^ 0x5eed);
        let mut order: Vec<usize> = (0..lists.len()).collect();
        let mut optimiser = Adam { step: 0, mean: self.zeroed(), square: self.zeroed() };
        let mut pass = BackwardPass::new(&self);
        let steps = (settings.epochs * lists.len().div_ceil(LISTS_PER_STEP)) as f32;
        for _ in 0..settings.epochs {
            order.shuffle(&mut random);
            for batch in order.chunks(LISTS_PER_STEP) {
                pass.start(&self);
                for &index in batch {
                    pass.add(&self, lists, index);
                }
                let progress = (optimiser.step as f32 + 0.5) / steps;
                let rate = settings.learning_rate * (progress / WARM_UP_SHARE).min(1.0 - progress);
                optimiser.update(&mut self, &mut pass.slopes, rate, settings.weight_decay);
            }
        }
        self
    }

    fn parameters(&mut self) -> [&mut [f32]; 5] {
        let Self { first, second, output, .. } = self;
        [&mut first.weights, &mut first.biases, &mut second.weights, &mut second.biases, output]
    }

    fn zeroed(&self) -> Self {
        let mut zeroed = self.clone();
        zeroed.parameters().into_iter().for_each(|values| values.fill(0.0));
        zeroed
    }
}

fn means_and_spreads(lists: &Lists) -> (Vec<f32>, Vec<f64>) {
    let (mut sums, mut count) = (vec![(0i64, 0i64); lists.width()], 0.0f64);
    for index in (0..lists.len()).step_by(lists.len().div_ceil(STANDARDISING_LISTS).max(1)) {
        for row in lists.get(index).0.chunks_exact(lists.width()) {
            count += 1.0;
            for ((sum, squares), &value) in sums.iter_mut().zip(row) {
                *sum += i64::from(value);
                *squares += i64::from(value).pow(2);
            }
        }
    }
    let unit = f64::from(unpack(1));
    let describe = |(sum, squares): (i64, i64)| {
        let mean = sum as f64 / count.max(1.0);
        ((mean * unit) as f32, (squares as f64 / count.max(1.0) - mean * mean).max(0.0).sqrt() * unit)
    };
    sums.into_iter().map(describe).unzip()
}

/// Sums the loss's slope for every parameter over a batch of lists.
struct BackwardPass {
    slopes: Network,
    activations: Activations,
    second_transposed: Vec<f32>,
    first_errors: Vec<f32>,
}

impl BackwardPass {
    fn new(network: &Network) -> Self {
        let second_transposed = network.second.weights.clone();
        Self { slopes: network.zeroed(), activations: Activations::default(), second_transposed, first_errors: vec![] }
    }

    fn start(&mut self, network: &Network) {
        self.slopes.parameters().into_iter().for_each(|values| values.fill(0.0));
        let depth = network.second.depth();
        for (input, weights) in network.second.weights.chunks_exact(network.second.width()).enumerate() {
            for (unit, &weight) in weights.iter().enumerate() {
                self.second_transposed[unit * depth + input] = weight;
            }
        }
    }

    fn add(&mut self, network: &Network, lists: &Lists, index: usize) {
        let (rows, outcomes) = lists.get(index);
        network.forward(rows, unpack, &mut self.activations);
        let Activations { inputs, first, second, scores } = &mut self.activations;
        loss_and_slopes(scores, outcomes);
        self.first_errors.clear();
        self.first_errors.resize(first.len(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                // The second layer's activations become its errors in place.
                for (hidden, &slope) in second.chunks_exact_mut(network.output.len()).zip(&*scores) {
                    add_scaled(&mut self.slopes.output, slope, hidden);
                    for (unit, weight) in hidden.iter_mut().zip(&network.output) {
                        *unit = slope * weight * slope_at(*unit);
                    }
                }
                self.slopes.second.add_slopes(first, second);
                let second_errors = Matrix::rows(second, network.second.width());
                multiply_add(&mut self.first_errors, second_errors, &self.second_transposed, network.first.width());
                for (error, &unit) in self.first_errors.iter_mut().zip(&*first) {
                    *error *= slope_at(unit);
                }
                self.slopes.first.add_slopes(inputs, &self.first_errors);
            },
        );
    }
}

impl Layer {
    #[inline(always)]
    fn add_slopes(&mut self, inputs: &[f32], errors: &[f32]) {
        let (depth, width) = (self.depth(), self.width());
        multiply_add(&mut self.weights, Matrix::rows(inputs, depth).transposed(), errors, width);
        for errors in errors.chunks_exact(width) {
            add_scaled(&mut self.biases, 1.0, errors);
        }
    }
}

struct Adam {
    step: i32,
    mean: Network,
    square: Network,
}

impl Adam {
    const MEAN_MEMORY: f32 = 0.9;
    const SQUARE_MEMORY: f32 = 0.99;

    fn update(&mut self, network: &mut Network, slopes: &mut Network, rate: f32, weight_decay: f32) {
        self.step += 1;
        let mean_share = 1.0 - Self::MEAN_MEMORY.powi(self.step);
        let square_share = 1.0 - Self::SQUARE_MEMORY.powi(self.step);
        let moments = self.mean.parameters().into_iter().zip(self.square.parameters());
        vectorised(
            #[inline(always)]
            || {
                for ((values, slopes), (means, squares)) in
                    network.parameters().into_iter().zip(slopes.parameters()).zip(moments)
                {
                    for (((value, slope), mean), square) in values.iter_mut().zip(&*slopes).zip(means).zip(squares) {
                        // Dead units' moments would otherwise decay into subnormal numbers, which are slow.
                        *square =
                            (Self::SQUARE_MEMORY * *square + (1.0 - Self::SQUARE_MEMORY) * slope * slope).max(1e-20);
                        *mean = Self::MEAN_MEMORY * *mean + (1.0 - Self::MEAN_MEMORY) * slope;
                        *mean = if mean.abs() < 1e-20 { 0.0 } else { *mean };
                        let step = *mean / mean_share / ((*square / square_share).sqrt() + 1e-6);
                        *value -= rate * (step + weight_decay * *value);
                    }
                }
            },
        );
    }
}
