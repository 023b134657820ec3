//! The rankers through the registry.

mod contract;
mod planted;
mod thesis;
