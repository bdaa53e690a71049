//! Who waits for whom between runs: concurrency groups and runner labels. Pure.

mod group;

pub use group::{Members, same_group};

/// Whether a runner with these labels can take a job that asks for those.
pub fn serves(runner: &[String], wanted: &[String]) -> bool {
    wanted.iter().all(|label| runner.iter().any(|own| own.eq_ignore_ascii_case(label)))
}
