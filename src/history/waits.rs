//! Waiting: how long it took, and what is still at it.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use super::index::Index;
use super::{Conclusion, Job, Name, Run, Seconds, Spread, Status};
use crate::queue::serves;

#[derive(Debug, Serialize)]
pub struct Queue {
    /// `None` if the data cannot tell.
    pub wait: Option<Spread>,
    /// Whether the waits are only from each run's creation to its `run_started_at`.
    pub from_runs: bool,
    pub label_sets: Vec<LabelSet>,
}

#[derive(Debug, Serialize)]
pub struct LabelSet {
    pub labels: Vec<String>,
    /// Of the jobs that got a runner.
    pub wait: Option<Spread>,
    /// Of the jobs that ended without one.
    pub gave_up: Option<Spread>,
    /// Of the jobs that are still queued.
    pub queued: Option<Spread>,
    /// `None` if no runner with these labels is known.
    pub runners_online: Option<usize>,
    pub runners_registered: Option<usize>,
}

/// A job that has not ended, or a run of which no such job is known.
#[derive(Debug, Serialize)]
pub struct Open {
    pub run_id: u64,
    pub workflow: Option<Name>,
    pub job: Option<Name>,
    pub labels: Vec<Name>,
    pub status: Status,
    /// How long it has had this status.
    pub age_s: Seconds,
}

/// One job's time in the queue.
pub struct Stay<'a> {
    pub labels: &'a [Name],
    pub from: Timestamp,
    pub to: Timestamp,
    pub end: End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Taken,
    GaveUp,
    NotYet,
}

impl Stay<'_> {
    pub fn length(&self) -> Seconds {
        Seconds::from(self.from, self.to)
    }
}

/// The stays, and whether they had to be taken from runs.
pub fn stays<'a>(index: &Index<'a>) -> (Vec<Stay<'a>>, bool) {
    let runs = &index.history.workflow_runs;
    let of_job = |job: &'a Job| {
        let (to, end) = match job.taken_at() {
            Some(taken) => (taken, End::Taken),
            None if job.conclusion.is_some_and(Conclusion::is_bad) => {
                (job.completed_at?, End::GaveUp)
            }
            None if job.status == Status::Queued && is_open(index, job) => (index.now, End::NotYet),
            None => return None,
        };
        Some(Stay {
            labels: &job.labels,
            from: job.created_at.filter(|from| *from <= to)?,
            to,
            end,
        })
    };
    // gh does not say when a job was queued, but a run's first job was queued with the run.
    let of_first_job = |run: &'a Run| {
        let jobs = index.jobs_of(run).iter().filter(|job| job.created_at.is_none());
        let taken = jobs.filter_map(|job| Some((job.taken_at()?, &job.labels)));
        let (to, labels) = taken.filter(|(to, _)| *to >= run.began()).min_by_key(|it| it.0)?;
        Some(Stay { labels, from: run.began(), to, end: End::Taken })
    };
    let stays: Vec<_> = index
        .history
        .jobs
        .iter()
        .filter_map(of_job)
        .chain(runs.iter().filter_map(of_first_job))
        .collect();
    let of_run = |run: &Run| {
        let has_begun =
            run.status >= Status::InProgress && run.conclusion != Some(Conclusion::Skipped);
        let to = run.run_started_at.filter(|_| run.run_attempt == 1 && has_begun)?;
        Some(Stay { labels: &[], from: run.created_at, to, end: End::Taken })
    };
    // GitHub mostly gives both times the same value, which says nothing about the wait.
    match stays.is_empty() && runs.iter().filter_map(of_run).any(|stay| stay.from < stay.to) {
        true => (runs.iter().filter_map(of_run).collect(), true),
        false => (stays, false),
    }
}

pub fn queue(index: &Index<'_>) -> Queue {
    let (stays, from_runs) = stays(index);
    let spread = |stays: &[&Stay], end| {
        Spread::of(stays.iter().filter(|stay| stay.end == end).map(|stay| stay.length()).collect())
    };
    let mut as_written: HashMap<&[Name], Vec<&Stay>> = HashMap::new();
    stays.iter().for_each(|stay| as_written.entry(stay.labels).or_default().push(stay));
    let mut sets: BTreeMap<Vec<String>, Vec<&Stay>> = BTreeMap::new();
    for (labels, stays) in as_written.into_iter().filter(|(labels, _)| !labels.is_empty()) {
        sets.entry(label_set(labels)).or_default().extend(stays);
    }
    let row = |(labels, stays): (Vec<String>, Vec<&Stay>)| {
        let runners = runners_for(index, &labels);
        LabelSet {
            wait: spread(&stays, End::Taken),
            gave_up: spread(&stays, End::GaveUp),
            queued: spread(&stays, End::NotYet),
            runners_online: runners.map(|(online, _)| online),
            runners_registered: runners.map(|(_, all)| all),
            labels,
        }
    };
    let wait = spread(&stays.iter().collect::<Vec<_>>(), End::Taken);
    Queue { wait, from_runs, label_sets: sets.into_iter().map(row).collect() }
}

/// Neither order nor case matters.
pub fn label_set(labels: &[Name]) -> Vec<String> {
    let mut labels: Vec<String> = labels.iter().map(|label| label.to_lowercase()).collect();
    labels.sort_by_key(|label| (label != "self-hosted", label.clone()));
    labels.dedup();
    labels
}

/// How many runners that could take such a job are online, and how many there are.
fn runners_for(index: &Index<'_>, labels: &[String]) -> Option<(usize, usize)> {
    let able = index.history.runners.as_ref()?.iter().filter(|runner| {
        let own: Vec<String> = runner.labels.iter().map(|label| label.name.to_string()).collect();
        serves(&own, labels)
    });
    let online: Vec<bool> = able.map(|runner| &*runner.status == "online").collect();
    // A repository's listing leaves out its organisation's runners, so none proves nothing.
    (!online.is_empty()).then(|| (online.iter().filter(|it| **it).count(), online.len()))
}

/// An old record of a job says nothing once its run has ended or been run again.
fn is_open(index: &Index<'_>, job: &Job) -> bool {
    job.status != Status::Completed
        && index.runs.get(&job.run_id).is_none_or(|run| {
            job.run_attempt > run.run_attempt
                || run.status != Status::Completed
                    && [0, run.run_attempt].contains(&job.run_attempt)
        })
}

pub fn unfinished(index: &Index<'_>) -> Vec<Open> {
    let age = |since: Timestamp| Seconds::from(since, index.now);
    let of_job = |job: &Job| {
        let run = index.runs.get(&job.run_id);
        let since = job.taken_at().or(job.created_at).or(job.started_at);
        Some(Open {
            run_id: job.run_id,
            workflow: job.workflow_name.clone().or_else(|| run?.name.clone()),
            job: Some(job.name.clone()),
            labels: job.labels.to_vec(),
            status: job.status,
            age_s: age(since.or(run.map(|run| run.began()))?),
        })
    };
    let of_run = |run: &Run| Open {
        run_id: run.id,
        workflow: run.name.clone(),
        job: None,
        labels: Vec::new(),
        status: run.status,
        age_s: age(run.began()),
    };
    let runs = index.history.workflow_runs.iter().filter(|run| {
        run.status != Status::Completed && !index.jobs_of(run).iter().any(|job| is_open(index, job))
    });
    let jobs = index.history.jobs.iter().filter(|job| is_open(index, job));
    let mut all: Vec<Open> = jobs.filter_map(of_job).chain(runs.map(of_run)).collect();
    all.sort_by_key(|open| std::cmp::Reverse(open.age_s));
    all
}
