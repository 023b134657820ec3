//! The store through its public interface. Two `Store`s on one folder stand for two processes.

mod erasure;
mod faults;
mod import;
mod log;
mod replica;
mod retention;
mod support;
