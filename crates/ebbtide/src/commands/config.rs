use std::io::{self, Write};

use ebbtide_server::Config;

/// Print a settings file that explains every setting
///
/// Save it as ebbtide.toml in the data folder, and remove the # before the settings that you change.
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        Ok(io::stdout().write_all(Config::TEMPLATE.as_bytes())?)
    }
}
