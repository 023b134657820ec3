//! Epsilon support vector regression with the kernel `tanh(gamma · x·y)`, solved by sequential minimal optimisation.
//!
//! Pairs are chosen by second-order gain, after Fan, Chen and Lin (2005). The kernel matrix is held whole, so memory
//! is quadratic in the number of examples: 16 MB for 2,000.

use crate::kernels::dot;
use crate::sparse::{self, Matrix, Vector};

/// The sigmoid kernel is not positive definite, so a pair's curvature may be zero or less.
const MIN_CURVATURE: f64 = 1e-12;
const MAX_STEPS_PER_EXAMPLE: usize = 200;

/// The problem's constants. The defaults are those of the model published with Casimiro (2015).
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Scales the dot product inside the kernel.
    pub gamma: f32,
    /// The cost of each unit of error, and so the bound on coefficients.
    pub cost: f64,
    /// Errors up to this size are free.
    pub epsilon: f64,
    /// Optimisation stops when no pair violates the optimality conditions by more than this.
    pub tolerance: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { gamma: 0.01, cost: 1.0, epsilon: 0.1, tolerance: 1e-3 }
    }
}

/// A fitted regression.
#[derive(Clone, Debug)]
pub struct Svr {
    support: Kernel,
    coefficients: Vec<f32>,
    bias: f32,
}

impl Svr {
    /// Fits `labels` from sparse `examples`, of which there must be at least one.
    pub fn fit(examples: &[Vector], labels: &[f32], settings: Settings) -> Self {
        assert!(!labels.is_empty() && examples.len() == labels.len(), "an SVR needs one label for each example");
        let kernel = Kernel::new(examples, settings.gamma);
        let mut solver = Solver {
            kernel: examples.iter().map(|example| kernel.row(example)).collect(),
            coefficients: vec![0.0; labels.len()],
            residuals: labels.iter().map(|&label| f64::from(label)).collect(),
            settings,
        };
        solver.solve();
        let used = examples.iter().zip(&solver.coefficients).filter(|&(_, &coefficient)| coefficient != 0.0);
        let (support, coefficients): (Matrix, _) = used.map(|(example, &c)| (example.clone(), c as f32)).unzip();
        Self { support: Kernel::new(&support, settings.gamma), coefficients, bias: solver.bias() as f32 }
    }

    /// The regression's value at `x`.
    pub fn predict(&self, x: &[(u32, f32)]) -> f32 {
        self.bias + dot(&self.support.row(x), &self.coefficients)
    }
}

/// Examples stored by column, so that a sparse vector meets only those it shares an index with.
#[derive(Clone, Debug)]
struct Kernel {
    columns: Matrix,
    examples: usize,
    gamma: f32,
}

impl Kernel {
    fn new(examples: &[Vector], gamma: f32) -> Self {
        let width = examples.iter().flatten().map(|&(index, _)| index as usize + 1).max().unwrap_or(0);
        Self { columns: sparse::transpose(examples, width), examples: examples.len(), gamma }
    }

    fn row(&self, x: &[(u32, f32)]) -> Vec<f32> {
        let mut row = vec![0.0; self.examples];
        for &(index, value) in x {
            for &(example, other) in self.columns.get(index as usize).into_iter().flatten() {
                row[example as usize] += self.gamma * value * other;
            }
        }
        tanh_in_place(&mut row);
        row
    }
}

/// Below 0.05 the series is exact to single precision and far cheaper, and topic shares never leave that range.
fn tanh_in_place(values: &mut [f32]) {
    if values.iter().fold(true, |small, x| small & (x.abs() < 0.05)) {
        values.iter_mut().for_each(|x| *x *= 1.0 + *x * *x * (*x * *x * (2.0 / 15.0) - 1.0 / 3.0));
    } else {
        values.iter_mut().for_each(|x| *x = x.tanh());
    }
}

