//! The `stepdrill` command.

fn main() {}
