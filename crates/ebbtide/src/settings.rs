//! Where a command finds its settings and the operator's token.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ebbtide_cluster::Cluster;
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
    token_from_environment().map_or_else(|| Ok(ebbtide_server::operator_token(data_folder)?), Ok)
}

/// `EBBTIDE_TOKEN`, or else the token of the cluster's first node, which then replaces the one in the data folder.
pub fn cluster_token(cluster: &Cluster, data_folder: &Path) -> Result<String> {
    let agreed = cluster.agree_on("operator-token", &operator_token(data_folder)?)?;
    if let Some(token) = token_from_environment() {
        return Ok(token);
    }
    ebbtide_server::keep_operator_token(data_folder, &agreed)?;
    Ok(agreed)
}

fn token_from_environment() -> Option<String> {
    std::env::var("EBBTIDE_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}
