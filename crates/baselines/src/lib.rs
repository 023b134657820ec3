//! The published systems that Ebbtide is compared with, as rankers.
