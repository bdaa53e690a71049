//! Endings that stand in for steps and jobs, from the scenario or from the caller.

use std::time::Duration;

use super::contexts::Outputs;
use super::given::{given, given_at};
use super::run::Run;
use crate::Result;
use crate::trace::{Conclusion, StandIn};
use crate::workflow::{Job, Step};

/// Decides how a job or a step ends. `None` plays it for real.
///
/// It is asked again when fail-fast makes a leg play a second time, and must answer the same.
pub type Director<'a> = dyn FnMut(Cue<'_>) -> Option<Given> + 'a;

/// A job or a step whose `if:` holds, and that is about to start.
#[derive(Debug, Clone, Copy)]
pub struct Cue<'a> {
    /// As [`JobTrace::id`](crate::trace::JobTrace::id) has it.
    pub job_id: Option<&'a str>,
    pub job: Option<&'a Job>,
    /// The matrix leg, counted from 0.
    pub leg: usize,
    /// `None` when the question is about the whole job.
    pub step: Option<&'a Step>,
    /// The file that holds it, relative to the repository.
    pub file: &'a str,
    /// How many local actions enclose the step.
    pub depth: usize,
    /// Whether playing it for real starts a shell: a `run:` step, or a retry action's command.
    pub starts_shell: bool,
}

/// A given ending. If it is a success, outputs that are not given are invented on use.
#[derive(Debug, Clone, PartialEq)]
pub struct Given {
    pub ending: StandIn,
    pub outputs: Vec<(String, String)>,
}

impl From<StandIn> for Given {
    fn from(ending: StandIn) -> Self {
        Self { ending, outputs: Vec::new() }
    }
}

/// How a stand-in ends if nothing stops it, and after how long. A script's ending is not known.
pub fn course(ending: &StandIn) -> (Conclusion, Duration) {
    match ending {
        StandIn::Success(after) => (Conclusion::Success, *after),
        StandIn::Failure(after) => (Conclusion::Failure, *after),
        StandIn::Hang => (Conclusion::Cancelled, Duration::MAX),
        StandIn::Cancelled => (Conclusion::Cancelled, Duration::ZERO),
        StandIn::Skipped => (Conclusion::Skipped, Duration::ZERO),
        StandIn::Script(_) => (Conclusion::Inconclusive, Duration::ZERO),
    }
}

/// Whether `STEP` or `JOB/STEP` names the step. Only a job's own steps go by number.
pub fn names_step(wanted: &str, job_id: Option<&str>, step: &Step, depth: usize) -> bool {
    let in_job = job_id.and_then(|id| wanted.strip_prefix(id)?.strip_prefix('/'));
    std::iter::once(wanted).chain(in_job).any(|wanted| {
        step.id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(wanted))
            || (depth == 0 && wanted.parse() == Ok(step.number))
            || step.title().eq_ignore_ascii_case(wanted)
    })
}

impl Run<'_> {
    /// The scenario's replacement for a step or a job.
    pub fn replacement(&mut self, cue: Cue<'_>) -> Result<Option<Given>> {
        let scenario = self.scenario;
        let (replacements, set) = match cue.step {
            Some(step) => {
                let id = step.id.as_deref().filter(|_| cue.depth == 0);
                let set = |key| given_at(scenario, &["steps", id?, key]);
                (&scenario.replace_step, set("outcome").or_else(|| set("conclusion")))
            }
            None => {
                let set = cue.job_id.and_then(|id| given_at(scenario, &["needs", id, "result"]));
                (&scenario.replace_job, set)
            }
        };
        let mut ending = set.map(str::parse::<StandIn>).transpose()?;
        for (wanted, stand_in) in replacements {
            let is_meant = match cue.step {
                Some(step) => names_step(wanted, cue.job_id, step, cue.depth),
                None => cue.job_id.is_some_and(|id| id.eq_ignore_ascii_case(wanted)),
            };
            if is_meant {
                self.replaced.insert(wanted);
                ending = Some(stand_in.clone());
            }
        }
        Ok(ending.map(Given::from))
    }

    /// Adds the outputs that the scenario sets at `CONTEXT.ID.outputs`.
    pub fn add_given_outputs(&self, context: &str, id: &str, outputs: &mut Outputs) {
        for (name, value) in given(self.scenario, &[context, id, "outputs"]) {
            outputs.insert(&name.join("."), value);
        }
    }
}
