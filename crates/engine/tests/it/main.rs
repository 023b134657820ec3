//! The engine, through its public API.

mod community;
mod discovery;
mod leaks;
mod learning;
mod order;
mod tags;
