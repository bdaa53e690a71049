//! What became of each workflow's runs: why they were cancelled, and how long nothing was done.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::index::{Index, Series};
use super::{Conclusion, Run, Seconds, Status};

/// An evicted run ends within this time of its successor's arrival.
const EVICTION_LAG: SignedDuration = SignedDuration::from_secs(10);

#[derive(Debug, Serialize)]
pub struct WorkflowRow {
    pub name: String,
    pub path: Option<String>,
    pub runs: usize,
    pub failed: usize,
    pub cancelled: usize,
    /// Of the completed runs that were not skipped, from 0 to 1.
    pub cancel_rate: Option<f64>,
    pub cancellations: Cancellations,
    pub longest_gap: Option<Gap>,
}

#[derive(Debug, Default, Serialize)]
pub struct Cancellations {
    /// Pushed out of its concurrency group's queue.
    pub evicted: usize,
    /// The same, going by the times of runs alone.
    pub likely_evicted: usize,
    /// A job was stopped on its runner.
    pub running: usize,
    /// Its jobs were still waiting.
    pub queued: usize,
    pub unknown: usize,
}

/// A time in which no run finished its work.
#[derive(Debug, Serialize)]
pub struct Gap {
    pub from: Timestamp,
    pub to: Timestamp,
    pub length_s: Seconds,
    /// The runs that were cancelled in it.
    pub cancelled: usize,
    /// Whether it lasts to the end of the data.
    pub ongoing: bool,
}

pub fn row(index: &Index<'_>, series: &Series<'_>) -> WorkflowRow {
    let count = |test: fn(Conclusion) -> bool| {
        series.runs.iter().filter(|run| run.conclusion.is_some_and(test)).count()
    };
    let cancelled = count(|it| it == Conclusion::Cancelled);
    let meant = count(|it| it != Conclusion::Skipped);
    WorkflowRow {
        name: series.label.into(),
        path: series.path.map(String::from),
        runs: series.runs.len(),
        failed: count(Conclusion::is_bad) - cancelled,
        cancelled,
        cancel_rate: (meant > 0).then(|| cancelled as f64 / meant as f64),
        cancellations: cancellations(index, &series.runs),
        longest_gap: longest_gap(index, &series.runs),
    }
}

fn cancellations(index: &Index<'_>, runs: &[&Run]) -> Cancellations {
    let mut found = Cancellations::default();
    // For each branch, until when an earlier run was alive, and so may have held the group.
    let mut held_until = HashMap::new();
    for (position, run) in runs.iter().enumerate() {
        let held = held_until.entry(&run.head_branch).or_insert(Timestamp::MIN);
        if run.conclusion == Some(Conclusion::Cancelled) {
            let was_replaced =
                run.ended().is_some_and(|end| has_arrival(&runs[position + 1..], end));
            let was_behind = run.ended().is_some_and(|end| held.duration_since(end) > EVICTION_LAG);
            *match index.newest_jobs_of(run) {
                Some(jobs) if jobs.is_empty() => &mut found.evicted,
                Some(jobs)
                    if jobs.iter().any(|job| {
                        job.conclusion != Some(Conclusion::Success) && job.taken_at().is_some()
                    }) =>
                {
                    &mut found.running
                }
                Some(_) if was_replaced && was_behind => &mut found.evicted,
                Some(_) => &mut found.queued,
                None if was_replaced && was_behind => &mut found.likely_evicted,
                None => &mut found.unknown,
            } += 1;
        }
        let end = if run.status == Status::Completed { run.ended() } else { Some(Timestamp::MAX) };
        // A re-run was not alive between its attempts.
        *held = end.filter(|_| run.run_attempt <= 1).map_or(*held, |end| end.max(*held));
    }
    found
}

/// Whether one of the runs, which are in order, was created just before `time`.
fn has_arrival(runs: &[&Run], time: Timestamp) -> bool {
    let earlier = &runs[..runs.partition_point(|run| run.created_at <= time)];
    earlier.last().is_some_and(|run| time.duration_since(run.created_at) <= EVICTION_LAG)
}

fn longest_gap(index: &Index<'_>, runs: &[&Run]) -> Option<Gap> {
    let ends = |wanted: &'static [Conclusion]| {
        let runs =
            runs.iter().filter(move |run| run.conclusion.is_some_and(|it| wanted.contains(&it)));
        runs.map(|run| run.ended().unwrap_or(run.began()))
    };
    let mut marks: Vec<_> = ends(&[Conclusion::Success, Conclusion::Failure]).collect();
    marks.push(runs.first()?.created_at);
    marks.sort();
    marks.push(index.now);
    let gaps = marks.array_windows().enumerate();
    let (position, &[from, to]) = gaps.max_by_key(|(_, [from, to])| to.duration_since(*from))?;
    (from < to).then(|| Gap {
        from,
        to,
        length_s: Seconds::from(from, to),
        cancelled: ends(&[Conclusion::Cancelled]).filter(|end| (from..=to).contains(end)).count(),
        ongoing: position + 2 == marks.len(),
    })
}
