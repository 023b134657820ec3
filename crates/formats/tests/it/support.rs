//! Files in a scratch folder, and what they give.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use ebbtide_events::{Event, Post, Time};
use ebbtide_formats::{Options, Piece, ReadError, Tally, read_path};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

pub fn time(text: &str) -> Time {
    text.parse().unwrap()
}

pub fn posts(events: &[Event]) -> Vec<&Post> {
    events.iter().filter_map(|event| if let Event::Post(post) = event { Some(&**post) } else { None }).collect()
}

#[derive(Debug)]
pub struct Loaded {
    pub events: Vec<Event>,
    pub tally: Tally,
}

impl Loaded {
    pub fn count(&self, kind: &str) -> usize {
        self.of(kind).len()
    }

    pub fn of(&self, kind: &str) -> Vec<Event> {
        self.events.iter().filter(|event| event.type_name() == kind).cloned().collect()
    }

    pub fn posts(&self) -> Vec<&Post> {
        posts(&self.events)
    }

    /// How many records had no use, for the reason that holds `words`.
    pub fn unused(&self, words: &str) -> u64 {
        self.tally.unused.iter().filter(|(reason, _)| reason.contains(words)).map(|(_, count)| count).sum()
    }
}

/// Reads a file, and stops at its first bad record.
pub fn load(path: &Path, options: &Options) -> Result<Loaded, ReadError> {
    let mut events = Vec::new();
    let tally = read_path(path, options, |piece| {
        match piece {
            Piece::Events(batch) => events.extend(batch),
            Piece::Invalid(record) => return Err(ReadError::from(record)),
            Piece::Progress { .. } => {}
        }
        Ok(())
    })?;
    Ok(Loaded { events, tally })
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

pub fn try_read(name: &str, content: impl AsRef<[u8]>, options: &Options) -> Result<Loaded, ReadError> {
    load(&Folder::new().write(name, content), options)
}

#[track_caller]
pub fn read(name: &str, content: impl AsRef<[u8]>, options: &Options) -> Loaded {
    try_read(name, content, options).unwrap()
}

/// Checks that reading fails, with a message that holds `words`.
#[track_caller]
pub fn refuses(name: &str, content: impl AsRef<[u8]>, options: &Options, words: &str) {
    let message = try_read(name, content, options).map(|loaded| loaded.tally).unwrap_err().to_string();
    assert!(message.contains(words) && message.contains(name), "{message}");
}

pub fn plain() -> Options {
    Options::default()
}

pub fn owned_by(user: &str) -> Options {
    Options { user: Some(user.into()), ..plain() }
}

pub fn in_zone(zone: &str) -> Options {
    Options { timezone: Some(zone.parse().unwrap()), ..plain() }
}

pub fn zip(files: &[(&str, String)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

/// Property tests give the same cases in every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
