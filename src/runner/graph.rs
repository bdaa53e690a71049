//! A workflow's jobs, each when those that it needs have ended.
//!
//! Jobs are played one after another in real time, each from its own start on the run's clock.

use std::collections::HashMap;
use std::time::Duration;

use super::assignment::Cancellation;
use super::contexts::{Contexts, Outputs};
use super::mock::Cue;
use super::plan::{Needs, conclusion};
use super::run::Run;
use super::step::skipped_steps;
use crate::Result;
use crate::trace::{Conclusion, JobTrace};
use crate::workflow::{Document, Job, Workflow};

/// A workflow as the event or a calling job starts it.
#[derive(Clone)]
pub struct Invocation<'i> {
    pub document: &'i Document,
    pub file: &'i str,
    /// What goes before the ids of its jobs, and before their names.
    pub prefix: &'i str,
    pub name_prefix: &'i str,
    pub contexts: Contexts,
    pub start: Duration,
    pub cancellation: Option<Cancellation>,
    /// How many workflows call it.
    pub depth: usize,
}

impl Invocation<'_> {
    pub fn job_id(&self, job: &Job) -> String {
        format!("{}{}", self.prefix, job.id)
    }

    /// The trace of a job that has not started yet.
    pub fn trace(&self, job: Option<&Job>, name: &str) -> JobTrace {
        JobTrace {
            id: job.map(|job| self.job_id(job)),
            name: format!("{}{name}", self.name_prefix),
            file: self.file.into(),
            line: job.map_or(1, |job| job.place.line),
            at: self.start,
            ..JobTrace::default()
        }
    }

    /// A job that no runner ever takes.
    pub fn unstarted(&self, job: &Job, name: &str, result: Conclusion, why: String) -> Ended {
        let mut trace = self.trace(Some(job), name);
        trace.result = result;
        trace.steps = skipped_steps(self.file, job.steps(), "its job did not start");
        match result {
            Conclusion::Failure => trace.messages.push(why),
            _ => trace.skipped_because = Some(why),
        }
        Ended { traces: vec![trace], result, outputs: Outputs::default(), at: self.start }
    }
}

/// A leg, a job or a workflow that is over.
pub struct Ended {
    pub traces: Vec<JobTrace>,
    /// As the jobs that need it see it.
    pub result: Conclusion,
    pub outputs: Outputs,
    pub at: Duration,
}

