//! The one path from every reader to the caller.

use ebbtide_events::Event;

use crate::error::{BadRecord, Stop};
use crate::input::Meter;
use crate::tally::Tally;

/// What a reader hands to its caller, in the order of the input.
#[derive(Debug)]
pub enum Piece {
    /// Valid events; never empty.
    Events(Vec<Event>),
    /// A bad record. Return an error to stop at it, or `Ok` to skip it.
    Invalid(BadRecord),
    /// How far reading has come, in the bytes of the input as stored.
    Progress {
        /// Bytes read so far.
        read: u64,
        /// The size, unless the input is a pipe.
        total: Option<u64>,
    },
}

/// What a run of records came to.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub events: Vec<Event>,
    /// Lines and causes.
    pub invalid: Vec<(u64, String)>,
}

/// Passes batches to the caller and keeps the tally.
pub(crate) struct Output<'a> {
    pub file: String,
    pub tally: Tally,
    pub meter: Meter,
    pub deliver: &'a mut dyn FnMut(Piece) -> Result<(), Stop>,
}

impl Output<'_> {
    pub fn send(&mut self, batch: Batch) -> Result<(), Stop> {
        for (line, cause) in batch.invalid {
            self.tally.invalid += 1;
            (self.deliver)(Piece::Invalid(BadRecord { file: self.file.clone(), line, cause }))?;
        }
        for run in batch.events.chunk_by(|one, next| one.type_name() == next.type_name()) {
            *self.tally.loaded.entry(run[0].type_name()).or_default() += run.len() as u64;
        }
        if !batch.events.is_empty() {
            (self.deliver)(Piece::Events(batch.events))?;
        }
        (self.deliver)(Piece::Progress { read: self.meter.read(), total: self.meter.total })
    }
}
