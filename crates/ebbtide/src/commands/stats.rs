use ebbtide_engine::Stats;
use ebbtide_store::Store;
use indicatif::{HumanBytes, HumanCount};
use serde::Serialize;

use crate::global::Global;
use crate::terminal;

/// Count what the store holds
///
/// Repeats count once, and what was undone or erased not at all.
#[derive(clap::Args)]
pub struct Args {}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    stats: &'a Stats,
    disk_bytes: u64,
}

impl Args {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let store = Store::open(&global.data_folder()?)?;
        let spinner = terminal::spinner("Loading events");
        let stats = ebbtide_service::history(&store)?.stats();
        drop(spinner);
        let report = Report { stats: &stats, disk_bytes: store.bytes_on_disk()? };
        global.report(&report, |out| {
            let Stats { users, readers, posts, reposts, likes, bookmarks, follows, mutes, blocks } = stats;
            let rows = [
                ("users", users),
                ("readers", readers),
                ("posts", posts),
                ("reposts", reposts),
                ("likes", likes),
                ("bookmarks", bookmarks),
                ("follows", follows),
                ("mutes", mutes),
                ("blocks", blocks),
            ];
            for (name, count) in rows {
                writeln!(out, "{name:<10}{:>12}", HumanCount(count as u64).to_string())?;
            }
            writeln!(out, "\n{} in {}", HumanBytes(report.disk_bytes), store.folder().display())
        })
    }
}
