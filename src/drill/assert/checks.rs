//! What each assertion checks.

use std::time::Duration;

use predicates::Predicate;

use super::attempts::Retry;
use super::{Assert, AssertError, Focus, Visit};
use crate::drill::{IntoPredicate, IntoValue};
use crate::trace::{Conclusion, Match, Origin, StepTrace, counted, format_duration};

type Checked<T> = Result<T, AssertError>;

impl<'a> Assert<'a> {
    /// [`success`](Self::success) without the panic.
    pub fn try_success(&self) -> Checked<&Self> {
        self.try_conclusion(Conclusion::Success)
    }

    /// [`failure`](Self::failure) without the panic.
    pub fn try_failure(&self) -> Checked<&Self> {
        self.try_conclusion(Conclusion::Failure)
    }

    /// [`cancelled`](Self::cancelled) without the panic.
    pub fn try_cancelled(&self) -> Checked<&Self> {
        self.try_conclusion(Conclusion::Cancelled)
    }

    /// [`conclusion`](Self::conclusion) without the panic.
    pub fn try_conclusion(&self, expected: Conclusion) -> Checked<&Self> {
        self.ends_in(expected, |step| step.conclusion)
    }

    /// [`outcome`](Self::outcome) without the panic.
    pub fn try_outcome(&self, expected: Conclusion) -> Checked<&Self> {
        self.ends_in(expected, |step| step.outcome)
    }

    /// [`exit_code`](Self::exit_code) without the panic.
    pub fn try_exit_code<P: Predicate<i32>>(
        &self,
        expected: impl IntoPredicate<i32, P>,
    ) -> Checked<&Self> {
        let scripts =
            || self.steps().filter(|step| step.script.is_some() || step.exit_code.is_some());
        let step = scripts()
            .find(|step| matches!(step.outcome, Conclusion::Failure | Conclusion::Cancelled))
            .or_else(|| scripts().last())
            .ok_or_else(|| {
                self.error(format!("{} ran no script, so it has no exit code", self.subject))
            })?;
        let status = step
            .exit_code
            .ok_or_else(|| self.error(format!("step `{}` never exited", step.name)))?;
        self.satisfies(&status, expected, format!("step `{}` exited with {status}", step.name))
    }

    /// [`log`](Self::log) without the panic.
    pub fn try_log(&self, expected: impl Predicate<str>) -> Checked<&Self> {
        let lines = self.steps().flat_map(|step| &step.log);
        let log: String = lines.flat_map(|line| [line.text.as_str(), "\n"]).collect();
        self.require(expected.eval(&log), || {
            format!(
                "the log of {} is not as expected: {}",
                self.subject,
                describe(&expected, "log")
            )
        })
    }

    /// [`calls`](Self::calls) without the panic.
    pub fn try_calls<P: Predicate<usize>>(
        &self,
        calls: &str,
        expected: impl IntoPredicate<usize, P>,
    ) -> Checked<&Self> {
        let target: Match = calls.parse().map_err(|error| self.error(error))?;
        // Without this, "no calls" would hold for a misspelt step.
        if let Some(crate::trace::Place::Step(id)) = &target.place {
            self.trace.assert().try_step(id)?;
        }
        let count = self.visits().iter().map(|visit| visit.count(&target)).sum();
        let found = format!("{} made {} of `{calls}`", self.subject, counted(count, "call"));
        self.satisfies(&count, expected, found)
    }

    /// [`attempts`](Self::attempts) without the panic.
    pub fn try_attempts<P: Predicate<usize>>(
        &self,
        expected: impl IntoPredicate<usize, P>,
    ) -> Checked<&Self> {
        let expected = expected.into_predicate();
        for retry in self.retries()? {
            self.require(expected.eval(&retry.made), || {
                format!("{retry}; expected {}", describe(&expected, "it"))
            })?;
        }
        Ok(self)
    }

    /// [`makes_advertised_attempts`](Self::makes_advertised_attempts) without the panic.
    pub fn try_makes_advertised_attempts(&self) -> Checked<&Self> {
        for retry in self.retries()? {
            self.require(retry.keeps_promise(), || match &retry.promise {
                Some(promise) => format!("{retry}, but {promise}"),
                None => format!(
                    "{retry} and advertises no number: it prints nothing like `Attempt 1/3`, and \
                     no loop with a known bound is around the call"
                ),
            })?;
        }
        Ok(self)
    }

