//! A seeded simulator of a microblog community.
