//! Several nodes on one log, kept by NATS JetStream. This crate knows nothing of ranking, and has no consensus of
//! its own: order comes from a stream, and exclusion from compare-and-set in a key-value bucket.
//!
//! - Each node's data folder is a whole copy of the log. It changes only by following the stream, so the copies agree.
//! - A request waits until its node has come as far as the stream had when the request arrived.
//! - A checkpoint of a scrubbed copy replaces the start of the stream. That erases from the stream, bounds its size,
//!   starts new nodes, and moves a single machine's store in.
//! - Which node ranks a reader's page is only a matter of speed. Any node gives the same answer.
//!
//! [`Cluster::join`] makes a store's writes go through the cluster. [`Node::start`] adds what a server needs.

mod cluster;
mod lease;
mod log;
mod nats;
mod node;
mod peers;
mod registry;
mod routing;
mod shelf;

pub use cluster::Cluster;
pub use node::Node;
