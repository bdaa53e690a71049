//! A drill that has been played.

use crate::drill::{attempts_of, is_faulted, masked_replay_argv};
use crate::shell::Hints;
use crate::trace::{Conclusion, JobTrace, Scenario, StepTrace, Trace, command_line};
use crate::workflow::{Document, Repository};
use crate::{Result, runner};

#[derive(Clone)]
pub struct Seen<'a> {
    pub repository: &'a Repository,
    pub document: &'a Document,
    pub scenario: Scenario,
    pub trace: Trace,
}

/// A step, and then those of its local action.
pub fn with_inner(step: &StepTrace) -> Vec<&StepTrace> {
    std::iter::once(step).chain(step.steps.iter().flat_map(with_inner)).collect()
}

impl<'a> Seen<'a> {
    pub fn play(
        repository: &'a Repository,
        document: &'a Document,
        scenario: Scenario,
    ) -> Result<Self> {
        let trace = runner::play(repository, document, &scenario)?;
        Ok(Self { repository, document, scenario, trace })
    }

    pub(super) fn again(&self, scenario: Scenario) -> Result<Self> {
        Self::play(self.repository, self.document, scenario)
    }

    pub fn steps(&self) -> impl Iterator<Item = (&JobTrace, &StepTrace)> {
        self.trace
            .jobs
            .iter()
            .flat_map(|job| job.steps.iter().flat_map(with_inner).map(move |step| (job, step)))
    }

    /// The first script that failed or was stopped, or else the one with a fault, or else the last.
    pub fn last_script(&self) -> Option<&StepTrace> {
        let scripts = || self.steps().map(|(_, step)| step).filter(|step| step.script.is_some());
        let ending = |wanted| scripts().find(|step| step.outcome == wanted);
        [Conclusion::Failure, Conclusion::Inconclusive, Conclusion::Cancelled]
            .into_iter()
            .find_map(ending)
            .or_else(|| self.faulted().map(|(_, step)| step))
            .or_else(|| scripts().last())
    }

    /// The first step with a call that got a fault.
    pub(super) fn faulted(&self) -> Option<(&JobTrace, &StepTrace)> {
        self.steps().find(|(_, step)| step.calls.iter().any(is_faulted))
    }

    /// How often a step tried its faulted command, and the number that it advertises for that command.
    pub(super) fn attempts(&self, step: &StepTrace) -> Option<(usize, Option<usize>)> {
        let (made, promised) = attempts_of(step)?;
        // An `Attempt 1/3` in the log may be about a loop that has ended before the call.
        let follows_loop = || {
            let line =
                step.calls.iter().find(|call| is_faulted(call) && call.script.is_none())?.line?;
            let mut own = self.document.steps().into_iter().map(|(_, it)| it);
            let text = &own
                .find(|it| it.place.line == step.line && step.file == self.trace.file)?
                .as_run()?
                .script;
            let hints = Hints::of(&text.raw);
            let repeated = hints.loops.iter().flat_map(|each| hints.reached_from(&each.commands));
            let lines = repeated.map(|it| text.file_line(it.span.lines.1)).max()?;
            let is_wrapped = hints.commands.iter().any(|it| {
                text.file_line(it.span.lines.0) == line
                    && (it.function().is_some() || hints.function_called(it).is_some())
            });
            Some(line > lines && !is_wrapped)
        };
        Some((made, promised.filter(|_| made > 1 || follows_loop() != Some(true))))
    }

    /// The workflow's bare name where that finds it, or else its path.
    pub fn workflow(&self) -> &str {
        let file = &self.trace.file;
        file.strip_prefix(".github/workflows/").unwrap_or(file)
    }

    /// The command that plays it again.
    pub fn command(&self) -> String {
        command_line(&masked_replay_argv(self.workflow(), &self.scenario))
    }
}
