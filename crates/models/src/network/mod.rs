//! The learned scorer: a small neural network trained to put the chosen items of a list first.
//!
//! Inputs are raw counts, ages and ratios. The network takes their logarithms and standardises them itself.

mod fit;
pub(crate) mod lists;

use serde::{Deserialize, Serialize};

pub use fit::FitSettings;
pub use lists::{Lists, Outcome};

use crate::kernels::{Matrix, dot, multiply_add, squash, vectorised};

/// Rows scored together, few enough for their activations to stay in the first-level cache.
const SCORING_BLOCK: usize = 32;
/// How far to each side of 0 the activation bends.
const BEND: f32 = 1.5;

/// Two smoothly rectified hidden layers and a linear output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    centre: Vec<f32>,
    scale: Vec<f32>,
    first: Layer,
    second: Layer,
    output: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Layer {
    /// One row for each input.
    weights: Vec<f32>,
    biases: Vec<f32>,
}

/// What each layer made of a batch of rows.
#[derive(Default)]
struct Activations {
    inputs: Vec<f32>,
    first: Vec<f32>,
    second: Vec<f32>,
    scores: Vec<f32>,
}

/// A rectifier whose corner is rounded (Shamir et al. 2020). Its networks rank better, and differ less by seed.
#[inline(always)]
fn activate(input: f32) -> f32 {
    let within = (input + BEND).clamp(0.0, 2.0 * BEND);
    within * within * (0.25 / BEND) + (input - BEND).max(0.0)
}

/// The slope of [`activate`] where it gives `output`.
#[inline(always)]
fn slope_at(output: f32) -> f32 {
    (output * BEND.recip()).min(1.0).sqrt()
}

impl Layer {
    fn width(&self) -> usize {
        self.biases.len()
    }

    fn depth(&self) -> usize {
        self.weights.len() / self.width()
    }

    #[inline(always)]
    fn forward(&self, inputs: &[f32], outputs: &mut Vec<f32>) {
        outputs.clear();
        for _ in 0..inputs.len() / self.depth() {
            outputs.extend_from_slice(&self.biases);
        }
        multiply_add(outputs, Matrix::rows(inputs, self.depth()), &self.weights, self.width());
        for output in outputs {
            *output = activate(*output);
        }
    }
}

impl Network {
    /// How many features make a row.
    pub fn inputs(&self) -> usize {
        self.centre.len()
    }

    /// One score for each row. Within a list, scores are log odds of being chosen.
    pub fn score(&self, rows: &[f32]) -> Vec<f32> {
        let mut scores = Vec::with_capacity(rows.len() / self.inputs());
        let mut activations = Activations::default();
        for block in rows.chunks(SCORING_BLOCK * self.inputs()) {
            self.forward(block, squash, &mut activations);
            scores.extend_from_slice(&activations.scores);
        }
        scores
    }

    /// The scores of each of `lists`, with the outcomes that they should foretell.
    pub fn score_lists<'a>(&self, lists: &'a Lists) -> impl Iterator<Item = (Vec<f32>, &'a [Outcome])> {
        let mut activations = Activations::default();
        (0..lists.len()).map(move |index| {
            let (rows, outcomes) = lists.get(index);
            self.forward(rows, lists::unpack, &mut activations);
            (activations.scores.clone(), outcomes)
        })
    }

    fn forward<T: Copy>(&self, rows: &[T], squashed: impl Fn(T) -> f32, activations: &mut Activations) {
        let Activations { inputs, first, second, scores } = activations;
        inputs.resize(rows.len(), 0.0);
        scores.clear();
        vectorised(
            #[inline(always)]
            || {
                for (inputs, row) in inputs.chunks_exact_mut(self.inputs()).zip(rows.chunks_exact(self.inputs())) {
                    for (((input, &raw), centre), scale) in
                        inputs.iter_mut().zip(row).zip(&self.centre).zip(&self.scale)
                    {
                        *input = (squashed(raw) - centre) * scale;
                    }
                }
                self.first.forward(inputs, first);
                self.second.forward(first, second);
                for hidden in second.chunks_exact(self.output.len()) {
                    scores.push(dot(hidden, &self.output));
                }
            },
        );
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The chosen row has the greatest product of its first two features, which no linear model can learn.
    pub fn planted(seed: u64, count: usize) -> (Lists, Vec<(Vec<f32>, usize)>) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut lists, mut answers) = (Lists::new(4), Vec::new());
        for _ in 0..count {
            let rows: Vec<[f32; 4]> = (0..10)
                .map(|_| std::array::from_fn(|i| if i < 3 { random.random_range(-3.0..3.0) } else { 7.0 }))
                .collect();
            let best =
                (0..10).max_by(|&a, &b| (rows[a][0] * rows[a][1]).total_cmp(&(rows[b][0] * rows[b][1]))).unwrap();
            lists.push(
                rows.as_flattened(),
                (0..10).map(|row| if row == best { Outcome::Chosen } else { Outcome::Passed(1.0) }),
            );
            answers.push((rows.into_flattened(), best));
        }
        (lists, answers)
    }

    const SETTINGS: FitSettings =
        FitSettings { hidden: [32, 32], epochs: 8, learning_rate: 0.01, weight_decay: 0.01, seed: 1 };

    #[test]
    fn learns_an_interaction_and_is_repeatable() {
        let (training, _) = planted(1, 2000);
        let (held_back, answers) = planted(2, 200);
        let network = Network::untrained(&training, &SETTINGS).fit(&training, &SETTINGS);
        let first = |(rows, best): &&(Vec<f32>, usize)| {
            let scores = network.score(rows);
            scores.iter().all(|score| *score <= scores[*best])
        };
        assert!(answers.iter().filter(first).count() > 170);
        let loss = |network: &Network| -> f32 {
            let scored = network.score_lists(&held_back);
            scored.map(|(mut scores, outcomes)| lists::loss_and_slopes(&mut scores, outcomes)).sum()
        };
        assert!(loss(&network) < loss(&Network::untrained(&training, &SETTINGS)) / 3.0);
        assert_eq!(network, Network::untrained(&training, &SETTINGS).fit(&training, &SETTINGS));
    }

    #[test]
    fn a_feature_that_never_varied_in_training_has_no_effect() {
        let (training, _) = planted(1, 200);
        let network = Network::untrained(&training, &SETTINGS).fit(&training, &SETTINGS);
        assert_eq!(network.score(&[1.0, 2.0, 0.5, 7.0]), network.score(&[1.0, 2.0, 0.5, 9000.0]));
    }
}
