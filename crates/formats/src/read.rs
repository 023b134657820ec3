//! The entry points, which hand each input to the reader of its format.

use std::convert::identity;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ebbtide_events::{Event, MAX_LINE_BYTES};

use crate::error::{ReadError, Stop};
use crate::jetstream::{Change, Frame, Message, Unbounded};
use crate::options::{Format, Options};
use crate::output::{Batch, Output, Piece};
use crate::parcel::Prepared;
use crate::source::{Archive, Block, Lines, Text, base_name, peek, unpack};
use crate::tally::Tally;
use crate::{mastodon_files, recognise, table, twitter, weibo};

const TAR_MAGIC: std::ops::Range<usize> = 257..262;

/// Reads a file, an archive or its folder, or standard input for `-`. Gzip and Zstandard are unpacked.
///
/// `receive` is given one piece at a time, on any thread. Its first error ends the reading and is returned.
pub fn read_path<E: From<ReadError> + Send>(
    path: &Path,
    options: &Options,
    receive: impl FnMut(Piece) -> Result<(), E> + Send,
) -> Result<Tally, E> {
    read_prepared(path, options, identity, receive)
}

/// As [`read_path`], but each batch of events first goes through `prepare`, which runs on many threads at once.
pub fn read_prepared<T: Send + 'static, E: From<ReadError> + Send>(
    path: &Path,
    options: &Options,
    prepare: impl Fn(Vec<Event>) -> T + Sync,
    receive: impl FnMut(Piece<T>) -> Result<(), E> + Send,
) -> Result<Tally, E> {
    if path == "-" {
        return run("standard input", options, prepare, receive, |output| stream(io::stdin(), None, output));
    }
    run(&path.display().to_string(), options, prepare, receive, |output| {
        let about = path.metadata()?;
        if about.is_dir() {
            return archive(Archive::folder(path, &output.meter)?, output);
        }
        output.meter.total = about.is_file().then_some(about.len());
        stream(File::open(path)?, about.is_file().then_some(path), output)
    })
}

/// As [`read_path`], for a stream that errors call `name`. Archives and Parquet need a file.
pub fn read_stream<E: From<ReadError> + Send>(
    source: impl Read,
    name: &str,
    options: &Options,
    receive: impl FnMut(Piece) -> Result<(), E> + Send,
) -> Result<Tally, E> {
    run(name, options, identity, receive, |output| stream(source, None, output))
}

/// Reads native JSON Lines, such as a request's body, with nothing unpacked or guessed. Errors call the stream `name`.
pub fn read_events<E: From<ReadError> + Send>(
    source: impl Read,
    name: &str,
    receive: impl FnMut(Piece) -> Result<(), E> + Send,
) -> Result<Tally, E> {
    run(name, &Options::default(), identity, receive, |output| {
        json(Format::Events, Lines::new(output.meter.watch(source), MAX_LINE_BYTES), output)
    })
}

/// Keeps the caller's types out of the readers.
fn run<T: Send + 'static, E: From<ReadError> + Send>(
    name: &str,
    options: &Options,
    prepare: impl Fn(Vec<Event>) -> T + Sync,
    mut receive: impl FnMut(Piece<T>) -> Result<(), E> + Send,
    reader: impl FnOnce(&mut Output) -> Result<(), Stop>,
) -> Result<Tally, E> {
    let mut refusal = None;
    let prepare = &|events| -> Prepared { Box::new(prepare(events)) };
    let deliver = &mut |piece: Piece<Prepared>| {
        let piece = match piece {
            Piece::Events(prepared) => Piece::Events(*prepared.downcast().expect("`prepare` made it")),
            Piece::Invalid(record) => Piece::Invalid(record),
            Piece::Progress { read, total } => Piece::Progress { read, total },
        };
        receive(piece).map_err(|error| {
            refusal = Some(error);
            Stop::Refused
        })
    };
    let mut output = Output::new(name, options, prepare, deliver);
    let outcome = reader(&mut output).and_then(|()| output.finish());
    let Output { file, tally, .. } = output;
    match outcome {
        Ok(()) => Ok(tally),
        Err(Stop::Io(cause)) => Err(ReadError::Io { file, cause }.into()),
        Err(Stop::Unusable(cause)) => Err(ReadError::Unusable { file, cause }.into()),
        Err(Stop::Unclear(cause, advice)) => Err(ReadError::Unclear { file, cause, advice }.into()),
        Err(Stop::Refused) => Err(refusal.expect("only `deliver` refuses")),
    }
}

