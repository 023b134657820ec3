//! Ebbtide's own JSON Lines.

use std::io::Read;

use ebbtide_events::{Event, MAX_LINE_BYTES};

use crate::error::Stop;
use crate::lines::{Block, Blocks};
use crate::output::{Batch, Output};
use crate::parallel::map_in_order;

pub(crate) fn read(source: impl Read, output: &mut Output) -> Result<(), Stop> {
    output.tally.format = "events";
    map_in_order(Blocks::new(source, MAX_LINE_BYTES), parse, |batch| output.send(batch))
}

fn parse(block: Block) -> Batch {
    let mut batch = Batch::default();
    for (line, text) in block.lines() {
        match text.and_then(|text| Event::from_json(text).map_err(|error| error.to_string())) {
            Ok(event) => batch.events.push(event),
            Err(cause) => batch.invalid.push((line, cause)),
        }
    }
    batch
}
