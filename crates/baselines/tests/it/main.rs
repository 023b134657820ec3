//! The rankers through the registry.

mod contract;
mod thesis;
