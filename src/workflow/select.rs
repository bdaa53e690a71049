//! Finding the job or the step that a user names.

use std::borrow::Cow;

use super::{Document, Job, Step, StepKind};
use crate::suggest::did_you_mean;
use crate::{Error, Result};

const MOST_LISTED: usize = 12;

/// One step, to be drilled alone.
#[derive(Debug, Clone)]
pub struct Selected<'a> {
    /// Absent in a composite action.
    pub job: Option<&'a Job>,
    /// Owned when markers cut its script down. It need not be a `run:` step.
    pub step: Cow<'a, Step>,
}

impl Selected<'_> {
    /// For callers that need a script: the error says what the step is instead.
    pub fn require_script(&self) -> Result<()> {
        let instead = match &self.step.kind {
            StepKind::Run(_) => return Ok(()),
            StepKind::Uses { uses, .. } => format!("it uses `{}`", uses.raw),
            _ => "it only controls other steps".to_owned(),
        };
        let step = describe(self.job, &self.step);
        Err(Error::Usage(format!("{step} has no `run:` script: {instead}")))
    }
}

impl Document {
    /// The job with this id, or else the only one with this name.
    pub fn select_job(&self, wanted: &str) -> Result<&Job> {
        let Some(workflow) = self.as_workflow() else {
            return Err(self.usage(format!("an action has no jobs, so no job `{wanted}`")));
        };
        let is_named = |job: &&Job| job.name.as_ref().is_some_and(|name| name.raw == wanted);
        let named: Vec<_> = workflow.jobs.iter().filter(is_named).collect();
        match (workflow.job(wanted), named.as_slice()) {
            (Some(job), _) | (None, &[job]) => Ok(job),
            _ => {
                let ids = || workflow.jobs.iter().map(|job| job.id.as_str());
                let (near, all) = (did_you_mean(wanted, ids()), list(ids().map(str::to_owned)));
                Err(self.usage(format!("no job `{wanted}`{near}\nThe jobs are:{all}")))
            }
        }
    }

    /// The one step with this id, else this number, else this name, in `job` or in any job.
    pub fn select_step(&self, job: Option<&str>, wanted: &str) -> Result<Selected<'_>> {
        let steps = self.steps_in(job)?;
        let tests: [&dyn Fn(&Step) -> bool; 4] = [
            &|step| step.id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(wanted)),
            &|step| wanted.parse() == Ok(step.number),
            &|step| step.title() == wanted,
            &|step| step.title().trim().to_lowercase() == wanted.trim().to_lowercase(),
        ];
        for test in tests {
            let found: Vec<_> = steps.iter().copied().filter(|(_, step)| test(step)).collect();
            match found.as_slice() {
                [] => {}
                &[(job, step)] => return Ok(Selected { job, step: Cow::Borrowed(step) }),
                several => {
                    return Err(self.usage(format!(
                        "`{wanted}` fits {} steps; give the job and the step's number:{}",
                        several.len(),
                        list_steps(several)
                    )));
                }
            }
        }
        let names: Vec<_> = steps
            .iter()
            .flat_map(|(_, step)| step.id.clone().into_iter().chain([step.title()]))
            .collect();
        let near = did_you_mean(wanted, names.iter().map(String::as_str));
        Err(self.usage(format!("no step `{wanted}`{near}\nThe steps are:{}", list_steps(&steps))))
    }

    /// The steps of one job, or of all. There is at least one.
    pub(super) fn steps_in(&self, job: Option<&str>) -> Result<Vec<(Option<&Job>, &Step)>> {
        let mut steps = self.steps();
        let mut holder = "the file".to_owned();
        if let Some(wanted) = job {
            let id = &self.select_job(wanted)?.id;
            steps.retain(|(job, _)| job.is_some_and(|job| job.id == *id));
            holder = format!("job `{id}`");
        }
        if steps.is_empty() {
            return Err(self.usage(format!("{holder} has no steps of its own")));
        }
        Ok(steps)
    }

    pub(super) fn usage(&self, message: String) -> Error {
        Error::Usage(format!("{}: {message}", self.path().display()))
    }
}

fn describe(job: Option<&Job>, step: &Step) -> String {
    let job = job.map(|job| format!("job {}, ", job.id)).unwrap_or_default();
    let id = step.id.as_ref().map(|id| format!("id {id}, ")).unwrap_or_default();
    format!("{job}step {}: {} ({id}line {})", step.number, step.title(), step.place.line)
}

pub(super) fn list_steps(steps: &[(Option<&Job>, &Step)]) -> String {
    list(steps.iter().map(|(job, step)| describe(*job, step)))
}

/// Indented lines to end a message with.
pub(super) fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
    let lines = items.take(MOST_LISTED).chain(more.map(|more| format!("and {more} more")));
    lines.map(|line| format!("\n  {line}")).collect()
}
