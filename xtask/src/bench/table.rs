//! The results, as a Markdown table that is printed row by row.

use std::fmt::Display;

pub struct Table(());

impl Table {
    pub fn start() -> Self {
        println!("| Work | Ebbtide | Peer | Times as fast |\n|---|---|---|---|");
        Self(())
    }

    /// A figure with nothing to compare it with.
    pub fn figure(&mut self, work: &str, figure: impl Display) {
        println!("| {work} | {figure} | | |");
    }

    /// The seconds that both sides took for the same work.
    pub fn race(&mut self, work: &str, seconds: f64, peer: &str, peer_seconds: f64) {
        let ratio = peer_seconds / seconds;
        println!("| {work} | {} | {peer}: {} | {ratio:.1} |", duration(seconds), duration(peer_seconds));
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.2} ms", seconds * 1000.0),
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        _ => format!("{seconds:.1} s"),
    }
}
