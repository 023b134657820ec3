use std::io::{self, BufWriter, Write};

use ebbtide_store::Store;

use crate::global::Global;
use crate::terminal;

/// Write every event to standard output, as JSON Lines
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let store = Store::open(&global.existing_data_folder()?)?;
        let bar = terminal::bar_beside_output("Exporting", store.head()?.position);
        let mut out = BufWriter::with_capacity(1 << 18, io::stdout().lock());
        for batch in store.export()? {
            let batch = batch?;
            for event in &batch.events {
                serde_json::to_writer(&mut out, event).map_err(io::Error::from)?;
                out.write_all(b"\n")?;
            }
            bar.set_position(batch.position);
        }
        Ok(out.flush()?)
    }
}