    /// [`output`](Self::output) without the panic.
    pub fn try_output<P: Predicate<str>>(
        &self,
        name: &str,
        expected: impl IntoPredicate<str, P>,
    ) -> Checked<&Self> {
        let of_steps = self.steps().flat_map(|step| &step.outputs);
        let outputs: Vec<_> =
            of_steps.chain(self.jobs().into_iter().flat_map(|job| &job.outputs)).collect();
        let (_, value) =
            outputs.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).ok_or_else(|| {
                let near =
                    crate::suggest::did_you_mean(name, outputs.iter().map(|(key, _)| key.as_str()));
                self.error(format!("{} has no output `{name}`{near}", self.subject))
            })?;
        self.satisfies(value.as_str(), expected, format!("output `{name}` is {value:?}"))
    }

    /// [`ran`](Self::ran) without the panic.
    pub fn try_ran(&self, name: &str) -> Checked<&Self> {
        let named = self.step_or_job(name)?;
        let skipped = named.endings(|step| step.outcome).contains(&Conclusion::Skipped);
        self.require(!skipped, || format!("{} was skipped", named.subject))
    }

    /// [`skipped`](Self::skipped) without the panic.
    pub fn try_skipped(&self, name: &str) -> Checked<&Self> {
        let named = self.step_or_job(name)?;
        let skipped =
            named.endings(|step| step.outcome).iter().all(|it| *it == Conclusion::Skipped);
        self.require(skipped, || format!("{} ran", named.subject))
    }

    /// [`within`](Self::within) without the panic.
    pub fn try_within(&self, time: impl IntoValue<Duration>) -> Checked<&Self> {
        self.lasts(time, Duration::le, "more than")
    }

    /// [`at_least`](Self::at_least) without the panic.
    pub fn try_at_least(&self, time: impl IntoValue<Duration>) -> Checked<&Self> {
        self.lasts(time, Duration::ge, "less than")
    }

    /// [`takes`](Self::takes) without the panic.
    pub fn try_takes(&self, time: impl IntoValue<Duration>) -> Checked<&Self> {
        self.lasts(time, Duration::eq, "not")
    }

    fn satisfies<T: ?Sized, P: Predicate<T>>(
        &self,
        value: &T,
        expected: impl IntoPredicate<T, P>,
        found: String,
    ) -> Checked<&Self> {
        let expected = expected.into_predicate();
        self.require(expected.eval(value), || {
            format!("{found}; expected {}", describe(&expected, "it"))
        })
    }

    fn step_or_job(&self, name: &str) -> Checked<Self> {
        self.try_step(name).or_else(|error| self.try_job(name).or(Err(error)))
    }

    fn retries(&self) -> Checked<Vec<Retry<'a>>> {
        let retries = Retry::among(self.steps().collect());
        self.require(!retries.is_empty(), || {
            format!("{} made no faked call to count", self.subject)
        })?;
        Ok(retries)
    }

    fn endings(&self, of_step: fn(&StepTrace) -> Conclusion) -> Vec<Conclusion> {
        match &self.focus {
            Focus::Run => vec![self.trace.conclusion],
            Focus::Jobs(jobs) => jobs.iter().map(|job| job.result).collect(),
            Focus::Steps(steps) => steps.iter().map(|visit| of_step(visit.step)).collect(),
        }
    }

    fn ends_in(
        &self,
        expected: Conclusion,
        of_step: fn(&StepTrace) -> Conclusion,
    ) -> Checked<&Self> {
        self.endings(of_step).into_iter().try_fold(self, |_, ending| {
            self.require(ending == expected, || {
                format!("{} ended in {}, not {}", self.subject, ending.as_str(), expected.as_str())
            })
        })
    }

    fn lasts(
        &self,
        time: impl IntoValue<Duration>,
        holds: fn(&Duration, &Duration) -> bool,
        otherwise: &str,
    ) -> Checked<&Self> {
        let time = time.into_value().map_err(|error| self.error(error))?;
        let times = match &self.focus {
            Focus::Run => vec![self.trace.elapsed],
            Focus::Jobs(jobs) => jobs.iter().map(|job| job.took).collect(),
            Focus::Steps(steps) => steps.iter().map(|visit| visit.step.took).collect(),
        };
        times.into_iter().try_fold(self, |_, took| {
            self.require(holds(&took, &time), || {
                let [took, time] = [took, time].map(format_duration);
                format!("{} took {took}, {otherwise} {time}", self.subject)
            })
        })
    }
}

impl Visit<'_> {
    /// The step's calls that match, and the step itself if it ran a matching action.
    fn count(&self, target: &Match) -> usize {
        let step = self.step;
        let origin = |line: Option<u32>| Origin {
            step_ids: &self.ids,
            lines: line.map(|line| (line, line)),
        };
        let action = step.uses.iter().filter(|_| step.outcome != Conclusion::Skipped);
        let action = action.map(|uses| [uses.split('@').next().unwrap_or(uses).to_owned()]);
        step.calls.iter().filter(|call| target.matches(&call.argv, origin(call.line))).count()
            + action.filter(|argv| target.matches(argv, origin(Some(step.line)))).count()
    }
}

/// A predicate's own words, which call what it tests `var`.
fn describe(predicate: &impl std::fmt::Display, name: &str) -> String {
    let text = predicate.to_string();
    if let Some(value) = text.strip_prefix("var == ") {
        return value.into();
    }
    match text.split_once("var") {
        Some((before, after)) if !before.contains(char::is_alphanumeric) => {
            format!("{before}{name}{after}")
        }
        _ => text,
    }
}
