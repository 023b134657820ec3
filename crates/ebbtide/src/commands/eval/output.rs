//! Where the results of any evaluation or study go.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ebbtide_eval::Digest;
use ebbtide_report::{Report, Table};
use ebbtide_store::Store;
use serde::Serialize;

use crate::global::Global;
use crate::terminal;

#[derive(clap::Args)]
pub struct Outputs {
    /// Also write one self-contained HTML report, with plots, settings and the data's digest
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Also write each reader's results as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

impl Outputs {
    /// Fails on a path that is plainly wrong, before minutes of work depend on it.
    pub fn check(&self) -> Result<()> {
        ensure!(self.report.is_none() || self.report != self.csv, "--report and --csv name the same file");
        for path in self.report.iter().chain(&self.csv) {
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
            ensure!(folder.is_dir(), "cannot write {}: there is no folder {}", path.display(), folder.display());
        }
        Ok(())
    }

    /// Whether what only the HTML report shows is worth working out.
    pub fn wants_html(&self) -> bool {
        self.report.is_some()
    }

    /// Writes the files and prints the result. If one of these fails, the others are still done.
    pub fn finish(
        &self,
        global: &Global,
        store: &Store,
        json: &impl Serialize,
        mut report: Report,
        readers: &Table,
    ) -> Result<()> {
        let html = save(self.report.as_deref(), |path| {
            report.fact("Data", digest(store)?).fact("Ebbtide", env!("CARGO_PKG_VERSION"));
            Ok(fs::write(path, report.to_html())?)
        });
        let csv = save(self.csv.as_deref(), |path| Ok(readers.write_csv(File::create(path)?)?));
        html.and(csv).and(global.report(json, |out| out.write_all(report.to_text().as_bytes())))
    }
}

fn save(path: Option<&Path>, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    write(path).with_context(|| format!("cannot write {}", path.display()))?;
    terminal::note(format_args!("Wrote {}", path.display()));
    Ok(())
}

fn digest(store: &Store) -> Result<String> {
    let mut digest = Digest::default();
    for batch in store.read(0) {
        digest.add(&batch?.events);
    }
    Ok(digest.finish())
}
