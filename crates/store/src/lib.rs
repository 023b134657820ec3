//! Ebbtide's durable event log.
