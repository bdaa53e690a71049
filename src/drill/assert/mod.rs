//! Assertions on a trace. Drill files make the same ones.

mod attempts;
mod checks;
mod panicking;

use std::fmt;

#[cfg(feature = "cli")]
pub use attempts::{attempts_of, is_faulted};
pub(super) use panicking::or_panic;

use crate::suggest::did_you_mean;
use crate::trace::{JobTrace, StepTrace, Trace, visible};

/// Assertions on a run, or on some of its jobs or steps. Each must hold for all of those.
///
/// One that does not hold panics with the timeline, and has a `try_` twin that returns the error.
/// None holds if the drill was inconclusive or one of its faults matched nothing.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let trace = drill.fail("curl@trigger", "hang").run()?;
/// trace.assert().failure().ran("Alert").step("trigger").exit_code(28);
/// assert!(trace.assert().try_makes_advertised_attempts().is_err());
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Assert<'a> {
    trace: &'a Trace,
    focus: Focus<'a>,
    /// The focus, as a message names it.
    subject: String,
}

#[derive(Debug, Clone)]
enum Focus<'a> {
    Run,
    Jobs(Vec<&'a JobTrace>),
    Steps(Vec<Visit<'a>>),
}

/// A step, with the ids of itself and of the steps that enclose it.
#[derive(Debug, Clone)]
struct Visit<'a> {
    step: &'a StepTrace,
    ids: Vec<String>,
    nested: bool,
}

/// An assertion that did not hold. It displays as the problem and then the timeline.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
/// let error = drill.run()?.assert().try_failure().unwrap_err();
/// assert_eq!(error.problem, "the run ended in success, not failure");
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}\n\n{timeline}", visible(problem))]
#[non_exhaustive]
pub struct AssertError {
    /// What was expected, and what happened.
    pub problem: String,
    /// The drill's timeline.
    pub timeline: String,
}

impl fmt::Debug for AssertError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Trace {
    /// Starts a chain of assertions.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.run()?.assert().success().within("1s");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[must_use = "it asserts nothing by itself"]
    pub fn assert(&self) -> Assert<'_> {
        Assert { trace: self, focus: Focus::Run, subject: "the run".into() }
    }

    /// Why nothing can be concluded from this trace, if that is so.
    pub(crate) fn doubt(&self) -> Option<String> {
        if self.conclusion == crate::Conclusion::Inconclusive || self.inconclusive.is_some() {
            let why = self.inconclusive.as_deref().unwrap_or("a limit was reached");
            return Some(format!("the drill was inconclusive: {why}"));
        }
        let rules = self.unmatched.join("`, `");
        (!rules.is_empty()).then(|| format!("`{rules}` never matched, so it was not drilled"))
    }
}

impl<'a> Assert<'a> {
    /// [`job`](Self::job) without the panic.
    pub fn try_job(&self, job: &str) -> Result<Self, AssertError> {
        let names = |it: &'a JobTrace| it.id.as_deref().into_iter().chain([it.name.as_str()]);
        let mut jobs = self.jobs();
        jobs.retain(|it| names(it).any(|name| name.eq_ignore_ascii_case(job)));
        self.require(!jobs.is_empty(), || {
            let near = did_you_mean(job, self.jobs().into_iter().flat_map(names));
            format!("{} has no job `{job}`{near}", self.subject)
        })?;
        Ok(Self { trace: self.trace, focus: Focus::Jobs(jobs), subject: format!("job `{job}`") })
    }

    /// [`step`](Self::step) without the panic.
    pub fn try_step(&self, step: &str) -> Result<Self, AssertError> {
        let names = |it: &'a StepTrace| it.id.as_deref().into_iter().chain([it.name.as_str()]);
        let mut steps = self.visits();
        steps.retain(|it| {
            names(it.step).any(|name| name.eq_ignore_ascii_case(step))
                || (!it.nested && step.parse() == Ok(it.step.number))
        });
        self.require(!steps.is_empty(), || {
            let near = did_you_mean(step, self.steps().flat_map(names));
            format!("{} has no step `{step}`{near}", self.subject)
        })?;
        Ok(Self {
            trace: self.trace,
            focus: Focus::Steps(steps),
            subject: format!("step `{step}`"),
        })
    }

    fn jobs(&self) -> Vec<&'a JobTrace> {
        match &self.focus {
            Focus::Run => self.trace.jobs.iter().collect(),
            Focus::Jobs(jobs) => jobs.clone(),
            Focus::Steps(_) => Vec::new(),
        }
    }

    /// The steps in focus, each followed by those of its local action.
    fn visits(&self) -> Vec<Visit<'a>> {
        let mut pending: Vec<Visit<'a>> = match &self.focus {
            Focus::Steps(steps) => steps.clone(),
            _ => {
                let visit = |step: &'a StepTrace| Visit {
                    step,
                    ids: Vec::from_iter(step.id.clone()),
                    nested: false,
                };
                self.jobs().into_iter().flat_map(|job| &job.steps).map(visit).collect()
            }
        };
        pending.reverse();
        let mut visits = Vec::new();
        while let Some(outer) = pending.pop() {
            pending.extend(outer.step.steps.iter().rev().map(|step| Visit {
                step,
                ids: outer.ids.iter().chain(&step.id).cloned().collect(),
                nested: true,
            }));
            visits.push(outer);
        }
        visits
    }

    fn steps(&self) -> impl Iterator<Item = &'a StepTrace> + use<'a> {
        self.visits().into_iter().map(|visit| visit.step)
    }

    /// Every assertion passes through here, so none can pass on a doubtful trace.
    fn require(&self, holds: bool, problem: impl FnOnce() -> String) -> Result<&Self, AssertError> {
        match holds && self.trace.doubt().is_none() {
            true => Ok(self),
            false => Err(self.error(problem())),
        }
    }

    fn error(&self, problem: impl ToString) -> AssertError {
        let problem = self.trace.doubt().unwrap_or_else(|| problem.to_string());
        AssertError { problem, timeline: self.trace.to_string() }
    }
}
