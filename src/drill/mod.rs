//! The library: a builder, assertions and drill files.
