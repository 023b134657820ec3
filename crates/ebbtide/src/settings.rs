//! Where a command finds its settings and the operator's token.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ebbtide_server::Config;

#[derive(clap::Args)]
pub struct SettingsFile {
    /// The settings file [default: ebbtide.toml in the data folder]
    #[arg(long, env = "EBBTIDE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SettingsFile {
    pub fn load(&self, data_folder: &Path) -> Result<Config> {
        Ok(Config::load(self.config.as_deref(), data_folder)?)
    }
}

/// `EBBTIDE_TOKEN`, or else the token in the data folder, which must exist.
pub fn operator_token(data_folder: &Path) -> Result<String> {
    match std::env::var("EBBTIDE_TOKEN") {
        Ok(token) if !token.trim().is_empty() => Ok(token.trim().to_owned()),
        _ => Ok(ebbtide_server::operator_token(data_folder)?),
    }
}
