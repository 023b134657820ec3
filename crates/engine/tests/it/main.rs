//! The engine, through its public API.

mod community;
mod leaks;
mod learning;
mod order;
