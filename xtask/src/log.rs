//! Reads a whole event log into memory.

use std::path::Path;

use ebbtide_events::Event;
use ebbtide_formats::{Options, Piece, ReadError, read_path};

pub fn read(path: &Path) -> Result<Vec<Event>, ReadError> {
    let mut events = Vec::new();
    read_path(path, &Options::default(), |piece| {
        match piece {
            Piece::Events(batch) => events.extend(batch),
            Piece::Invalid(record) => return Err(ReadError::from(record)),
            Piece::Progress { .. } => {}
        }
        Ok(())
    })?;
    Ok(events)
}
