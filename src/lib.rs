//! A fire drill for GitHub Actions workflows.
//!
//! A [`Drill`] takes the `run:` scripts of a real workflow file, fakes the programs that they call,
//! and plays them as GitHub's runner would: under real bash, in a sandbox and in virtual time. Here
//! an API stays silent for a quarter of an hour, and the test takes milliseconds:
//!
//! ```
//! use stepdrill::{Drill, Fault, predicates::str::contains};
//!
//! Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?
//!     .set("secrets.API_KEY", "not-the-real-key")
//!     .fail("curl@trigger", Fault::Hang)
//!     .run()?
//!     .assert()
//!     .makes_advertised_attempts()
//!     .log(contains("Attempt 2/2"))
//!     .ran("Alert")
//!     .failure()
//!     .within("15m");
//! # Ok::<(), stepdrill::Error>(())
//! ```
//!
//! - [`Drill`] chooses the place, the values and the [`Fault`]s.
//! - [`Trace`] is what happened, as plain data. It displays as a timeline that suits a snapshot.
//! - [`Assert`] checks a trace, and shows the timeline when a check fails.
//! - [`Drill::budget`] finds the worst case of each job, for [`BudgetAssert`] to check.
//! - [`assert_check`] finds broken failure paths with no drill written.
//! - [`assert_drills`] runs drills that are written in YAML.
//!
//! Add the crate as a dev-dependency with `default-features = false`, which leaves out the command
//! line. Drills run on Linux, and need bash and nothing else.

mod budget;
mod check;
mod drill;
mod error;
mod expr;
mod fakes;
#[cfg(feature = "cli")]
mod history;
#[cfg(feature = "cli")]
mod inquiry;
mod queue;
#[cfg(test)]
mod random;
mod replace;
#[cfg(feature = "cli")]
mod report;
mod runner;
mod sandbox;
mod shell;
#[cfg(feature = "cli")]
mod simulate;
mod suggest;
mod sweep;
mod trace;
mod workflow;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use budget::{Budget, JobBudget};
pub use check::{
    CheckReport, Ending, Finding, Hearing, KnownFinding, Level, Related, StepReport, StepStatus,
    assert_check, run_check,
};
pub use drill::{
    Assert, AssertError, BudgetAssert, Drill, DrillResult, DrillResults, DrillStatus,
    IntoPredicate, IntoValue, assert_drills, run_drills,
};
pub use error::{Error, Result};
pub use predicates;
pub use trace::{
    Annotation, Assumed, Call, Conclusion, EarlyExit, ExitCause, Fault, JobTrace, LogLine, Sandbox,
    ScriptLine, Sleep, StandIn, StepTrace, Trace,
};
