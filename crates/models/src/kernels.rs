//! Vector arithmetic, written once and compiled for each instruction set. The best set is chosen at run time.

use pulp::{Arch, Simd, WithSimd};

/// The widths given to [`multiply_add`] are multiples of this: two of the widest vectors.
pub const COLUMN_BLOCK: usize = 32;
const ROW_BLOCK: usize = 4;
const LANES: usize = 16;

/// Runs `work` with this processor's best vector instructions. Mark the closure and all that it calls
/// `#[inline(always)]`, or they are compiled for the baseline.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

/// The dot product. The order of additions is fixed, so every processor gives the same bits.
#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    debug_assert_eq!(left.len(), right.len());
    let ((left_blocks, left_rest), (right_blocks, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left_blocks.iter().zip(right_blocks) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum();
    sum_lanes(&sums) + rest
}

#[inline(always)]
pub(crate) fn sum_lanes(sums: &[f32; LANES]) -> f32 {
    let eights: [f32; 8] = std::array::from_fn(|lane| sums[lane] + sums[lane + 8]);
    let fours: [f32; 4] = std::array::from_fn(|lane| eights[lane] + eights[lane + 4]);
    (fours[0] + fours[2]) + (fours[1] + fours[3])
}

/// `target += scale * source`.
#[inline(always)]
pub fn add_scaled(target: &mut [f32], scale: f32, source: &[f32]) {
    debug_assert_eq!(target.len(), source.len());
    for (target, source) in target.iter_mut().zip(source) {
        *target += scale * source;
    }
}

/// `log2(1 + |x|)` with the sign of `x`, within 0.01. It has no branches or calls, so loops over it vectorise.
#[inline(always)]
pub fn squash(x: f32) -> f32 {
    let bits = (1.0 + x.abs()).to_bits();
    let exponent = (bits >> 23) as i32 - 127;
    let fraction = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    (exponent as f32 + fraction + 0.3466 * fraction * (1.0 - fraction)).copysign(x)
}

/// A matrix laid over a slice, as stored or transposed.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a [f32],
    row_step: usize,
    column_step: usize,
}

impl<'a> Matrix<'a> {
    /// Consecutive rows of `width` values.
    pub fn rows(values: &'a [f32], width: usize) -> Self {
        Self { values, row_step: width, column_step: 1 }
    }

    /// The same values with rows and columns exchanged.
    pub fn transposed(self) -> Self {
        Self { values: self.values, row_step: self.column_step, column_step: self.row_step }
    }
}

/// `product += left × right`, where `right` and `product` are consecutive rows of `width` values.
///
/// A row's result does not depend on the other rows or on its position among them.
pub fn multiply_add(product: &mut [f32], left: Matrix<'_>, right: &[f32], width: usize) {
    assert!(width.is_multiple_of(COLUMN_BLOCK), "a width of {width} is not a whole number of blocks");
    Arch::new().dispatch(MultiplyAdd { product, left, right, width });
}

struct MultiplyAdd<'a> {
    product: &'a mut [f32],
    left: Matrix<'a>,
    right: &'a [f32],
    width: usize,
}

impl WithSimd for MultiplyAdd<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let rows = self.product.len() / self.width;
        let blocked = rows - rows % ROW_BLOCK;
        for row in (0..blocked).step_by(ROW_BLOCK) {
            self.block::<S, ROW_BLOCK>(simd, row);
        }
        for row in blocked..rows {
            self.block::<S, 1>(simd, row);
        }
    }
}

impl MultiplyAdd<'_> {
    /// Keeps `ROWS` by two vectors of the product in registers while it walks down `right`.
    #[inline(always)]
    fn block<S: Simd, const ROWS: usize>(&mut self, simd: S, first_row: usize) {
        let vectors = self.width / S::F32_LANES;
        let (product, _) = S::as_mut_simd_f32s(&mut self.product[first_row * self.width..][..ROWS * self.width]);
        let (right, _) = S::as_simd_f32s(self.right);
        let Matrix { values, row_step, column_step } = self.left;
        let reach = (right.len() / vectors).saturating_sub(1) * column_step + 1;
        let left: [&[f32]; ROWS] = std::array::from_fn(|row| &values[(first_row + row) * row_step..][..reach]);
        for column in (0..vectors).step_by(2) {
            let mut sums = [[simd.splat_f32s(0.0); 2]; ROWS];
            for (depth, right_row) in right.chunks_exact(vectors).enumerate() {
                let pair = &right_row[column..column + 2];
                for row in 0..ROWS {
                    let factor = simd.splat_f32s(left[row][depth * column_step]);
                    sums[row][0] = simd.mul_add_e_f32s(factor, pair[0], sums[row][0]);
                    sums[row][1] = simd.mul_add_e_f32s(factor, pair[1], sums[row][1]);
                }
            }
            for (row, sums) in sums.into_iter().enumerate() {
                for (target, sum) in product[row * vectors + column..].iter_mut().zip(sums) {
                    *target = simd.add_f32s(*target, sum);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn wave(length: usize, phase: f32) -> Vec<f32> {
        (0..length).map(|index| (index as f32 * 0.73 + phase).sin()).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn products_match_a_plain_loop(rows in 1..11usize, depth in 1..40usize, blocks in 1..4usize, flip: bool) {
            let width = blocks * COLUMN_BLOCK;
            let (values, right, start) = (wave(rows * depth, 1.0), wave(depth * width, 2.0), wave(rows * width, 3.0));
            let left = if flip { Matrix::rows(&values, rows).transposed() } else { Matrix::rows(&values, depth) };
            let (mut chosen, mut scalar) = (start.clone(), start.clone());
            multiply_add(&mut chosen, left, &right, width);
            MultiplyAdd { product: &mut scalar, left, right: &right, width }.with_simd(pulp::Scalar::new());
            for index in 0..rows * width {
                let (row, column) = (index / width, index % width);
                let factor = |k: usize| if flip { values[k * rows + row] } else { values[row * depth + k] };
                let plain = start[index] + (0..depth).map(|k| factor(k) * right[k * width + column]).sum::<f32>();
                prop_assert!((chosen[index] - plain).abs() < 1e-4 && (scalar[index] - plain).abs() < 1e-4);
            }
        }

        #[test]
        fn dot_and_add_scaled_match_plain_loops(length in 0..100usize) {
            let (left, right) = (wave(length, 1.0), wave(length, 2.0));
            let plain: f32 = left.iter().zip(&right).map(|(a, b)| a * b).sum();
            prop_assert!((vectorised(|| dot(&left, &right)) - plain).abs() < 1e-4);
            let mut sum = left.clone();
            vectorised(|| add_scaled(&mut sum, 0.5, &right));
            prop_assert!((0..length).all(|index| sum[index] == left[index] + 0.5 * right[index]));
        }

        #[test]
        fn squash_is_a_signed_logarithm(power in -10.0..40.0f32) {
            let x = power.exp2();
            prop_assert!((squash(x) - (1.0 + x).log2()).abs() < 0.01);
            prop_assert_eq!(squash(-x), -squash(x));
        }
    }
}
