//! One step, in the runner's order: `env`, `if`, timeout, the work, then `continue-on-error`.

use std::time::Duration;

use super::contexts::{Outputs, Status};
use super::job::{Frame, JobRun};
use super::mock::{Cue, Given, course};
use super::settings::{flag, step_timeout};
use crate::expr::ExprError;
use crate::sandbox::{Launch, LaunchId};
use crate::trace::{Conclusion, StandIn, StepTrace};
use crate::workflow::{Step, StepKind};
use crate::{Error, Result};

/// Why a step's work did not get going.
pub enum Abort {
    /// GitHub fails the step with this message.
    Failed(String),
    /// GitHub would run it, but stepdrill cannot.
    Unsupported(String),
    /// The whole drill cannot go on.
    Drill(Error),
}

impl From<ExprError> for Abort {
    fn from(error: ExprError) -> Self {
        Self::Failed(format!("The template is not valid. {error}"))
    }
}

impl From<Error> for Abort {
    fn from(error: Error) -> Self {
        Self::Drill(error)
    }
}

/// When a step is stopped if it is still running, and why.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stop {
    pub at: Duration,
    pub why: Why,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Why {
    JobCancelled,
    /// The grace after the job's cancellation ran out.
    Killed,
    /// A `cancel` step named it.
    Asked,
    Timeout,
    /// The timeout of the step that uses its action.
    ActionTimeout,
}

pub enum Work {
    /// It ends so at that time.
    Timed(Conclusion, Duration),
    Script(LaunchId),
    /// It has ended so.
    Over(Conclusion),
    /// It was running when its stop came.
    Stopped,
}

/// A step that has been begun.
pub struct Underway<'s> {
    pub step: &'s Step,
    pub trace: StepTrace,
    pub work: Work,
    pub stop: Stop,
    pub in_background: bool,
    /// Its own `env`.
    pub env: Vec<(String, String)>,
    pub outputs: Outputs,
    pub continue_on_error: bool,
    /// Its last launch, which is kept only for a visit.
    pub launch: Option<Launch>,
}

fn blank_trace(file: &str, step: &Step) -> StepTrace {
    StepTrace {
        number: step.number,
        id: step.id.clone(),
        name: step.title(),
        file: file.into(),
        line: step.place.line,
        uses: match &step.kind {
            StepKind::Uses { uses, .. } => Some(uses.raw.clone()),
            _ => None,
        },
        ..StepTrace::default()
    }
}

pub fn skipped_steps(file: &str, steps: &[Step], why: &str) -> Vec<StepTrace> {
    let skipped = |step| StepTrace { skipped_because: Some(why.into()), ..blank_trace(file, step) };
    steps.iter().flat_map(Step::members).map(skipped).collect()
}

impl JobRun<'_, '_> {
    pub fn play_step(&mut self, frame: &mut Frame, step: &Step) -> Result<StepTrace> {
        let underway = self.begin(frame, step, false)?;
        let trace = self.finish(frame, underway)?;
        frame.merge(trace.conclusion);
        Ok(trace)
    }

