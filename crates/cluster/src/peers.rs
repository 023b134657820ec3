//! Which nodes are running, and which of them has each reader.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// How often a node says that it is running.
pub(crate) const GREETING: Duration = Duration::from_millis(500);
const SILENCE: Duration = Duration::from_secs(2);

/// When each node was last heard from. Nodes need not agree on this.
#[derive(Default)]
pub(crate) struct Peers(Mutex<HashMap<String, Instant>>);

impl Peers {
    pub fn heard_from(&self, node: String) {
        let mut peers = self.0.lock();
        peers.retain(|_, heard| heard.elapsed() < SILENCE);
        peers.insert(node, Instant::now());
    }

    /// Gives a node no readers until it is heard from again, unless it has been since it was `asked`: then it is only slow.
    pub fn suspect(&self, node: &str, asked: Instant) {
        self.0.lock().retain(|name, heard| name != node || *heard > asked);
    }

    /// By rendezvous hashing, so that a node's coming or going moves only its own readers.
    pub fn node_of(&self, reader: &str) -> Option<String> {
        let seed = xxh3_64(reader.as_bytes());
        self.0.lock().keys().max_by_key(|node| xxh3_64_with_seed(node.as_bytes(), seed)).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readers_are_shared_evenly_and_only_a_lost_nodes_move() {
        let start = Instant::now() - GREETING;
        let peers = Peers(Mutex::new(["a", "b", "c"].map(|node| (node.into(), Instant::now())).into()));
        let nodes = || (0..3000).map(|reader| peers.node_of(&format!("reader{reader}")).unwrap()).collect::<Vec<_>>();
        let before = nodes();
        for node in ["a", "b", "c"] {
            assert!((900..1100).contains(&before.iter().filter(|&owner| owner == node).count()));
        }
        peers.suspect("b", start);
        peers.suspect("c", Instant::now());
        assert!(before.iter().zip(nodes()).all(|(old, new)| new != "c" && (old == "c" || *old == new)));
    }
}
