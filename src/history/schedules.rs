//! How late scheduled runs start, and which never did.

use std::iter::successors;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::index::Index;
use super::{Questions, Seconds, Spread};
use crate::budget::cron::{Cron, SHORTEST_GAP_MINUTES};
use crate::workflow::Schedule;

/// A run is not put down to a time further back.
const LATEST: SignedDuration = SignedDuration::from_hours(24);
/// How long a run may still come, unless others came later.
const GRACE: SignedDuration = SignedDuration::from_hours(1);
/// Old data is not held against all the times since.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_hours(30 * 24);
const MOST_DUE: usize = 500_000;

#[derive(Debug, Default, Serialize)]
pub struct Punctuality {
    pub file: String,
    pub crons: Vec<String>,
    pub late: Option<Spread>,
    /// The times that were due and got no run.
    pub never_started: Vec<Timestamp>,
    /// Runs with no time due before them, as when the cron has changed.
    pub unexplained: usize,
    /// Why the data cannot tell.
    pub unanswered: Option<String>,
}

pub fn all(index: &Index<'_>, questions: &Questions<'_>) -> Vec<Punctuality> {
    let rows = questions.workflows.iter().filter_map(|(file, document)| {
        let schedules = &document.as_workflow()?.event("schedule")?.schedules;
        let row = measure(index, file, schedules)
            .unwrap_or_else(|why| Punctuality { unanswered: Some(why), ..Punctuality::default() });
        let crons = schedules.iter().map(|schedule| schedule.cron.clone()).collect();
        Some(Punctuality { file: file.clone(), crons, ..row })
    });
    rows.collect()
}

fn measure(index: &Index<'_>, file: &str, schedules: &[Schedule]) -> Result<Punctuality, String> {
    let crons: Vec<Cron> = schedules.iter().map(Cron::parse).collect::<Result<_, _>>()?;
    let shifted = |time: Timestamp, by| time.checked_add(by).unwrap_or(time);
    let end = index.now.min(shifted(index.last, LONGEST_SILENCE));
    let series = index.workflows.iter().filter(|series| series.path == Some(file));
    let runs =
        series.flat_map(|series| &series.runs).filter(|it| it.event.as_deref() == Some("schedule"));
    let starts: Vec<Timestamp> =
        runs.map(|run| run.created_at).filter(|time| Some(*time) >= index.history.since).collect();
    // The workflow may be younger than the data, so nothing is due before its first run.
    let Some(&first) = starts.first() else {
        let start = index.history.since.or(index.span.map(|(first, _)| first)).unwrap_or(end);
        return Err(match due(&crons, start, end).len() {
            0 => "not due in this time".into(),
            count => format!(
                "{count} due, but the data has no scheduled run: it is new, disabled or left out"
            ),
        });
    };
    let mut due = due(&crons, shifted(first, -LATEST), end.max(index.last)).into_iter().peekable();
    let (mut open, mut late, mut unexplained) = (Vec::new(), Vec::new(), 0);
    // A run does not say which time it is for. The latest one without a run gives the least delay.
    for start in starts {
        open.extend(std::iter::from_fn(|| due.next_if(|time| *time <= start)));
        match open.pop_if(|time| start.duration_since(*time) <= LATEST) {
            Some(time) => late.push(Seconds::from(time, start)),
            None => unexplained += 1,
        }
    }
    let late = Spread::of(late);
    let grace = late.map_or(GRACE.unsigned_abs(), |late| late.worst_s.0.max(GRACE.unsigned_abs()));
    let is_overdue = |time: &Timestamp| *time > first && Seconds::from(*time, end).0 > grace;
    let never_started = open.into_iter().chain(due).filter(is_overdue).collect();
    Ok(Punctuality { late, never_started, unexplained, ..Punctuality::default() })
}

fn due(crons: &[Cron], after: Timestamp, until: Timestamp) -> Vec<Timestamp> {
    let gap = SignedDuration::from_mins(SHORTEST_GAP_MINUTES.into()) - SignedDuration::from_secs(1);
    let of_cron = |cron: &Cron| {
        let times =
            successors(cron.next_after(after), |time| cron.next_after(time.checked_add(gap).ok()?));
        times.take_while(|time| *time <= until).take(MOST_DUE).collect::<Vec<_>>()
    };
    let mut times: Vec<_> = crons.iter().flat_map(of_cron).collect();
    times.sort();
    times
}
