//! Sparse vectors and matrices as plain lists of `(index, value)`.

/// The non-zero entries of a vector. They are in order of index unless a function says otherwise.
pub type Vector = Vec<(u32, f32)>;
/// A matrix as its rows.
pub type Matrix = Vec<Vector>;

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
