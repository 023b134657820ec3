mod flags;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, bail};
use ebbtide_formats::{Contacts, Format, Options, Piece, ReadError, Tally, read_prepared};
use ebbtide_store::{Imported, Store};
use serde::Serialize;

use self::flags::{Flags, as_flags, import_command, shell_word};
use crate::global::Global;
use crate::terminal;

/// How many skipped records of one file are named.
const NAMED_SKIPS: u64 = 20;

/// Load events from files
///
/// Reads Ebbtide's JSON Lines, an app's own CSV or Parquet, tweets, the archives of X and Mastodon, Mastodon statuses,
/// Jetstream captures and Weibo crawls. The format is recognised from the file's name and first records.
///
/// Each file is kept whole or not at all. Repeating or interrupting an import is safe, and so is running one beside
/// `ebbtide serve`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ebbtide import events.jsonl.zst
  ebbtide import posts.csv likes.csv --timezone UTC
  ebbtide import hearts.csv --type like --map user=member,post=item,time=at
  ebbtide import tweets.jsonl --infer-follows")]
pub struct Args {
    /// The files, archives or their folders; `-` is standard input, and .zst and .gz are unpacked
    #[arg(value_name = "FILE", required_unless_present = "infer_follows")]
    files: Vec<PathBuf>,
    /// Skip bad records and keep the rest of their file
    #[arg(long)]
    skip_invalid: bool,
    /// Then let each user who has no follows follow the accounts they reposted or mentioned, from that moment on
    #[arg(long)]
    infer_follows: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Default, Serialize)]
struct Report {
    files: Vec<Loaded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inferred_follows: Option<u64>,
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
        if self.files.is_empty() {
            global.existing_data_folder()?;
        }
        let (store, options) = (global.writable_store()?, Options::from(self.flags));
        let (mut report, command) = (Report::default(), import_command(global.data.as_deref()));
        let outcome = self.files.iter().enumerate().try_for_each(|(place, path)| {
            let loaded = load(&store, path, &options, self.skip_invalid);
            let later = &self.files[place + 1..];
            loaded.map(|file| report.files.push(file)).map_err(|error| with_advice(error, &command, path, later))
        });
        // The files before a bad one are kept, so their deletes are carried out and they are reported.
        if report.files.is_empty() && outcome.is_err() {
            return outcome;
        }
        let spinner = terminal::spinner("Erasing what was deleted");
        store.scrub(u64::MAX)?;
        drop(spinner);
        report.inferred_follows = (self.infer_follows && outcome.is_ok()).then(|| infer_follows(&store)).transpose()?;
        global.report(&report, |out| write!(out, "{report}"))?;
        if !self.infer_follows && report.has_tweets_but_no_follows() {
            terminal::note(format_args!(
                "These tweets come without follows, which timelines need. Import a follow list, or infer follows from \
                 earlier reposts and mentions:\n  {command} --infer-follows"
            ));
        }
        outcome
    }
}

fn load(store: &Store, path: &Path, options: &Options, skip_invalid: bool) -> Result<Loaded> {
    let file = path.display().to_string();
    let bar = terminal::bar(&file, 0);
    let mut import = store.import()?;
    let mut skipped = 0;
    let prepare = |events| store.prepare(events);
    let read = read_prepared(path, options, prepare, |piece| {
        match piece {
            Piece::Events(prepared) => import.add_prepared(prepared?)?,
            Piece::Invalid(record) if skip_invalid => {
                skipped += 1;
                if skipped <= NAMED_SKIPS {
                    bar.suspend(|| terminal::note(format_args!("skipped {record}")));
                }
            }
            Piece::Invalid(record) => bail!("{record}\nNothing of this file was kept; --skip-invalid keeps the rest."),
            Piece::Progress { read, total } => terminal::advance(&bar, read, total),
        }
        Ok(())
    })?;
    Ok(Loaded { file, read, stored: import.commit()? })
}

/// Adds a command to try, and accounts for the `later` files, which were not reached.
fn with_advice(error: Error, command: &str, path: &Path, later: &[PathBuf]) -> Error {
    let word = |path: &Path| format!(" {}", shell_word(&path.to_string_lossy()));
    let later: String = later.iter().map(|path| word(path)).collect();
    let unread = if later.is_empty() { String::new() } else { format!("\nNot read yet:{later}") };
    match error.downcast_ref() {
        // A type or a column is true of one table only.
        Some(ReadError::Unclear { advice, .. }) if advice.event_type.is_some() || !advice.map.is_empty() => {
            anyhow!("{error}{unread}\nTry: {command}{}{}", word(path), as_flags(advice))
        }
        Some(ReadError::Unclear { advice, .. }) => {
            anyhow!("{error}\nTry: {command}{}{later}{}", word(path), as_flags(advice))
        }
        _ if unread.is_empty() => error,
        _ => anyhow!("{error:#}{unread}"),
    }
}

/// Returns how many follows were new.
fn infer_follows(store: &Store) -> Result<u64> {
    let _spinner = terminal::spinner("Inferring follows");
    let mut contacts = Contacts::default();
    for batch in store.read(0) {
        batch?.events.iter().for_each(|event| contacts.note(event));
    }
    let mut import = store.import()?;
    import.add(contacts.into_follows().collect())?;
    Ok(import.commit()?.new)
}

impl Report {
    fn has_tweets_but_no_follows(&self) -> bool {
        let tallies = || self.files.iter().map(|file| &file.read);
        let is_twitter = |tally: &&Tally| [Format::Twitter, Format::XArchive].map(Format::name).contains(&tally.format);
        tallies().filter(is_twitter).any(|tally| tally.loaded.contains_key("post"))
            && !tallies().any(|tally| tally.loaded.contains_key("follow"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.iter().try_for_each(|file| write!(formatter, "{file}"))?;
        self.inferred_follows.iter().try_for_each(|count| writeln!(formatter, "New follows inferred: {count}"))
    }
}

impl fmt::Display for Loaded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let account = format!("{} ({}): {}", terminal::printable(&self.file), self.read.format, self.read);
        account.lines().try_for_each(|line| writeln!(formatter, "{}", terminal::printable(line)))?;
        let Imported { repeated, erased, .. } = self.stored;
        [("already stored", repeated), ("not restored: deleted or forgotten before", erased)]
            .iter()
            .filter(|(_, count)| *count > 0)
            .try_for_each(|(what, count)| writeln!(formatter, "  {what} ({count})"))
    }
}
