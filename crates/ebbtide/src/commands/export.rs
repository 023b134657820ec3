use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ebbtide_formats::Anonymiser;
use ebbtide_store::Store;

use crate::global::Global;
use crate::terminal;

const KEY_DIGITS: usize = 32;

/// Write every event to standard output, as JSON Lines
#[derive(clap::Args)]
pub struct Args {
    /// Replace every id, handle, mention and link with a pseudonym. Text and times can still identify people
    #[arg(long, alias = "anonymize")]
    anonymise: bool,
    /// The secret behind the pseudonyms, made if it is missing [default: anonymise.key in the data folder]
    #[arg(long, value_name = "FILE", requires = "anonymise")]
    key: Option<PathBuf>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let store = Store::open(&global.existing_data_folder()?)?;
        let key_file = self.key.unwrap_or_else(|| store.folder().join("anonymise.key"));
        let anonymiser = self.anonymise.then(|| anonymiser(&store, &key_file)).transpose()?;
        let bar = terminal::bar_beside_output("Exporting", store.head()?.position);
        let mut out = BufWriter::with_capacity(1 << 18, io::stdout().lock());
        for batch in store.export()? {
            let batch = batch?;
            for mut event in batch.events {
                if let Some(anonymiser) = &anonymiser {
                    event = anonymiser.anonymise(event);
                }
                serde_json::to_writer(&mut out, &event).map_err(io::Error::from)?;
                out.write_all(b"\n")?;
            }
            bar.set_position(batch.position);
        }
        Ok(out.flush()?)
    }
}

fn anonymiser(store: &Store, key_file: &Path) -> Result<Anonymiser> {
    let key = key(key_file).with_context(|| format!("cannot use the key {}", key_file.display()))?;
    let mut anonymiser = Anonymiser::new(key);
    for batch in store.read(0) {
        batch?.events.iter().for_each(|event| anonymiser.learn(event));
    }
    terminal::note(format!(
        "Keep {} to yourself. The text and times of posts can still identify people.",
        key_file.display()
    ));
    Ok(anonymiser)
}

fn key(file: &Path) -> Result<u128> {
    if !file.try_exists()? {
        let key: u128 = rand::random();
        ebbtide_store::write_private(file, format!("{key:0KEY_DIGITS$x}\n").as_bytes())?;
    }
    let text = fs::read_to_string(file)?;
    let digits = text.trim();
    let is_key = digits.len() == KEY_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    ensure!(is_key, "it must hold {KEY_DIGITS} hexadecimal digits and nothing else");
    Ok(u128::from_str_radix(digits, 16)?)
}
