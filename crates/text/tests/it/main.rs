//! The crate through its public interface.

mod cleaning;
mod phrases;
mod tokens;
