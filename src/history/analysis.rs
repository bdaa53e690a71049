//! The one analysis of real and simulated runs.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::alarms::{self, Alarm, Gate};
use super::cancels::{self, WorkflowRow};
use super::durations::{self, Took};
use super::index::Index;
use super::listener::Listener;
use super::runners::{self, Runners};
use super::schedules::{self, Punctuality};
use super::waits::{self, Open, Queue};
use super::{Conclusion, History, Status};
use crate::Result;
use crate::workflow::Document;

/// What to ask of a history.
#[derive(Default)]
pub struct Questions<'a> {
    /// The repository's workflows, each with its path from the root.
    pub workflows: Vec<(String, &'a Document)>,
    /// Conditions to replay as a `workflow_run` listener's `if:`.
    pub gates: &'a [String],
    /// When the history was taken. The default is the last time in it.
    pub now: Option<Timestamp>,
}

impl Questions<'_> {
    /// The paths in a run that the gates and the listeners read. It fails for a gate that is not valid.
    pub fn fields(&self) -> Result<Vec<Vec<String>>> {
        let gates: Vec<_> =
            self.gates.iter().map(|it| alarms::gate_file(it)).collect::<Result<_>>()?;
        let documents = gates.iter().chain(self.workflows.iter().map(|(_, document)| *document));
        Ok(documents.filter_map(|it| Listener::of(it, "")).flat_map(|it| it.reads).collect())
    }
}

/// What a history says. Its JSON has no key `workflow_runs`, `jobs` or `runners`.
#[derive(Debug, Serialize)]
pub struct Analysis {
    pub runs: usize,
    /// Whether nothing is known to be missing.
    pub complete: bool,
    pub missing: Vec<String>,
    pub first_created_at: Option<Timestamp>,
    pub last_created_at: Option<Timestamp>,
    pub days: Option<f64>,
    /// The time at which ages are taken.
    pub as_of: Timestamp,
    pub job_count: usize,
    pub runs_with_jobs: usize,
    pub conclusions: BTreeMap<Conclusion, usize>,
    pub unfinished_runs: usize,
    pub gates: Vec<Gate>,
    pub alarms: Vec<Alarm>,
    pub queue: Queue,
    /// The oldest first.
    pub unfinished: Vec<Open>,
    pub workflows: Vec<WorkflowRow>,
    pub runner_failures: Runners,
    pub schedules: Vec<Punctuality>,
    pub durations: Vec<Took>,
    /// Whether there were workflow files to compare with.
    #[serde(skip)]
    pub has_files: bool,
}

pub fn analyse(history: &History, questions: &Questions<'_>) -> Result<Analysis> {
    let (index, runs) = (&Index::new(history, questions), &history.workflow_runs);
    let mut conclusions = BTreeMap::new();
    for conclusion in runs.iter().filter_map(|run| run.conclusion) {
        *conclusions.entry(conclusion).or_default() += 1;
    }
    let has_jobs = |run| !index.jobs_of(run).is_empty();
    let unfinished = waits::unfinished(index);
    Ok(Analysis {
        runs: runs.len(),
        complete: history.missing.is_empty(),
        missing: history.missing.clone(),
        first_created_at: index.span.map(|(first, _)| first),
        last_created_at: index.span.map(|(_, last)| last),
        days: index.days(),
        as_of: index.now,
        job_count: history.jobs.len(),
        runs_with_jobs: runs.iter().filter(|run| !run.jobs_unknown || has_jobs(run)).count(),
        conclusions,
        unfinished_runs: runs.iter().filter(|run| run.status != Status::Completed).count(),
        gates: questions.gates.iter().map(|it| alarms::gate(index, it)).collect::<Result<_>>()?,
        alarms: alarms::of_repository(index, questions),
        queue: waits::queue(index),
        unfinished,
        workflows: index.workflows.iter().map(|series| cancels::row(index, series)).collect(),
        runner_failures: runners::compare(&history.jobs),
        schedules: schedules::all(index, questions),
        durations: durations::all(index, questions),
        has_files: !questions.workflows.is_empty(),
    })
}
