//! `Wandalen/wretry.action`, which retries a command or another action.

use std::time::Duration;

use super::action::With;
use super::contexts::Outputs;
use super::job::{Frame, JobRun};
use super::mock::course;
use super::retry::{Attempt, Bench};
use super::step::{Abort, Underway, Work};
use crate::expr::Expr;
use crate::trace::{Conclusion, StandIn};

impl JobRun<'_, '_> {
    pub fn play_wretry(
        &mut self,
        frame: &mut Frame,
        underway: &mut Underway<'_>,
        with: &With<'_>,
    ) -> Result<Work, Abort> {
        let command = self.script_input(frame, with, "command")?;
        let action = with.get("action").map(|raw| raw.split('@').next().unwrap_or(raw));
        if command.is_some() == action.is_some() {
            return Err(Abort::Failed("Give either an action or a command to retry".into()));
        }
        let before_retry = self.script_input(frame, with, "pre_retry_command")?;
        let directory = self.in_workspace(with.get("current_path").unwrap_or_default());
        let bench = Bench { shell: self.shell("bash")?, directory };
        let millis = |name| with.count(name).map(|count| Duration::from_millis(count.into()));
        let until = millis("time_out").map_or(Duration::MAX, |limit| self.machine.now() + limit);

        let mut made = 0;
        while made < with.count("attempt_limit").unwrap_or(2) && self.machine.now() < until {
            if self.is_one_too_many(underway, made + 1) {
                return Ok(self.cut_short());
            }
            if made > 0 {
                if !self.may_retry(frame, underway, with)? {
                    break;
                }
                let resume = self.machine.now() + millis("attempt_delay").unwrap_or_default();
                if !self.pause(underway, resume.min(until))? {
                    return Ok(self.cut_short());
                }
                if resume >= until {
                    break;
                }
                if let Some(script) = &before_retry {
                    match self.limited_attempt(frame, underway, (&bench, script), until)? {
                        Some(true) => {}
                        Some(false) => break,
                        None => return Ok(self.cut_short()),
                    }
                }
            }
            made += 1;
            underway.outputs = Outputs::default();
            let succeeded = match &command {
                Some(script) => self.limited_attempt(frame, underway, (&bench, script), until)?,
                None => {
                    self.mocked_attempt(frame, underway, (action.unwrap_or_default(), with), until)?
                }
            };
            match succeeded {
                None => return Ok(self.cut_short()),
                Some(true) => return Ok(conclude(underway, Conclusion::Success)),
                Some(false) => {}
            }
        }
        self.say(
            &mut underway.trace,
            Some("error"),
            &format!("Attempts exhausted, made {made} attempts"),
        );
        Ok(conclude(underway, Conclusion::Failure))
    }

    /// Whether it succeeded by `until`. `None` if the step was stopped.
    fn limited_attempt(
        &mut self,
        frame: &mut Frame,
        underway: &mut Underway<'_>,
        command: (&Bench, &super::script::Script),
        until: Duration,
    ) -> Result<Option<bool>, Abort> {
        Ok(match self.attempt(frame, underway, command, until)? {
            Attempt::Exited(code) => Some(code == 0),
            Attempt::Overdue(id) => self.reap(frame, underway, id).map(|_| Some(false))?,
            Attempt::Stopped => None,
        })
    }

    /// The same for an action, which `fail` rules can name.
    fn mocked_attempt(
        &mut self,
        frame: &Frame,
        underway: &mut Underway<'_>,
        (action, with): (&str, &With<'_>),
        until: Duration,
    ) -> Result<Option<bool>, Abort> {
        let fault = self.fault_for(frame, underway.step, action, with);
        let (outcome, takes) = course(&fault.unwrap_or(StandIn::Success(Duration::ZERO)));
        let ends = self.machine.now().saturating_add(takes);
        let succeeded = outcome == Conclusion::Success && ends <= until;
        underway.outputs.all_unknown = succeeded;
        if succeeded && action.to_ascii_lowercase().contains("checkout") {
            self.check_out("");
        }
        Ok(self.pause(underway, ends.min(until))?.then_some(succeeded))
    }

    /// `retry_condition`, in which `steps._this` is the attempt that has just failed.
    fn may_retry(
        &mut self,
        frame: &Frame,
        underway: &Underway<'_>,
        with: &With<'_>,
    ) -> Result<bool, Abort> {
        let Some(condition) = with.get("retry_condition") else { return Ok(true) };
        let mut contexts = frame.contexts.clone();
        contexts.set_outputs("steps", "_this", &underway.outputs);
        Ok(Expr::parse(condition)?.evaluate(&mut self.view(&contexts))?.truthy())
    }
}

/// The action hands on the last attempt's outputs as one JSON object.
fn conclude(underway: &mut Underway<'_>, outcome: Conclusion) -> Work {
    if !underway.outputs.all_unknown {
        let json = serde_json::Value::from(underway.outputs.to_value()).to_string();
        underway.outputs.values = vec![("outputs".into(), json)];
    }
    underway.trace.exit_code = Some(i32::from(outcome != Conclusion::Success));
    Work::Over(outcome)
}
