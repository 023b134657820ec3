//! The service on simulated communities. A second `Store` on its folder stands for another process.

mod beside;
mod erasure;
mod rankers;
mod recovery;
mod retention;
mod support;
