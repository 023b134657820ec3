//! The options that every command takes.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ebbtide_cluster::Cluster;
use ebbtide_service::{Service, Settings};
use ebbtide_store::Store;
use serde::Serialize;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The folder that holds events and models [default: the platform's data folder]
    #[arg(long, global = true, env = "EBBTIDE_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Global {
    /// The data folder, which need not exist yet.
    pub fn data_folder(&self) -> Result<PathBuf> {
        let default = || dirs::data_dir().map(|folder| folder.join("ebbtide"));
        self.data.clone().or_else(default).context("this account has no home folder; name one with --data DIR")
    }

    /// The data folder, for a command that has nothing to do without events.
    pub fn existing_data_folder(&self) -> Result<PathBuf> {
        let folder = self.data_folder()?;
        let remedy = "load some with `ebbtide import` or `ebbtide connect`, or name another folder with --data";
        ensure!(Store::exists(&folder), "there are no events in {}; {remedy}", folder.display());
        Ok(folder)
    }

    /// The store, for a command that writes to it. A cluster node's writes go through its cluster.
    pub fn writable_store(&self) -> Result<Store> {
        let store = Store::open(&self.data_folder()?)?;
        Cluster::join(&store, None)?;
        Ok(store)
    }

    /// The stored events and published model, for a command that only reads them.
    pub fn load_service(&self) -> Result<Service> {
        let folder = self.existing_data_folder()?;
        let _spinner = crate::terminal::spinner("Loading events");
        Ok(Service::open(&folder, Settings { retrain: false, ..Settings::default() })?)
    }

    /// Prints a result: `value` under `--json`, else whatever `for_people` writes.
    pub fn report(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            writeln!(out, "{}", serde_json::to_string(value)?)?;
        } else {
            for_people(&mut out)?;
        }
        Ok(out.flush()?)
    }
}
