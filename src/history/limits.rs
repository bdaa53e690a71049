//! Thresholds that make a history a watchdog.

use std::time::Duration;

use serde::Serialize;

use super::{Analysis, Conclusion, Seconds, Status};
use crate::trace::{counted, parse_duration};

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(
    next_help_heading = "Limits, which exit with 1 if broken and with 2 if the data cannot tell"
)]
pub struct Limits {
    /// How long a run or a job may have been waiting for a runner or for its concurrency group
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub max_queue_age: Option<Duration>,

    /// How long a job, or a run whose jobs are not known, may have been running
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub max_run_age: Option<Duration>,

    /// The highest p95 wait of any label set
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub max_p95_wait: Option<Duration>,

    /// The highest share of cancelled runs, among the completed ones that were not skipped
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    pub max_cancel_rate: Option<f64>,

    /// The fewest runners online for any self-hosted label set that jobs ask for
    #[arg(long, value_name = "COUNT")]
    pub min_online: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub limit: String,
    /// `None` if the data cannot tell.
    pub holds: Option<bool>,
    pub found: String,
}

/// Whether the limit holds and what was found, or why the data cannot tell.
type Found = Result<(bool, String), &'static str>;

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("write it like 5%")
}

impl Limits {
    pub fn judge(&self, analysis: &Analysis) -> Vec<Verdict> {
        let waiting = [Status::Requested, Status::Pending, Status::Queued];
        let timed = |option: &str, limit: Duration| format!("--{option} {}", Seconds(limit));
        let all = [
            self.max_queue_age
                .map(|it| (timed("max-queue-age", it), oldest(analysis, &waiting, "waiting", it))),
            self.max_run_age.map(|it| {
                (timed("max-run-age", it), oldest(analysis, &[Status::InProgress], "running", it))
            }),
            self.max_p95_wait.map(|it| (timed("max-p95-wait", it), wait(analysis, it))),
            self.max_cancel_rate
                .map(|it| (format!("--max-cancel-rate {it}%"), cancels(analysis, it))),
            self.min_online.map(|it| (format!("--min-online {it}"), online(analysis, it))),
        ];
        let verdict = |(limit, found): (String, Found)| match found {
            Ok((true, found)) if !analysis.complete => Verdict {
                limit,
                holds: None,
                found: format!("{found}, but the data is not complete"),
            },
            Ok((holds, found)) => Verdict { limit, holds: Some(holds), found },
            Err(why) => Verdict { limit, holds: None, found: why.into() },
        };
        all.into_iter().flatten().map(verdict).collect()
    }
}

fn oldest(analysis: &Analysis, statuses: &[Status], doing: &str, limit: Duration) -> Found {
    Ok(match analysis.unfinished.iter().find(|open| statuses.contains(&open.status)) {
        Some(open) => (
            open.age_s.0 <= limit,
            format!("run {} has been {doing} for {}", open.run_id, open.age_s),
        ),
        None => (true, format!("nothing is {doing}")),
    })
}

fn wait(analysis: &Analysis, limit: Duration) -> Found {
    let all = analysis.queue.wait.ok_or("the data holds no waits")?;
    let sets = analysis
        .queue
        .label_sets
        .iter()
        .filter_map(|set| Some((set.wait?.p95_s, set.labels.join(", "))));
    let (p95, of) =
        sets.max().filter(|(p95, _)| *p95 >= all.p95_s).unwrap_or((all.p95_s, "all".into()));
    Ok((p95.0 <= limit, format!("the p95 wait of {of} is {p95}")))
}

fn cancels(analysis: &Analysis, limit: f64) -> Found {
    let count = |conclusion| analysis.conclusions.get(&conclusion).copied().unwrap_or(0);
    let meant = analysis.conclusions.values().sum::<usize>() - count(Conclusion::Skipped);
    let cancelled = count(Conclusion::Cancelled);
    let holds = cancelled as f64 * 100.0 <= limit * meant as f64;
    let found = format!("{cancelled} of {} cancelled", counted(meant, "run"));
    (meant > 0).then_some((holds, found)).ok_or("no run has completed")
}

fn online(analysis: &Analysis, limit: usize) -> Found {
    let sets =
        analysis.queue.label_sets.iter().filter_map(|set| Some((set.runners_online?, &set.labels)));
    let (fewest, labels) =
        sets.min().ok_or("the runners, or the jobs that need them, are not known")?;
    Ok((fewest >= limit, format!("{} online for {}", counted(fewest, "runner"), labels.join(", "))))
}
