//! One leg of a job as the service hands it out, and takes its result back.

use std::time::Duration;

use super::contexts::Outputs;
use super::graph::{Ended, Invocation};
use super::mock::Cue;
use super::settings::{LONGEST_RUN, Settings};
use crate::trace::{Conclusion, JobTrace};
use crate::workflow::Job;

/// When a job is told to stop, and why.
#[derive(Debug, Clone, Copy)]
pub struct Cancellation {
    pub at: Duration,
    pub cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Timeout,
    Run,
    FailFast,
}

impl Cancellation {
    /// Legs often end in the same virtual instant, and one's failure does not undo the others.
    pub fn is_due(self, now: Duration) -> bool {
        now > self.at || (now == self.at && self.cause != Cause::FailFast)
    }
}

impl Cause {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Timeout => "the job timed out",
            Self::Run => "the run was cancelled",
            Self::FailFast => "fail-fast cancelled it when another leg failed",
        }
    }
}

/// A leg as a runner is given it. A composite action's file has no job.
pub struct Assignment<'i> {
    pub invocation: &'i Invocation<'i>,
    pub job: Option<&'i Job>,
    pub id: Option<String>,
    pub leg: usize,
    pub settings: Settings,
}

impl<'i> Assignment<'i> {
    pub fn new(
        invocation: &'i Invocation<'i>,
        job: Option<&'i Job>,
        leg: usize,
        settings: Settings,
    ) -> Self {
        Self { invocation, job, id: job.map(|job| invocation.job_id(job)), leg, settings }
    }

    pub fn cue(&self) -> Cue<'_> {
        let (job_id, file) = (self.id.as_deref(), self.invocation.file);
        Cue {
            job_id,
            job: self.job,
            leg: self.leg,
            step: None,
            file,
            depth: 0,
            starts_shell: false,
        }
    }

    /// The first of its timeout and any cancellation from outside.
    pub fn cancellation(&self, lift_timeout: bool) -> Cancellation {
        let timeout = if lift_timeout { LONGEST_RUN } else { self.settings.timeout };
        let own = Cancellation { at: self.invocation.start + timeout, cause: Cause::Timeout };
        self.invocation.cancellation.filter(|it| it.at < own.at).unwrap_or(own)
    }

    pub fn end(
        &self,
        status: Conclusion,
        cause: Option<Cause>,
        at: Duration,
        outputs: Outputs,
    ) -> (JobTrace, Ended) {
        let Self { invocation, settings, .. } = self;
        let mut trace = invocation.trace(self.job, &settings.name);
        trace.result = status;
        trace.tolerated = status == Conclusion::Failure && settings.continue_on_error;
        trace.matrix = invocation.contexts.get(&["matrix"]).into();
        trace.runs_on.clone_from(&settings.labels);
        trace.timeout = Some(settings.timeout);
        trace.took = at - invocation.start;
        trace.timed_out = cause == Some(Cause::Timeout);
        trace.outputs = outputs.to_map();
        trace.messages.extend(cause.map(|cause| match cause {
            Cause::Timeout => {
                let seconds = settings.timeout.as_secs();
                let hours =
                    if seconds < 3600 { String::new() } else { format!("{}h", seconds / 3600) };
                let limit = format!("{hours}{}m{}s", seconds / 60 % 60, seconds % 60);
                format!("The job has exceeded the maximum execution time of {limit}")
            }
            Cause::Run => "The run was canceled.".into(),
            Cause::FailFast => {
                "The strategy configuration was canceled because a job failed".into()
            }
        }));
        let result = if trace.tolerated { Conclusion::Success } else { status };
        (trace, Ended { traces: Vec::new(), result, outputs, at })
    }
}
