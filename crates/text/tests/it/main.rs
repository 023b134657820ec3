//! The crate through its public interface.

mod phrases;
mod tokens;