    /// A step that has done nothing yet.
    pub fn fresh<'s>(&mut self, frame: &mut Frame, step: &'s Step) -> Result<Underway<'s>> {
        self.run.count()?;
        self.refresh(frame);
        Ok(Underway {
            step,
            trace: StepTrace { at: self.machine.now(), ..blank_trace(&frame.file, step) },
            work: Work::Over(Conclusion::Skipped),
            stop: Stop { at: self.kill_time(), why: Why::Killed },
            in_background: false,
            env: Vec::new(),
            outputs: Outputs::default(),
            continue_on_error: false,
            launch: None,
        })
    }

    /// Why no step at all can start any more.
    pub fn why_ended(&self) -> Option<&'static str> {
        if self.halted {
            return Some("a limit of stepdrill's ended the drill");
        }
        (self.cancelled && self.machine.now() >= self.kill_time())
            .then_some("the time that a cancelled job may take ran out")
    }

    pub fn begin<'s>(
        &mut self,
        frame: &mut Frame,
        step: &'s Step,
        in_background: bool,
    ) -> Result<Underway<'s>> {
        let mut underway = Underway { in_background, ..self.fresh(frame, step)? };
        underway.work = match self.start(frame, &mut underway) {
            Ok(work) => work,
            Err(Abort::Drill(error)) => return Err(error),
            Err(Abort::Failed(message)) => {
                underway.trace.messages.push(message);
                Work::Over(Conclusion::Failure)
            }
            Err(Abort::Unsupported(why)) if frame.alone => {
                return Err(Error::Unsupported(format!(
                    "{}:{}: {why}",
                    frame.file, step.place.line
                )));
            }
            Err(Abort::Unsupported(why)) => {
                self.doubtful = true;
                underway.outputs = Outputs::unknown();
                underway
                    .trace
                    .messages
                    .push(format!("{why}; give it an ending with --replace-step"));
                Work::Over(Conclusion::Inconclusive)
            }
        };
        Ok(underway)
    }

    fn start(&mut self, frame: &mut Frame, underway: &mut Underway<'_>) -> Result<Work, Abort> {
        let step = underway.step;
        let file = frame.file.clone();
        let starts_shell = step.as_run().is_some() || super::action::starts_shell(step);
        let cue = Cue {
            step: Some(step),
            file: &file,
            depth: frame.depth,
            starts_shell,
            ..self.assignment.cue()
        };
        let replacement = self.run.replacement(cue)?.or_else(|| frame.stand_in.take());
        if let Some(why) = self.why_ended() {
            underway.trace.skipped_because = Some(why.into());
            return Ok(Work::Over(Conclusion::Skipped));
        }

        underway.env = self.evaluate_env(&step.env, &frame.contexts)?;
        for (name, value) in &underway.env {
            frame.contexts.set(&["env", name], value.as_str());
        }
        if let Some(name) = step.name.as_ref().filter(|name| name.template.expr().is_some())
            && let Ok(name) = name.template.render(&mut self.view(&frame.contexts))
        {
            underway.trace.name = name;
        }
        if !frame.alone && !self.holds(frame, step)? {
            underway.trace.skipped_because = Some(self.why_skipped(frame, step));
            return Ok(Work::Over(Conclusion::Skipped));
        }
        let view = &mut self.view(&frame.contexts);
        underway.continue_on_error = flag(step.continue_on_error.as_ref(), view)?;
        underway.trace.timeout = step_timeout(step.timeout_minutes.as_ref(), view)?;
        underway.stop = self.stop_for(frame, underway);

        let given = replacement.or_else(|| (self.run.director)(cue));
        self.may_have_files |= starts_shell;
        match (given, &step.kind) {
            (Some(given), _) => self.start_given(frame, underway, given),
            (None, StepKind::Run(run)) => self.start_run(frame, underway, run),
            (None, StepKind::Uses { uses, with }) => self.start_action(frame, underway, uses, with),
            (None, _) => Ok(Work::Over(Conclusion::Success)),
        }
    }

    fn holds(&mut self, frame: &Frame, step: &Step) -> Result<bool, ExprError> {
        match &step.condition {
            Some(condition) => condition.condition.evaluate(&mut self.view(&frame.contexts)),
            None => Ok(frame.contexts.status.success),
        }
    }

    fn why_skipped(&self, frame: &Frame, step: &Step) -> String {
        let state = match frame.status {
            Conclusion::Success => None,
            Conclusion::Failure => Some("an earlier step failed"),
            _ if self.cancelled => Some(self.cancellation.cause.reason()),
            _ => Some("an earlier step was cancelled"),
        };
        let own = step.condition.as_ref().filter(|condition| {
            state.is_none() || condition.condition.written().calls_status_function()
        });
        match (own.map(|condition| condition.raw.trim()), state) {
            (Some(condition), Some(state)) => format!("`if: {condition}` is false: {state}"),
            (Some(condition), None) => format!("`if: {condition}` is false"),
            (None, state) => state.unwrap_or_default().into(),
        }
    }

    /// The first of its timeouts and the job's cancellation, which spares a step whose `if:` still holds.
    fn stop_for(&mut self, frame: &mut Frame, underway: &Underway<'_>) -> Stop {
        let now = self.machine.now();
        let is_spared = !underway.in_background
            && (self.cancelled || {
                let before = frame.contexts.status;
                frame.contexts.status = Status { success: false, failure: false, cancelled: true };
                let holds = self.holds(frame, underway.step).unwrap_or(false);
                frame.contexts.status = before;
                holds
            });
        let timeout = underway.trace.timeout.filter(|_| !self.run.scenario.lift_timeouts);
        let stops = [
            ((!is_spared).then(|| self.cancellation.at.max(now)), Why::JobCancelled),
            (timeout.map(|timeout| now + timeout), Why::Timeout),
            (frame.deadline, Why::ActionTimeout),
        ];
        stops
            .into_iter()
            .filter_map(|(at, why)| Some(Stop { at: at?, why }))
            .fold(underway.stop, Stop::min)
    }

    pub fn start_given(
        &mut self,
        frame: &mut Frame,
        underway: &mut Underway<'_>,
        given: Given,
    ) -> Result<Work, Abort> {
        underway.outputs.values = given.outputs;
        if let StandIn::Script(script) = given.ending {
            return self.start_instead(frame, underway, script);
        }
        let (outcome, takes) = course(&given.ending);
        let ends = self.machine.now().saturating_add(takes);
        underway.trace.mocked = true;
        underway.outputs.all_unknown = outcome == Conclusion::Success;
        if outcome == Conclusion::Skipped {
            underway.trace.skipped_because = Some("it was replaced".into());
        } else if outcome == Conclusion::Success && !self.is_overdue(underway.stop, ends) {
            self.check_out_for(frame, underway.step)?;
        }
        Ok(Work::Timed(outcome, ends))
    }

    /// Whether work that ends at that time is stopped first.
    pub fn is_overdue(&self, stop: Stop, ends: Duration) -> bool {
        match stop.why {
            Why::JobCancelled => self.cancellation.is_due(ends),
            Why::Asked => ends > stop.at,
            _ => ends >= stop.at,
        }
    }

    /// Waits for the step, and lets later steps see what it did. The frame's status is left alone.
    pub fn finish(&mut self, frame: &mut Frame, mut underway: Underway<'_>) -> Result<StepTrace> {
        let (outcome, ended) = match underway.work {
            Work::Over(outcome) => (Some(outcome), self.machine.now()),
            Work::Stopped => (None, self.machine.now()),
            Work::Timed(outcome, ends) => {
                let ended = ends.min(underway.stop.at).max(underway.trace.at);
                self.machine.wait(&[], ended)?;
                ((!self.is_overdue(underway.stop, ends)).then_some(outcome), ended)
            }
            Work::Script(id) => self.finish_script(frame, &mut underway, id)?,
        };
        let outcome = outcome.unwrap_or_else(|| self.stopped(&mut underway));
        let Underway { mut trace, mut outputs, .. } = underway;
        trace.took = ended.saturating_sub(trace.at);
        trace.outcome = outcome;
        trace.conclusion = match outcome {
            Conclusion::Failure if underway.continue_on_error => Conclusion::Success,
            _ => outcome,
        };
        self.stop_if_visited(&trace, underway.launch)?;
        if let Some(id) = &trace.id {
            if frame.depth == 0 && outcome != Conclusion::Skipped {
                self.run.add_given_outputs("steps", id, &mut outputs);
            }
            let seen = |it| if it == Conclusion::Inconclusive { Conclusion::Success } else { it };
            frame.contexts.set_step(id, [trace.outcome, trace.conclusion].map(seen), &outputs);
        }
        trace.outputs = outputs.to_map();
        Ok(trace)
    }

    fn stopped(&mut self, underway: &mut Underway<'_>) -> Conclusion {
        let trace = &mut underway.trace;
        let (name, minutes) = (&trace.name, trace.timeout.unwrap_or_default().as_secs() / 60);
        let why = underway.stop.why;
        trace.messages.push(match why {
            Why::Timeout if underway.in_background => {
                format!("The background step '{name}' has timed out after {minutes} minutes.")
            }
            Why::Timeout => format!("The action '{name}' has timed out after {minutes} minutes."),
            Why::ActionTimeout => "The action has timed out.".into(),
            Why::JobCancelled | Why::Killed | Why::Asked => "The operation was canceled.".into(),
        });
        underway.outputs.all_unknown = false;
        self.cancelled |= matches!(why, Why::JobCancelled | Why::Killed);
        trace.timed_out = matches!(why, Why::Timeout | Why::ActionTimeout);
        if trace.timed_out { Conclusion::Failure } else { Conclusion::Cancelled }
    }
}
