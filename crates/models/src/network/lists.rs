//! Training data and its listwise loss.

use crate::kernels::squash;

/// Squashed features lie within ±64, so 16 bits keep nine binary places and halve the memory of training.
const PACKING: f32 = 512.0;

/// What became of one row of a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// It should come first.
    Chosen,
    /// It was passed over, and stands for this many rows like it, since long lists are sampled.
    Passed(f32),
}

/// Lists of feature rows, in each of which some rows were chosen.
#[derive(Clone, Debug)]
pub struct Lists {
    width: usize,
    lists: Vec<List>,
}

/// Packed rows, and an outcome for each.
type List = (Box<[i16]>, Box<[Outcome]>);

impl Lists {
    /// No lists yet; rows will have `width` features.
    pub fn new(width: usize) -> Self {
        Self { width, lists: Vec::new() }
    }

    /// Adds a list: consecutive rows of raw features, and an outcome for each.
    pub fn push(&mut self, rows: &[f32], outcomes: impl IntoIterator<Item = Outcome>) {
        let outcomes: Box<[Outcome]> = outcomes.into_iter().collect();
        assert_eq!(rows.len(), outcomes.len() * self.width, "each row has one outcome");
        self.lists.push((rows.iter().copied().map(pack).collect(), outcomes));
    }

    /// Moves the lists of `later` after these.
    pub fn append(&mut self, mut later: Self) {
        assert_eq!(self.width, later.width);
        self.lists.append(&mut later.lists);
    }

    /// Sets those of these columns that the rows have to 0, so that a fresh network gives them no weight.
    pub fn blank(&mut self, columns: impl IntoIterator<Item = usize>) {
        let columns: Vec<usize> = columns.into_iter().filter(|&column| column < self.width).collect();
        for row in self.lists.iter_mut().flat_map(|(rows, _)| rows.chunks_exact_mut(self.width)) {
            columns.iter().for_each(|&column| row[column] = 0);
        }
    }

    /// How many lists there are.
    pub fn len(&self) -> usize {
        self.lists.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    /// Features in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Each list's rows, squashed, and their outcomes: for giving the same data to another learner.
    pub fn iter(&self) -> impl Iterator<Item = (impl Iterator<Item = f32>, &[Outcome])> {
        self.lists.iter().map(|(rows, outcomes)| (rows.iter().copied().map(unpack), &**outcomes))
    }

    pub(crate) fn get(&self, index: usize) -> (&[i16], &[Outcome]) {
        let (rows, outcomes) = &self.lists[index];
        (rows, outcomes)
    }
}

#[inline]
pub(crate) fn pack(raw: f32) -> i16 {
    (squash(raw) * PACKING + 0.5_f32.copysign(raw)) as i16
}

#[inline(always)]
pub(super) fn unpack(packed: i16) -> f32 {
    f32::from(packed) * (1.0 / PACKING)
}

/// Returns one list's softmax loss and replaces each score by the loss's slope there.
///
/// Each chosen row competes with the passed rows alone.
pub(crate) fn loss_and_slopes(scores: &mut [f32], outcomes: &[Outcome]) -> f32 {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    let (mut passed, mut chosen) = (0.0, 0.0);
    for (score, outcome) in scores.iter_mut().zip(outcomes) {
        *score = (*score - top).max(-60.0).exp();
        match outcome {
            Outcome::Chosen => chosen += 1.0,
            Outcome::Passed(weight) => {
                *score *= weight;
                passed += *score;
            }
        }
    }
    let (mut loss, mut pressure) = (0.0, 0.0);
    for (score, _) in scores.iter_mut().zip(outcomes).filter(|(_, outcome)| **outcome == Outcome::Chosen) {
        let total = *score + passed;
        let probability = *score / total;
        loss -= probability.ln() / chosen;
        pressure += 1.0 / (chosen * total);
        *score = (probability - 1.0) / chosen;
    }
    for (score, _) in scores.iter_mut().zip(outcomes).filter(|(_, outcome)| **outcome != Outcome::Chosen) {
        *score *= pressure;
    }
    loss
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slopes_are_the_derivatives_of_the_loss() {
        let outcomes = [Outcome::Passed(3.0), Outcome::Chosen, Outcome::Passed(1.0), Outcome::Chosen];
        let scores = [0.3, -0.2, 1.1, 0.9];
        let mut slopes = scores;
        let loss = loss_and_slopes(&mut slopes, &outcomes);
        for row in 0..4 {
            let mut nudged = scores;
            nudged[row] += 1e-3;
            let measured = (loss_and_slopes(&mut nudged, &outcomes) - loss) / 1e-3;
            assert!((measured - slopes[row]).abs() < 2e-3, "row {row}: {measured} against {}", slopes[row]);
        }
    }
}
