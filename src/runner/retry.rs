//! `nick-fields/retry` and its forks, and what any retry action needs.

use std::time::Duration;

use super::action::With;
use super::job::{Frame, JobRun};
use super::script::Script;
use super::shell::Shell;
use super::step::{Abort, Underway, Work};
use crate::Result;
use crate::sandbox::{LaunchId, Reach, Signal};
use crate::trace::{Conclusion, Limit};

/// Where a retry action runs its commands.
pub struct Bench {
    pub shell: Shell,
    pub directory: String,
}

/// How one command ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Attempt {
    Exited(i32),
    /// It is still running at the action's own limit.
    Overdue(LaunchId),
    /// The step was stopped, or a limit of ours ended it.
    Stopped,
}

impl JobRun<'_, '_> {
    /// An input that is a script, with the lines that it has in the file.
    pub fn script_input(
        &mut self,
        frame: &Frame,
        with: &With<'_>,
        name: &str,
    ) -> Result<Option<Script>, Abort> {
        let Some(value) = with.get(name) else { return Ok(None) };
        Ok(Some(match with.node.get(name).and_then(|node| node.as_text()) {
            Some(text) => Script::render(text, &mut self.view(&frame.contexts))?,
            None => Script::at_line(value.into(), with.node.place.line),
        }))
    }

    /// Runs a command until it ends, `until` comes, or the step is stopped.
    pub fn attempt(
        &mut self,
        frame: &mut Frame,
        underway: &mut Underway<'_>,
        (bench, script): (&Bench, &Script),
        until: Duration,
    ) -> Result<Attempt> {
        self.name_command_files(frame, underway.step);
        let id = self.launch(frame, underway, &bench.shell, script, &bench.directory)?;
        self.machine.wait(&[id], until.min(underway.stop.at))?;
        let is_running = self.machine.is_running(id);
        if is_running && until < underway.stop.at {
            return Ok(Attempt::Overdue(id));
        }
        let exit_code = self.reap(frame, underway, id)?;
        let is_stopped =
            is_running || self.halted || self.is_overdue(underway.stop, self.machine.now());
        Ok(if is_stopped { Attempt::Stopped } else { Attempt::Exited(exit_code.unwrap_or(1)) })
    }

    /// Ends a command if it still runs, and adds what it did to the step.
    pub fn reap(
        &mut self,
        frame: &Frame,
        underway: &mut Underway<'_>,
        id: LaunchId,
    ) -> Result<Option<i32>> {
        let now = self.machine.now();
        self.machine.signal_at(now, id, Signal::Kill, Reach::Tree);
        let done = self.machine.finish(id, now)?;
        Ok(self.absorb(frame, underway, *done.finished).exit_code)
    }

    /// Waits until then. False if the step is stopped first.
    pub fn pause(&mut self, underway: &Underway<'_>, until: Duration) -> Result<bool> {
        self.machine.wait(&[], until.min(underway.stop.at))?;
        Ok(!self.halted && !self.is_overdue(underway.stop, until))
    }

    /// Whether our limit on a step's calls forbids this attempt.
    pub fn is_one_too_many(&mut self, underway: &mut Underway<'_>, attempt: u32) -> bool {
        let most = self.run.scenario.limits.calls;
        if attempt > most {
            self.halted = true;
            underway.trace.messages.push(Limit::Calls(most).to_string());
            underway.trace.limit = Some(Limit::Calls(most));
        }
        attempt > most
    }

    /// The work of a retry action that did not get to its end.
    pub fn cut_short(&self) -> Work {
        if self.halted { Work::Over(Conclusion::Inconclusive) } else { Work::Stopped }
    }

