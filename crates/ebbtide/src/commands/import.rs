use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ebbtide_formats::{Options, Piece, Tally, read_path};
use ebbtide_store::{Imported, Store};
use serde::Serialize;

use crate::global::Global;
use crate::terminal;

/// How many skipped records of one file are named.
const NAMED_SKIPS: u64 = 20;

/// Load events from files
///
/// Each file is kept whole or not at all. Repeating or interrupting an import is safe, and so is running one beside
/// `ebbtide serve`.
#[derive(clap::Args)]
pub struct Args {
    /// The files; `-` is standard input, and .zst and .gz are unpacked
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Skip bad records and keep the rest of their file
    #[arg(long)]
    skip_invalid: bool,
}

#[derive(Serialize)]
struct Loaded {
    file: String,
    #[serde(flatten)]
    read: Tally,
    #[serde(flatten)]
    stored: Imported,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let store = Store::open(&global.data_folder()?)?;
        let mut files = Vec::new();
        let outcome = self.files.iter().try_for_each(|path| self.load(&store, path).map(|file| files.push(file)));
        // The files before a bad one are kept, so their deletes are carried out and they are reported.
        if !files.is_empty() {
            let spinner = terminal::spinner("Erasing what was deleted");
            store.scrub(u64::MAX)?;
            drop(spinner);
            let report = serde_json::json!({ "files": files });
            global.report(&report, |out| files.iter().try_for_each(|file| writeln!(out, "{file}")))?;
        }
        outcome
    }

    fn load(&self, store: &Store, path: &Path) -> Result<Loaded> {
        let file = path.display().to_string();
        let bar = terminal::bar(&file, 0);
        let mut import = store.import()?;
        let mut skipped = 0;
        let read = read_path(path, &Options::default(), |piece| {
            match piece {
                Piece::Events(events) => import.add(events)?,
                Piece::Invalid(record) if self.skip_invalid => {
                    skipped += 1;
                    if skipped <= NAMED_SKIPS {
                        bar.suspend(|| terminal::note(format_args!("skipped {record}")));
                    }
                }
                Piece::Invalid(record) => {
                    bail!("{record}\nNothing of this file was kept; --skip-invalid keeps the rest.")
                }
                Piece::Progress { read, total } => terminal::advance(&bar, read, total),
            }
            Ok(())
        })?;
        Ok(Loaded { file, read, stored: import.commit()? })
    }
}

impl std::fmt::Display for Loaded {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", terminal::printable(&self.file), self.read)?;
        let Imported { repeated, erased, .. } = self.stored;
        [("already stored", repeated), ("not restored: deleted or forgotten before", erased)]
            .iter()
            .filter(|(_, count)| *count > 0)
            .try_for_each(|(what, count)| write!(formatter, "\n  {what} ({count})"))
    }
}
