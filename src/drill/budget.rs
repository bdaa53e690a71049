//! Assertions on a budget.

use std::time::Duration;

use super::assert::or_panic;
use super::{AssertError, IntoValue, masked_replay_argv};
use crate::budget::{Budget, JobBudget};
use crate::suggest::did_you_mean;
use crate::trace::{command_line, format_duration};

/// Assertions on the jobs of a [`Budget`]. Each must hold for all of them.
///
/// One that does not hold panics with the timeline of the worst case, and has a `try_` twin that
/// returns the error. None holds for a job whose figure is only a lower bound.
///
/// ```
/// stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?
///     .budget()?
///     .assert()
///     .worst_case_within("15m")
///     .timeout_above_worst_case()
///     .every_call_has_a_limit();
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct BudgetAssert<'a> {
    jobs: Vec<&'a JobBudget>,
}

impl Budget {
    /// Starts a chain of assertions. See [`BudgetAssert`] for an example.
    #[must_use = "it asserts nothing by itself"]
    pub fn assert(&self) -> BudgetAssert<'_> {
        BudgetAssert { jobs: self.jobs.iter().collect() }
    }
}

impl JobBudget {
    /// The `stepdrill run` command that plays the worst case, with secrets masked.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let replay = drill.budget()?.jobs[0].replay().unwrap();
    /// assert!(replay.contains(&"curl@23=hang".into()));
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn replay(&self) -> Option<Vec<String>> {
        Some(masked_replay_argv(&self.trace.as_ref()?.file, self.scenario.as_ref()?))
    }
}

impl BudgetAssert<'_> {
    /// Narrows what follows to the job with this id, or to the jobs that it calls.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.budget()?.assert().job("collect").worst_case_within("15m");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    #[must_use = "it asserts only that there is one"]
    pub fn job(&self, job: &str) -> Self {
        or_panic(self.try_job(job))
    }

    /// The worst case is at most this long.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let budget = drill.budget()?;
    /// budget.assert().worst_case_within("15m");
    /// let error = budget.assert().try_worst_case_within("14m").unwrap_err();
    /// assert_eq!(error.problem, "job `collect` can take 14m40s, more than 14m");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn worst_case_within(&self, time: impl IntoValue<Duration>) -> &Self {
        or_panic(self.try_worst_case_within(time))
    }

    /// The job's timeout is above its worst case, so that GitHub does not cancel it before its
    /// `if: failure()` steps have run.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.budget()?.assert().timeout_above_worst_case();
    /// let three_attempts = drill.env("ATTEMPTS", 3).budget()?;
    /// assert!(three_attempts.assert().try_timeout_above_worst_case().is_err());
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn timeout_above_worst_case(&self) -> &Self {
        or_panic(self.try_timeout_above_worst_case())
    }

    /// No network call lacks a time limit and no loop is endless. The worst case leaves those out.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.budget()?.assert().every_call_has_a_limit();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn every_call_has_a_limit(&self) -> &Self {
        or_panic(self.try_every_call_has_a_limit())
    }

    /// [`job`](Self::job) without the panic.
    pub fn try_job(&self, job: &str) -> Result<Self, AssertError> {
        let wanted = format!("{}/", job.to_lowercase());
        let mut jobs = self.jobs.clone();
        jobs.retain(|it| format!("{}/", it.job.to_lowercase()).starts_with(&wanted));
        if jobs.is_empty() {
            let near = did_you_mean(job, self.jobs.iter().map(|it| it.job.as_str()));
            return Err(bare_error(format!("the budget has no job `{job}`{near}")));
        }
        Ok(Self { jobs })
    }

    /// [`worst_case_within`](Self::worst_case_within) without the panic.
    pub fn try_worst_case_within(
        &self,
        time: impl IntoValue<Duration>,
    ) -> Result<&Self, AssertError> {
        let most = time.into_value().map_err(|error| bare_error(error.to_string()))?;
        self.require(|job| {
            let [found, allowed] = [job.worst_case, most].map(format_duration);
            (job.worst_case > most).then(|| format!("can take {found}, more than {allowed}"))
        })
    }

    /// [`timeout_above_worst_case`](Self::timeout_above_worst_case) without the panic.
    pub fn try_timeout_above_worst_case(&self) -> Result<&Self, AssertError> {
        self.require(|job| {
            let timeout = job.timeout.filter(|_| job.times_out)?;
            let [found, timeout] = [job.worst_case, timeout].map(format_duration);
            Some(format!("can take {found}, but is cancelled at its {timeout} timeout"))
        })
    }

    /// [`every_call_has_a_limit`](Self::every_call_has_a_limit) without the panic.
    pub fn try_every_call_has_a_limit(&self) -> Result<&Self, AssertError> {
        self.require(|job| {
            let calls = job.unbounded_calls.join(", ");
            (!calls.is_empty()).then(|| format!("has no limit on {calls}"))
        })
    }

    /// Every assertion passes through here, so none can pass on a lower bound.
    fn require(
        &self,
        problem: impl Fn(&JobBudget) -> Option<String>,
    ) -> Result<&Self, AssertError> {
        if self.jobs.is_empty() {
            return Err(bare_error("the budget has no jobs".into()));
        }
        for job in &self.jobs {
            let doubt = || {
                let why = job.lower_bound_because.join("; ");
                job.lower_bound.then(|| format!("has only a lower bound: {why}"))
            };
            let Some(problem) = problem(job).or_else(doubt) else { continue };
            let timeline = job
                .trace
                .as_ref()
                .zip(job.replay())
                .map(|(trace, argv)| format!("{trace}\nreplay: {}", command_line(&argv)));
            let problem = format!("job `{}` {problem}", job.job);
            return Err(AssertError { problem, timeline: timeline.unwrap_or_default() });
        }
        Ok(self)
    }
}

fn bare_error(problem: String) -> AssertError {
    AssertError { problem, timeline: String::new() }
}
