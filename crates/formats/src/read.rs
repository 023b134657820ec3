//! The entry points.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{ReadError, Stop};
use crate::input::{Meter, unpack};
use crate::native;
use crate::output::{Output, Piece};
use crate::tally::Tally;

/// How to read a file. The default recognises the format.
#[derive(Clone, Debug, Default)]
pub struct Options {}

/// Reads a file, or standard input for `-`, unpacking gzip and Zstandard.
///
/// `receive` runs on the calling thread. Its first error ends the reading and is returned.
pub fn read_path<E: From<ReadError>>(
    path: &Path,
    _options: &Options,
    receive: impl FnMut(Piece) -> Result<(), E>,
) -> Result<Tally, E> {
    if path == "-" {
        return run("standard input", receive, |output| native::read(unpack(output.meter.watch(io::stdin()))?, output));
    }
    run(&path.display().to_string(), receive, |output| {
        let file = File::open(path)?;
        output.meter.total = Some(file.metadata()?).filter(|about| about.is_file()).map(|about| about.len());
        native::read(unpack(output.meter.watch(file))?, output)
    })
}

/// Reads native JSON Lines, such as a request's body, with nothing unpacked or guessed. Errors call the stream `name`.
pub fn read_events<E: From<ReadError>>(
    source: impl Read,
    name: &str,
    receive: impl FnMut(Piece) -> Result<(), E>,
) -> Result<Tally, E> {
    run(name, receive, |output| native::read(output.meter.watch(source), output))
}

/// Keeps the caller's error type out of the readers.
fn run<E: From<ReadError>>(
    name: &str,
    mut receive: impl FnMut(Piece) -> Result<(), E>,
    reader: impl FnOnce(&mut Output) -> Result<(), Stop>,
) -> Result<Tally, E> {
    let mut refusal = None;
    let deliver = &mut |piece| {
        receive(piece).map_err(|error| {
            refusal = Some(error);
            Stop::Refused
        })
    };
    let mut output = Output { file: name.to_owned(), tally: Tally::default(), meter: Meter::default(), deliver };
    let outcome = reader(&mut output);
    let Output { file, tally, .. } = output;
    match outcome {
        Ok(()) => Ok(tally),
        Err(Stop::Io(cause)) => Err(ReadError::Io { file, cause }.into()),
        Err(Stop::Refused) => Err(refusal.expect("only `deliver` refuses")),
    }
}
