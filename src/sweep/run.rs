//! One drill of the step, and what can be read from it.

use super::Script;
use crate::shell::{Command, Frame};
use crate::trace::{Call, Conclusion, ExitCause, Scenario, StepTrace, Trace};

pub struct Run {
    pub scenario: Scenario,
    pub trace: Trace,
}

/// Where a script stopped before its end.
pub struct Stop<'a> {
    pub cause: ExitCause,
    pub command: &'a Command,
}

impl Run {
    /// `None` if the trace has no step.
    pub fn new(scenario: Scenario, trace: Trace) -> Option<Self> {
        trace.jobs.first()?.steps.first()?;
        Some(Self { scenario, trace })
    }

    pub fn step(&self) -> &StepTrace {
        &self.trace.jobs[0].steps[0]
    }

    pub fn is_green(&self) -> bool {
        self.step().outcome == Conclusion::Success
    }

    /// Whether it failed by itself, with no timeout and no limit of ours.
    pub fn is_red(&self) -> bool {
        self.step().outcome == Conclusion::Failure && !self.timed_out()
    }

    /// Whether the step's or the job's timeout ended it.
    pub fn timed_out(&self) -> bool {
        self.step().timed_out || self.trace.jobs[0].timed_out
    }

    /// Whether the runner found no end to a `name<<END` block.
    pub fn lacks_delimiter(&self) -> bool {
        self.step().messages.iter().any(|message| message.contains("delimiter not found"))
    }

    pub fn log(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.step().log.iter().map(|line| line.text.as_str())
    }

    /// Dash does not tell where it stopped. But a step that ends with the status of an untested call, right after it
    /// and before its own end, was ended by `-e`.
    fn killed_by_last_call<'a>(&self, script: &'a Script) -> Option<Stop<'a>> {
        let step = self.step();
        let call = step.calls.last().filter(|call| {
            self.is_red() && call.exit_code == step.exit_code && call.script.is_none()
        })?;
        let went_on = step.log.iter().any(|line| !line.stderr && line.order > call.order)
            || step.sleeps.iter().any(|it| it.order > call.order);
        let command = script
            .commands_at(call.line?)
            .find(|it| it.program() == Some(super::site::program_of(call)))?;
        let is_tested = |frame: &Frame| {
            matches!(
                frame,
                Frame::AndOr { .. }
                    | Frame::Condition { .. }
                    | Frame::Negation
                    | Frame::Function(_)
                    | Frame::Nested(_)
                    | Frame::Pipeline { .. }
            )
        };
        let is_last = command.id + 1 == script.hints.commands.len();
        (!went_on && !is_last && !command.frames.iter().any(is_tested))
            .then_some(Stop { cause: ExitCause::Errexit, command })
    }

    pub fn stop_in<'a>(&self, script: &'a Script) -> Option<Stop<'a>> {
        let step = self.step();
        let exit = match script.is_step() {
            true if step.early_exit.is_none() => return self.killed_by_last_call(script),
            true => step.early_exit.as_ref()?,
            false => &step.footprint.script_exits.iter().rfind(|(file, _)| *file == script.file)?.1,
        };
        // Bash prints a command its own way, and the script still has its `${{ }}`, so only the start is compared.
        let letters =
            |text: &str| text.chars().filter(|c| !c.is_whitespace()).take(40).collect::<Vec<_>>();
        let printed = letters(&exit.command);
        let likeness = |command: &&Command| {
            letters(script.source(command)).iter().zip(&printed).take_while(|(a, b)| a == b).count()
        };
        let on_line = script
            .commands_at(exit.line?)
            .rev()
            .max_by_key(likeness)
            .filter(|command| likeness(command) > 1);
        let anywhere = || {
            script
                .hints
                .commands
                .iter()
                .rev()
                .max_by_key(likeness)
                .filter(|command| likeness(command) >= printed.len().min(12))
        };
        let command =
            on_line.or_else(anywhere).or_else(|| script.commands_at(exit.line?).next())?;
        Some(Stop { cause: exit.cause, command })
    }
}

impl Script {
    /// Dash tells no lines, so the command whose words fit best is taken.
    fn likeliest_line(&self, call: &Call) -> Option<u32> {
        let fit = |command: &&Command| {
            let (fitting, stray): (Vec<_>, Vec<_>) =
                command.literal_words().partition(|word| call.argv.iter().any(|it| it == word));
            (stray.is_empty(), fitting.len())
        };
        let named = self
            .hints
            .commands
            .iter()
            .filter(|it| it.program() == Some(super::site::program_of(call)));
        named.rev().max_by_key(fit).map(|command| self.line_of(command))
    }

    /// The line of this script's file from which a call was made.
    pub fn line_of_call(&self, call: &Call) -> Option<u32> {
        match &call.script {
            Some(place) if !self.is_step() => (place.file == self.file)
                .then(|| place.line.or_else(|| self.likeliest_line(call)))
                .flatten(),
            _ => call.line.filter(|_| self.is_step()),
        }
    }
}
