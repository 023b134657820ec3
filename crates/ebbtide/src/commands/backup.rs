use std::path::PathBuf;

use ebbtide_store::Store;

use crate::global::Global;
use crate::terminal;

/// Copy the data folder safely, even while a server is using it
///
/// The copy is itself a data folder: to restore it, name it with --data, or move it to where the old one was.
#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let store = Store::open(&global.existing_data_folder()?)?;
        let spinner = terminal::spinner("Copying");
        store.back_up(&self.folder)?;
        drop(spinner);
        let folder = self.folder.display().to_string();
        global.report(&serde_json::json!({ "folder": folder }), |out| {
            writeln!(out, "Backed up to {folder}. It holds access tokens, so keep it private.")
        })
    }
}