/// The dual problem, with one coefficient in `-cost..=cost` for each example. The coefficients add up to zero.
struct Solver {
    kernel: Vec<Vec<f32>>,
    coefficients: Vec<f64>,
    /// Each label less its prediction, before the bias.
    residuals: Vec<f64>,
    settings: Settings,
}

/// A direction in which a coefficient can still move.
#[derive(Clone, Copy)]
struct Move {
    example: usize,
    /// The bias at which this move would gain nothing.
    slope: f64,
    /// The distance to its bound or to zero, where the slope changes.
    room: f64,
}

impl Solver {
    fn solve(&mut self) {
        let diagonal: Vec<f32> = self.kernel.iter().enumerate().map(|(example, row)| row[example]).collect();
        for _ in 0..MAX_STEPS_PER_EXAMPLE * self.coefficients.len() {
            let Some((up, down, step)) = self.best_step(&diagonal) else { return };
            self.coefficients[up] += step;
            self.coefficients[down] -= step;
            for ((residual, raised), lowered) in self.residuals.iter_mut().zip(&self.kernel[up]).zip(&self.kernel[down])
            {
                *residual -= step * f64::from(raised - lowered);
            }
        }
    }

    /// Which coefficient to raise, which to lower and by how much, unless the optimum is reached.
    fn best_step(&self, diagonal: &[f32]) -> Option<(usize, usize, f64)> {
        let up = self.moves(1.0).max_by(|a, b| a.slope.total_cmp(&b.slope))?;
        let (row, mut violation, mut best_gain, mut best) = (&self.kernel[up.example], 0.0f64, 0.0, None);
        for down in self.moves(-1.0).filter(|down| down.slope < up.slope) {
            let gap = up.slope - down.slope;
            let curvature = f64::from(diagonal[up.example] + diagonal[down.example] - 2.0 * row[down.example]);
            let step = gap / curvature.max(MIN_CURVATURE);
            violation = violation.max(gap);
            if gap * step > best_gain {
                best_gain = gap * step;
                best = Some((up.example, down.example, step.min(up.room).min(down.room)));
            }
        }
        best.filter(|_| violation >= self.settings.tolerance)
    }

    /// The moves upwards (`sign` 1) or downwards (-1).
    fn moves(&self, sign: f64) -> impl Iterator<Item = Move> {
        let Settings { cost, epsilon, .. } = self.settings;
        let states = self.coefficients.iter().zip(&self.residuals).enumerate();
        states.filter_map(move |(example, (coefficient, residual))| {
            let along = sign * coefficient;
            let (room, penalty) = if along < 0.0 { (-along, -epsilon) } else { (cost - along, epsilon) };
            (room > 0.0).then_some(Move { example, slope: residual - sign * penalty, room })
        })
    }

    /// At the optimum, the bias lies between the slopes of the moves up and those of the moves down.
    fn bias(&self) -> f64 {
        let lower = self.moves(1.0).map(|up| up.slope).fold(f64::MIN, f64::max);
        let upper = self.moves(-1.0).map(|down| down.slope).fold(f64::MAX, f64::min);
        lower.midpoint(upper)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_points_are_fitted_to_the_edge_of_the_tube() {
        let examples = [vec![(0, 1.0)], vec![(1, 1.0)]];
        let svr = Svr::fit(&examples, &[1.0, 0.0], Settings { cost: 100.0, ..Settings::default() });
        for (x, expected) in [(&examples[0][..], 0.9), (&examples[1], 0.1), (&[(7, 1.0)], 0.5)] {
            assert!((svr.predict(x) - expected).abs() < 1e-5);
        }
    }

    #[test]
    fn the_cost_bounds_each_coefficient() {
        let svr = Svr::fit(&[vec![(0, 1.0)], vec![(1, 1.0)]], &[1.0, 0.0], Settings::default());
        assert!((svr.predict(&[(0, 1.0)]) - (0.5 + 0.01f32.tanh())).abs() < 1e-6);
    }
}
