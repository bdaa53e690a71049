//! Who waits for whom between runs: triggers, concurrency groups, runner labels and pools. Pure.

mod filter;
mod group;
#[cfg(feature = "cli")]
mod pool;
#[cfg(feature = "cli")]
mod scaler;

pub use filter::{names_workflow, passes};
pub use group::{Members, same_group};
#[cfg(feature = "cli")]
pub use {
    filter::takes_branch,
    pool::Pool,
    scaler::{Order, Policy, Reading, Scaler},
};

/// Whether a runner with these labels can take a job that asks for those.
pub fn serves(runner: &[String], wanted: &[String]) -> bool {
    wanted.iter().all(|label| runner.iter().any(|own| own.eq_ignore_ascii_case(label)))
}
