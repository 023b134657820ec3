//! Ebbtide's statistical models: arrays in, arrays out.
