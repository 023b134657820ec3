//! Ebbtide's ranking engine: events in, ranked timelines out.
