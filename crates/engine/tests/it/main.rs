//! The engine, through its public API.

mod community;
mod leaks;
mod learning;
mod order;
//! Tests of the engine through its public interface.

mod discovery;
mod tags;
