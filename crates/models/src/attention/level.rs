//! The offsets of one level (everyone, groups or readers) while they are being fitted.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::curve::{Curve, Observation, Offset};
use super::{Effects, Sample, shares};

/// An observation, and the sum of all offsets that now apply to it.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) seen: Observation,
    pub(super) fitted: Offset,
}

/// How many engagements it takes to move an offset halfway from zero to what those engagements say.
#[derive(Clone, Copy)]
pub(super) struct Shrinkage {
    pub(super) overall: f32,
    pub(super) by_topic: f32,
}

/// Each owner's overall offset and offsets by topic.
pub(super) struct Level {
    overall: Block,
    by_topic: Block,
}

impl Level {
    /// `owner` names whose offsets a reader's samples share, if anyone's.
    pub(super) fn new(samples: &[Sample], shrinkage: Shrinkage, owner: impl Fn(u64) -> Option<u64>) -> Self {
        let owned =
            || samples.iter().enumerate().filter_map(|(row, sample)| Some((row, owner(sample.reader)?, sample)));
        let overall = owned().map(|(row, owner, _)| (row, (owner, 0), 1.0));
        let by_topic = owned().flat_map(|(row, owner, sample)| {
            shares(sample.topics).map(move |(topic, share)| (row, (owner, topic), share))
        });
        Self { overall: Block::new(overall, shrinkage.overall), by_topic: Block::new(by_topic, shrinkage.by_topic) }
    }

    pub(super) fn improve_overall(&mut self, rows: &mut [Row]) {
        self.overall.improve(rows);
    }

    pub(super) fn improve(&mut self, rows: &mut [Row]) {
        self.overall.improve(rows);
        self.by_topic.improve(rows);
    }

    pub(super) fn effects(&self) -> BTreeMap<u64, Effects> {
        let mut effects = BTreeMap::<u64, Effects>::new();
        for cell in &self.overall.cells {
            effects.entry(cell.key.0).or_default().overall = cell.offset;
        }
        for cell in &self.by_topic.cells {
            effects.entry(cell.key.0).or_default().by_topic.push((cell.key.1, cell.offset));
        }
        effects
    }
}

/// An owner and a topic.
type Key = (u64, u32);

struct Cell {
    key: Key,
    offset: Offset,
    weight: f32,
}

/// Offsets that can all move at once, because a row's shares in them add up to at most 1.
struct Block {
    cells: Vec<Cell>,
    /// Row, cell and share, in order of row.
    entries: Vec<(u32, u32, f32)>,
    shrinkage: f32,
}

impl Block {
    fn new(entries: impl Iterator<Item = (usize, Key, f32)>, shrinkage: f32) -> Self {
        let mut block = Self { cells: Vec::new(), entries: Vec::new(), shrinkage };
        let mut numbers = FxHashMap::default();
        for (row, key, share) in entries {
            let cell = *numbers.entry(key).or_insert(block.cells.len());
            if cell == block.cells.len() {
                block.cells.push(Cell { key, offset: Offset::default(), weight: 0.0 });
            }
            block.cells[cell].weight += share;
            block.entries.push((row as u32, cell as u32, share));
        }
        block
    }

    /// One step of penalised Fisher scoring, with the other blocks held still.
    fn improve(&mut self, rows: &mut [Row]) {
        let mut steps: Vec<Offset> = self.cells.iter().map(|cell| cell.offset * -self.shrinkage).collect();
        for entries in self.entries.chunk_by(|a, b| a.0 == b.0) {
            let row = rows[entries[0].0 as usize];
            let pull = Curve::new(row.fitted).pull(row.seen);
            for &(_, cell, share) in entries {
                steps[cell as usize] += pull * share;
            }
        }
        for (cell, step) in self.cells.iter_mut().zip(&mut steps) {
            // Scoring overshoots by up to half where delays bunch at the median, so the step is damped.
            *step = *step * (0.8 / (cell.weight + self.shrinkage));
            cell.offset += *step;
        }
        for &(row, cell, share) in &self.entries {
            rows[row as usize].fitted += steps[cell as usize] * share;
        }
    }
}
