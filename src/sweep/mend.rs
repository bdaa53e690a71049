//! Guesses why a run stopped short, and what would get the next one further.

use super::script::Runs;
use super::steer::Steering;
use super::tweaks::{Tweaks, Want};
use super::{Run, Script, Stop};
use crate::shell::{Command, Frame, TestKind};
use crate::trace::{ExitCause, Limit};

/// `tweaks`, changed to get past what ended `run`. `None` if nothing comes to mind.
pub fn mended(scripts: &[Script], tweaks: &Tweaks, run: &Run) -> Option<Tweaks> {
    let mut mended = tweaks.clone();
    if let Some(name) = wanted_variable(run) {
        Steering::new(&scripts[0], 0, &mut mended).make_environment(&name, &Want::anything());
    }
    // A script of the repository is mended before the step that called it.
    for (index, script) in scripts.iter().enumerate().rev() {
        for is_forcing in [false, true] {
            if mended == *tweaks {
                Steering::new(script, index, &mut mended).get_past(run, is_forcing);
            }
        }
    }
    (mended != *tweaks).then_some(mended)
}

/// The variable that the shell or `gh` has complained of.
fn wanted_variable(run: &Run) -> Option<String> {
    run.step().log.iter().rev().take(6).filter(|line| line.stderr).find_map(|line| {
        if line.text.contains("GH_TOKEN") {
            return Some("GH_TOKEN".into());
        }
        let mut fields = line.text.rsplit(": ");
        let (complaint, name) = (fields.next()?, fields.next()?);
        let is_variable =
            name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
                && line.text.contains(": line ");
        (["unbound variable", "parameter not set"].contains(&complaint) || is_variable)
            .then(|| name.split('[').next().unwrap_or(name).into())
    })
}

impl Steering<'_> {
    fn get_past(&mut self, run: &Run, is_forcing: bool) {
        let (script, step) = (self.script, run.step());
        if matches!(step.limit, Some(Limit::Calls(_))) || run.timed_out() {
            let lines =
                step.calls.iter().rev().take(3).filter_map(|call| script.line_of_call(call));
            let lines: Vec<u32> = lines
                .chain(step.sleeps.last().and_then(|sleep| sleep.line).filter(|_| script.is_step()))
                .collect();
            let repeated = lines
                .into_iter()
                .flat_map(|line| script.commands_at(line))
                .find_map(|it| script.hints.loops_around(it).next());
            return repeated.into_iter().for_each(|repeated| self.leave(repeated));
        }
        match run.stop_in(script) {
            Some(Stop { cause: ExitCause::Exit, command }) => self.get_past_exit(command),
            Some(Stop { command, .. }) => self.heal(command, is_forcing),
            None if !run.is_green() && script.is_step() => {
                // The status is that of the last command, or of the test before its `&&`.
                let Some(last) = script.hints.commands.iter().rfind(|it| {
                    !it.frames.iter().any(|frame| matches!(frame, Frame::Substitution(_)))
                }) else {
                    return;
                };
                self.reach(last);
                self.heal(last, is_forcing);
            }
            None => {}
        }
    }

    fn get_past_exit(&mut self, exit: &Command) {
        let before = self.tweaks.clone();
        self.avoid(exit);
        if *self.tweaks == before {
            // Giving up in or after a loop is avoided by leaving the loop sooner.
            let started =
                self.script.hints.loops.iter().rfind(|repeated| repeated.commands.start <= exit.id);
            started.into_iter().for_each(|repeated| self.leave(repeated));
        }
        if *self.tweaks == before {
            let earlier = self.script.hints.commands[..exit.id]
                .iter()
                .rfind(|it| it.runs_any(&["exit"]) && !super::script::is_failing_exit(it));
            earlier.into_iter().for_each(|way_out| self.reach(way_out));
        }
    }

    /// Has the pipeline that holds `failed`, and all that is substituted into it, succeed.
    fn heal(&mut self, failed: &Command, is_forcing: bool) {
        let script = self.script;
        let first = failed.frames.iter().find_map(|frame| match frame {
            Frame::Pipeline { left, .. } if !left.is_empty() => Some(left.start),
            _ => None,
        });
        let last = failed
            .all_words()
            .map(|word| word.commands.end)
            .chain([failed.id + 1, failed.script.end])
            .max()
            .unwrap_or_default();
        for command in script.hints.commands_in(&(first.unwrap_or(failed.id)..last)) {
            let is_filter = script
                .tests_of(command.id)
                .any(|test| matches!(test.kind, TestKind::Grep { .. } | TestKind::Jq(_)));
            let is_captured =
                command.frames.iter().any(|frame| matches!(frame, Frame::Substitution(_)));
            match script.runs(command) {
                Runs::RealTool if is_forcing && !command.runs_any(&["sleep"]) => {
                    self.force_status(command, true)
                }
                Runs::RealTool if is_filter && is_captured => {
                    self.output_of(command, &Want::anything())
                }
                Runs::RealTool if !is_filter => {}
                // An argument was empty, most likely.
                Runs::Fake | Runs::Unknown | Runs::Shell if is_forcing => {
                    command
                        .all_words()
                        .for_each(|word| self.make(word, command, &Want::anything()));
                }
                _ => self.status(command, true),
            }
        }
    }
}