fn stream(source: impl Read, path: Option<&Path>, output: &mut Output) -> Result<(), Stop> {
    let (magic, source) = peek(unpack(source, &output.meter)?, TAR_MAGIC.end as u64)?;
    let file =
        || path.ok_or_else(|| Stop::Unusable("archives and Parquet cannot be read from a pipe; name the file".into()));
    if magic.starts_with(b"PK\x03\x04") || magic.starts_with(b"PK\x05\x06") {
        archive(Archive::zip(file()?, &output.meter)?, output)
    } else if magic.get(TAR_MAGIC) == Some(b"ustar") && magic.contains(&0) {
        archive(Archive::tar(file()?, &output.meter)?, output)
    } else if magic.starts_with(b"PAR1") {
        output.tally.format = Format::Parquet.name();
        table::read_parquet(file()?, output)
    } else {
        text(output.text(source)?, path, output)
    }
}

fn archive(mut archive: Archive, output: &mut Output) -> Result<(), Stop> {
    if twitter::archive::is_whole(&archive) {
        output.tally.format = Format::XArchive.name();
        twitter::archive::read(&mut archive, output)
    } else if mastodon_files::export::is_whole(&archive) {
        output.tally.format = Format::MastodonExport.name();
        mastodon_files::export::read(&mut archive, output)
    } else if archive.find(|name| name == "workbook.xml" || name == "content.xml").is_empty() {
        Err(Stop::Unusable(
            "it holds no X archive or Mastodon export. To import other files in it, name each one".into(),
        ))
    } else {
        Err(Stop::Unusable("it is a spreadsheet. Save it as CSV in UTF-8, and import that".into()))
    }
}

fn text(text: Text, path: Option<&Path>, output: &mut Output) -> Result<(), Stop> {
    if text.first_lines().next().is_some_and(|line| line.iter().take(8).any(|&byte| byte == 0)) {
        return Err(Stop::Unusable(
            "it is not UTF-8 text. If it is text, name its encoding, as in --encoding utf-16le".into(),
        ));
    }
    let name = path.map(|path| base_name(&path.to_string_lossy())).unwrap_or_default();
    let Options { format, event_type, map, .. } = output.options;
    let guessed = || recognise::by_start(&name, &text);
    // Options for a table say that this is one, whatever its name suggests.
    let is_table = event_type.is_some() || !map.is_empty();
    let format = format
        .or_else(|| guessed().map(|format| if is_table && format != Format::Weibo { Format::Csv } else { format }));
    output.tally.format = format.map_or("", Format::name);
    match format {
        Some(Format::XArchive) => twitter::archive::read_part(text, path, output),
        Some(Format::XFollows) => twitter::follows::read(text, output),
        Some(Format::MastodonExport) => mastodon_files::export::read_part(text, &name, path, output),
        Some(Format::Weibo) => weibo::read(text, path, output),
        Some(Format::Csv) => table::read_csv(text, &name, output),
        Some(Format::Parquet) => Err(Stop::Unusable("it is not a Parquet file".into())),
        Some(format) => json(format, text.json_blocks(), output),
        None => {
            let mut blocks = text.json_blocks();
            let is_blank =
                |block: &io::Result<Block>| block.as_ref().is_ok_and(|block| block.records().next().is_none());
            let first = blocks.find(|block| !is_blank(block)).transpose()?;
            let format = first.as_ref().map_or(Ok(Format::Events), recognise::by_records)?;
            json(format, first.map(Ok).into_iter().chain(blocks), output)
        }
    }
}

fn json(format: Format, blocks: impl Iterator<Item = io::Result<Block>>, output: &mut Output) -> Result<(), Stop> {
    output.tally.format = format.name();
    match format {
        Format::Twitter => twitter::read(blocks, output),
        Format::Mastodon => mastodon_files::statuses::read(blocks, output),
        Format::Jetstream => {
            let mut memory = Unbounded::default();
            output.translate_then(blocks, jetstream_frame, |message, batch| match message.into_event(&mut memory) {
                Ok(event) if event.validate().is_ok() => batch.push(event),
                Ok(_) => batch.unused.push("records with an id past the limit"),
                Err(reason) => batch.unused.push(reason),
            })
        }
        _ => output.translate(blocks, |line, batch| {
            Event::from_json(line).map(|event| batch.push(event)).map_err(|error| error.to_string())
        }),
    }
}

fn jetstream_frame(text: &str, batch: &mut Batch, messages: &mut Vec<Message>) -> Result<(), String> {
    match Frame::parse(text)? {
        Frame::Message(Message { change: Change::Unused(reason), .. }) => batch.unused.push(reason),
        Frame::Message(message) => messages.push(message),
        Frame::Info(_) | Frame::Error(_) => batch.unused.push("notices from the server"),
    }
    Ok(())
}
