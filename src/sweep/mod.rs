//! Exploring one step: finding values under which its calls are reached, and drilling them with faults.
//!
//! The parse only suggests what to try. Everything that is known about a step comes from a [`Run`].

mod aim;
mod flow;
mod given;
mod guards;
mod liveness;
mod mend;
mod reach;
mod retry;
mod run;
mod samples;
mod script;
mod site;
mod sketch;
mod steer;
mod study;
mod subject;
mod supply;
mod switches;
mod tweaks;

pub use given::Given;
pub use guards::Guard;
pub use reach::{Coverage, briefly};
pub use retry::{Retry, Shape};
pub use run::{Run, Stop};
pub use script::{Runs, Script, is_failing_exit};
pub use site::Site;
pub use study::Study;
pub use subject::Subject;
pub use switches::Switch;