    pub fn play_retry(
        &mut self,
        frame: &mut Frame,
        underway: &mut Underway<'_>,
        with: &With<'_>,
    ) -> Result<Work, Abort> {
        let seconds = |name| with.count(name).map(|count| Duration::from_secs(count.into()));
        let Some(command) = self.script_input(frame, with, "command")? else {
            return Err(Abort::Failed("Input required and not supplied: command".into()));
        };
        let Some(timeout) =
            seconds("timeout_minutes").map(|it| it * 60).xor(seconds("timeout_seconds"))
        else {
            let why = "Must specify either timeout_minutes or timeout_seconds inputs";
            return Ok(self.give_up(underway, with, 1, why));
        };
        let later_command = self.script_input(frame, with, "new_command_on_retry")?;
        let between = self.script_input(frame, with, "on_retry_command")?;
        let is_windows = frame.contexts.get(&["runner", "os"]).as_str() == Some("Windows");
        let shell = with.get("shell").unwrap_or(if is_windows { "powershell" } else { "bash" });
        let bench = Bench {
            shell: self.shell(&format!("{shell} {{0}}"))?,
            directory: self.in_workspace(""),
        };
        let plain = Bench { shell: self.shell("sh {0}")?, directory: self.in_workspace("") };
        let wait = seconds("retry_wait_seconds").unwrap_or(Duration::from_secs(10));
        let poll = seconds("polling_interval_seconds").unwrap_or(Duration::from_secs(1));
        // The action looks at its child only once in each polling interval.
        let noticed =
            |after: Duration| poll * after.as_millis().div_ceil(poll.as_millis()).max(1) as u32;

        let attempts = with.count("max_attempts").unwrap_or(3);
        for number in 1..=attempts {
            if self.is_one_too_many(underway, number) {
                break;
            }
            self.say(&mut underway.trace, None, &format!("::group::Attempt {number}"));
            underway.outputs.insert("total_attempts", &number.to_string());
            let script = later_command.as_ref().filter(|_| number > 1).unwrap_or(&command);
            let start = self.machine.now();
            let attempt =
                self.attempt(frame, underway, (&bench, script), start + noticed(timeout))?;
            let seen = start + noticed(self.machine.now() - start);
            let (exit_code, reason) = match attempt {
                Attempt::Stopped => break,
                Attempt::Exited(0) if !self.pause(underway, seen)? => break,
                Attempt::Exited(0) => {
                    self.say(
                        &mut underway.trace,
                        None,
                        &format!("Command completed after {number} attempt(s)."),
                    );
                    underway.outputs.insert("exit_code", "0");
                    underway.trace.exit_code = Some(0);
                    return Ok(Work::Over(Conclusion::Success));
                }
                Attempt::Exited(code) => {
                    (Some(code), format!("Child_process exited with error code {code}"))
                }
                Attempt::Overdue(id) => {
                    self.machine.signal_at(seen, id, Signal::Terminate, Reach::Tree);
                    self.machine.wait(&[id], (seen + wait).min(underway.stop.at))?;
                    self.reap(frame, underway, id)?;
                    (None, format!("Timeout of {}ms hit", timeout.as_millis()))
                }
            };
            if !self.pause(underway, seen + wait)? {
                break;
            }
            if number == attempts {
                let why = format!("Final attempt failed. {reason}");
                return Ok(self.give_up(underway, with, exit_code.unwrap_or(1), &why));
            }
            let is_excluded = with.get("retry_on")
                == Some(if exit_code.is_some() { "timeout" } else { "error" })
                || with
                    .count("retry_on_exit_code")
                    .is_some_and(|only| exit_code != Some(only as i32));
            if is_excluded {
                return Ok(self.give_up(underway, with, exit_code.unwrap_or(1), &reason));
            }
            if let Some(script) = &between
                && self.attempt(frame, underway, (&plain, script), Duration::MAX)?
                    == Attempt::Stopped
            {
                break;
            }
            let level = (with.get("warning_on_retry") != Some("false")).then_some("warning");
            self.say(
                &mut underway.trace,
                level,
                &format!("Attempt {number} failed. Reason: {reason}"),
            );
        }
        Ok(self.cut_short())
    }

    fn give_up(
        &mut self,
        underway: &mut Underway<'_>,
        with: &With<'_>,
        exit_code: i32,
        why: &str,
    ) -> Work {
        let goes_on =
            with.get("continue_on_error").is_some_and(|it| it.eq_ignore_ascii_case("true"));
        self.say(&mut underway.trace, Some(if goes_on { "warning" } else { "error" }), why);
        underway.outputs.insert("exit_error", why);
        underway.outputs.insert("exit_code", &exit_code.to_string());
        underway.trace.exit_code = Some(if goes_on { 0 } else { exit_code });
        Work::Over(if goes_on { Conclusion::Success } else { Conclusion::Failure })
    }
}