impl Run<'_> {
    pub fn play_graph(
        &mut self,
        invocation: &Invocation<'_>,
        workflow: &Workflow,
    ) -> Result<(Ended, Needs)> {
        let mut needs = Needs::default();
        let mut played: HashMap<&str, Ended> = HashMap::new();
        let mut waiting: Vec<&Job> = workflow.jobs.iter().collect();
        while let Some(index) =
            waiting.iter().position(|job| job.needs.iter().all(|id| played.contains_key(&**id)))
        {
            let job = waiting.remove(index);
            let ends = job.needs.iter().filter_map(|id| played.get(&**id)).map(|need| need.at);
            let start = ends.fold(invocation.start, Duration::max);
            let mut ended =
                self.play_if_due(&Invocation { start, ..invocation.clone() }, job, &needs)?;
            self.add_given_outputs("needs", &invocation.job_id(job), &mut ended.outputs);
            needs.record_with(job, ended.result, std::mem::take(&mut ended.outputs));
            played.insert(&job.id, ended);
        }
        let in_order = workflow.jobs.iter().filter_map(|job| played.remove(&*job.id));
        Ok((self.combine(invocation.start, in_order.collect()), needs))
    }

    /// Several legs or jobs as one. Of two outputs, that of the last to end wins.
    pub fn combine(&mut self, start: Duration, parts: Vec<Ended>) -> Ended {
        let has_failure = parts.iter().any(|part| part.result == Conclusion::Failure);
        if has_failure && parts.iter().flat_map(|part| &part.traces).any(|job| job.timed_out) {
            self.note(
                "where one job fails and another times out, the whole counts as a failure; \
                 what GitHub reports is not known",
            );
        }
        let mut by_end: Vec<&Ended> = parts.iter().collect();
        by_end.sort_by_key(|part| part.at);
        let mut outputs = Outputs::default();
        by_end.iter().for_each(|part| outputs.merge(&part.outputs));
        Ended {
            result: conclusion(parts.iter().map(|part| part.result)),
            at: by_end.last().map_or(start, |part| part.at),
            outputs,
            traces: parts.into_iter().flat_map(|part| part.traces).collect(),
        }
    }

    fn play_if_due(
        &mut self,
        invocation: &Invocation<'_>,
        job: &Job,
        needs: &Needs,
    ) -> Result<Ended> {
        let name = job.name.as_ref().map_or(&job.id, |name| &name.raw);
        let unstarted = |result, why| Ok(invocation.unstarted(job, name, result, why));
        if job.needs.iter().any(|id| needs.result(id) == Some(Conclusion::Inconclusive)) {
            return unstarted(
                Conclusion::Inconclusive,
                "a job that it needs was not drilled".into(),
            );
        }
        let cancelled = invocation.cancellation.is_some_and(|it| it.is_due(invocation.start));
        let contexts = needs.contexts(&invocation.contexts, job, cancelled);
        let after_timeout =
            job.needs.iter().any(|id| needs.result(id) == Some(Conclusion::Cancelled));
        let tests_failure = job.condition.as_ref().is_some_and(|it| it.raw.contains("failure()"));
        if after_timeout && tests_failure && !cancelled && !contexts.status.failure {
            self.note(
                "a job's `failure()` is false after a job that it needs timed out; \
                 this is known from reports only",
            );
        }
        match self.planner.holds(job, &contexts) {
            Ok(true) => {}
            Ok(false) => {
                self.note_unreached_replacements(invocation, job)?;
                return unstarted(Conclusion::Skipped, why_skipped(job, needs, &contexts));
            }
            Err(error) => return unstarted(Conclusion::Failure, format!("Error in `if`: {error}")),
        }
        // The service asks a running job's `if` again, and leaves the job alone if it still holds.
        let cancellation = invocation.cancellation.filter(|_| {
            let contexts = needs.contexts(&invocation.contexts, job, true);
            !cancelled && !self.planner.holds(job, &contexts).unwrap_or(false)
        });
        self.play_legs(&Invocation { contexts, cancellation, ..invocation.clone() }, job)
    }

    /// A replacement for a job that is skipped, or for one of its steps, is no typing mistake.
    fn note_unreached_replacements(
        &mut self,
        invocation: &Invocation<'_>,
        job: &Job,
    ) -> Result<()> {
        let id = invocation.job_id(job);
        let steps = job.steps().iter().flat_map(|step| step.members()).map(Some);
        for step in steps.chain([None]) {
            let (job_id, job, file) = (Some(&*id), Some(job), invocation.file);
            self.replacement(Cue {
                job_id,
                job,
                leg: 0,
                step,
                file,
                depth: 0,
                starts_shell: false,
            })?;
        }
        Ok(())
    }
}

fn why_skipped(job: &Job, needs: &Needs, contexts: &Contexts) -> String {
    let needs_success =
        job.condition.as_ref().is_none_or(|it| !it.condition.written().calls_status_function());
    let results = job.needs.iter().filter_map(|id| Some((id, needs.result(id)?)));
    match (&job.condition, results.into_iter().find(|(_, it)| *it != Conclusion::Success)) {
        (Some(condition), _) if contexts.status.success || !needs_success => {
            format!("`if: {}` is false", condition.raw.trim())
        }
        _ if contexts.status.cancelled => "the run was cancelled".into(),
        (_, Some((id, result))) => format!("it needs `{id}`, whose result is {}", result.as_str()),
        _ => "a job further up its `needs` did not succeed".into(),
    }
}
