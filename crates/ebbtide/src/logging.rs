//! Sends the libraries' logs to standard error.

use std::io;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Logging {
    /// What to log: a level, or a list such as `warn,ebbtide_server=debug`
    #[arg(long, global = true, env = "EBBTIDE_LOG", value_name = "FILTER", default_value = "warn,ebbtide=info")]
    #[arg(hide_short_help = true)]
    log: Targets,
    /// The form of a log line
    #[arg(long, global = true, env = "EBBTIDE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    #[arg(hide_short_help = true)]
    log_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Logging {
    pub fn start(self) {
        let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
        let lines = match self.log_format {
            Format::Text => lines.with_target(false).boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry().with(lines).with(self.log).init();
    }
}
