//! Ebbtide's statistical models: arrays in, arrays out.

pub mod lifespan;
