//! Sparse vectors and matrices as plain lists of `(index, value)`.

use bytemuck::{Pod, Zeroable};

/// The non-zero entries of a vector. They are in order of index unless a function says otherwise.
pub type Vector = Vec<(u32, f32)>;
/// A matrix as its rows.
pub type Matrix = Vec<Vector>;

/// An entry in 32 bits, for vectors that are kept by the million. Entries sort by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Packed(u32);

impl Packed {
    /// Every index is below this.
    pub const INDICES: usize = 1 << (u32::BITS - Self::WEIGHT_BITS);
    const WEIGHT_BITS: u32 = 14;
    const HEAVIEST: u32 = (1 << Self::WEIGHT_BITS) - 1;
    const STEPS_IN_ONE: f32 = 8192.0;

    /// Keeps a weight from 0 to 2, to about four decimal places.
    pub const fn new(index: u32, weight: f32) -> Self {
        assert!((index as usize) < Self::INDICES);
        let steps = (weight * Self::STEPS_IN_ONE + 0.5).min(Self::HEAVIEST as f32) as u32;
        Self(index << Self::WEIGHT_BITS | steps)
    }

    /// Which entry it is.
    #[inline]
    pub fn index(self) -> u32 {
        self.0 >> Self::WEIGHT_BITS
    }

    /// Its value.
    #[inline]
    pub fn weight(self) -> f32 {
        (self.0 & Self::HEAVIEST) as i32 as f32 * Self::STEPS_IN_ONE.recip()
    }
}

/// The entries as plain pairs.
#[inline]
pub fn unpack(entries: &[Packed]) -> impl Iterator<Item = (u32, f32)> + Clone {
    entries.iter().map(|entry| (entry.index(), entry.weight()))
}

/// How often each index occurs.
pub fn counts(indices: impl IntoIterator<Item = u32>) -> Vector {
    let mut indices: Vec<u32> = indices.into_iter().collect();
    indices.sort_unstable();
    indices.chunk_by(u32::eq).map(|run| (run[0], run.len() as f32)).collect()
}

/// The `n` largest entries, largest first. Of equal entries, the lower index comes first.
pub fn strongest(mut entries: Vector, n: usize) -> Vector {
    let order = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if n < entries.len() {
        entries.select_nth_unstable_by(n, order);
        entries.truncate(n);
    }
    entries.sort_unstable_by(order);
    entries
}

/// The columns of a matrix whose indices are all below `columns`.
pub fn transpose(rows: &[Vector], columns: usize) -> Matrix {
    let mut transposed = vec![Vec::new(); columns];
    for (row, entries) in (0..).zip(rows) {
        for &(column, value) in entries {
            transposed[column as usize].push((row, value));
        }
    }
    transposed
}

/// Adds up the entries that share an index.
pub fn sum(entries: impl IntoIterator<Item = (u32, f32)>) -> Vector {
    let mut entries: Vector = entries.into_iter().collect();
    entries.sort_by_key(|&(index, _)| index);
    entries.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|entry| entry.1).sum())).collect()
}

/// The indices of the entries.
pub fn indices(vector: &[(u32, f32)]) -> impl Iterator<Item = u32> {
    vector.iter().map(|&(index, _)| index)
}

/// The value at `index`.
pub fn get(vector: &[(u32, f32)], index: u32) -> f32 {
    vector.binary_search_by_key(&index, |entry| entry.0).map_or(0.0, |place| vector[place].1)
}

/// The dot product. Its cost follows the shorter vector.
pub fn dot(left: &[(u32, f32)], right: &[(u32, f32)]) -> f32 {
    let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
    short.iter().fold(0.0, |sum, &(index, value)| sum + value * get(long, index))
}

/// Each value times `factor`.
pub fn scaled(mut vector: Vector, factor: f32) -> Vector {
    vector.iter_mut().for_each(|entry| entry.1 *= factor);
    vector
}

/// Each value times the weight of its index.
pub fn weighted(mut vector: Vector, weights: &[f32]) -> Vector {
    vector.iter_mut().for_each(|(index, value)| *value *= weights[*index as usize]);
    vector
}

/// The vector at length one, so that dot products are cosines. A zero vector stays zero.
pub fn unit(vector: Vector) -> Vector {
    let length = vector.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
    if length > 0.0 { scaled(vector, length.recip()) } else { vector }
}
