//! What a budget shows. Serialized, this is the JSON of `stepdrill budget`.

use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::trace::{Scenario, Trace, seconds};

/// The worst case of each job.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
/// let budget = drill.budget()?;
/// assert_eq!(budget.jobs[0].worst_case.as_secs(), 420 + 30 + 420 + 10);
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Budget {
    /// In the order of the file. The jobs of a called workflow stand in their caller's place.
    pub jobs: Vec<JobBudget>,
}

/// One job, with all the legs of its matrix.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
/// let job = &drill.budget()?.jobs[0];
/// assert_eq!((job.runs_per_day, job.billed_minutes_per_day), (Some(4.0), Some(60.0)));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct JobBudget {
    /// The workflow that starts it, relative to the repository.
    pub file: String,
    /// Its id: `CALLER/JOB` in a called workflow.
    pub job: String,
    /// The name of its worst leg: the longest of those that time out, or else the longest.
    pub name: String,
    /// How many runners one run of it takes.
    pub legs: usize,
    /// The labels of the worst leg's `runs-on`.
    pub runs_on: Vec<String>,
    /// The declared waits on its longest path, as if the job had no timeout, in whole seconds.
    #[serde(rename = "worst_case_s", with = "seconds")]
    pub worst_case: Duration,
    /// Whether some of the job could not be drilled, so that it may take longer.
    pub lower_bound: bool,
    /// What could not be drilled.
    pub lower_bound_because: Vec<String>,
    /// The network calls that nothing limits and the loops that never end. They take no time in
    /// the worst case.
    pub unbounded_calls: Vec<String>,
    /// The worst leg's `timeout-minutes` or its runner's limit. `None` if it could not be started.
    #[serde(rename = "timeout_s", serialize_with = "whole_seconds")]
    pub timeout: Option<Duration>,
    /// Whether a leg's worst case reaches its timeout, so that GitHub cancels it.
    pub times_out: bool,
    /// How often the workflow's crons start it, on average. `None` without a schedule.
    #[serde(serialize_with = "amount")]
    pub runs_per_day: Option<f64>,
    /// Each leg's worst case, cut at its timeout and rounded up. Self-hosted legs add nothing.
    pub billed_minutes_per_run: u64,
    /// The same for a day of scheduled runs.
    #[serde(serialize_with = "amount")]
    pub billed_minutes_per_day: Option<f64>,
    /// What the minutes of one run cost, in US dollars. `None` if a runner's price is not known.
    #[serde(rename = "cost_per_run_usd", serialize_with = "amount")]
    pub cost_per_run: Option<f64>,
    /// The same for a day of scheduled runs.
    #[serde(rename = "cost_per_day_usd", serialize_with = "amount")]
    pub cost_per_day: Option<f64>,
    /// How many drills it took to find.
    pub drills: usize,
    /// The worst leg on its longest path.
    #[serde(skip)]
    pub trace: Option<Trace>,
    /// What leads there.
    #[serde(skip)]
    pub(crate) scenario: Option<Scenario>,
}

fn whole_seconds<S: Serializer>(time: &Option<Duration>, out: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs()).serialize(out)
}

/// Without the noise of binary fractions, and as an integer where it is whole.
fn amount<S: Serializer>(amount: &Option<f64>, out: S) -> Result<S::Ok, S::Error> {
    match amount.map(|amount| (amount * 1e6).round() / 1e6) {
        Some(whole) if whole.fract() == 0.0 => out.serialize_u64(whole as u64),
        other => other.serialize(out),
    }
}
