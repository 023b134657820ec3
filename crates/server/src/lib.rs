//! Ebbtide's HTTP API, web reader and feed generator.
