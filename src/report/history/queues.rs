//! The sections on waiting, cancellations and runners.

use std::cmp::Reverse;

use crate::history::{Analysis, Spread, Status};
use crate::report::html::Tone;
use crate::report::section::{Section, cell, time};
use crate::trace::counted;

pub fn waits(analysis: &Analysis) -> Section {
    let headings =
        ["labels", "started", "median", "p90", "p95", "worst", "gave up", "queued", "online"];
    let (mut section, queue) = (Section::new("Queue wait", &headings), &analysis.queue);
    let row = |name: String, wait: Option<Spread>, rest: [String; 3]| {
        let figures = [
            |it: Spread| it.median_s,
            |it: Spread| it.p90_s,
            |it: Spread| it.p95_s,
            |it: Spread| it.worst_s,
        ];
        let start = [name, wait.map_or(0, |wait| wait.count).to_string()];
        start.into_iter().chain(figures.map(|figure| cell(wait.map(figure)))).chain(rest).collect()
    };
    let in_sets: Vec<_> = queue.label_sets.iter().filter_map(|set| Some(set.wait?.count)).collect();
    if queue.wait.is_some_and(|all| in_sets != [all.count]) {
        section.rows.push(row("all".into(), queue.wait, Default::default()));
    }
    let longest = |spread: Option<Spread>| {
        cell(spread.map(|it| format!("{}, up to {}", it.count, it.worst_s)))
    };
    for set in &queue.label_sets {
        let online = set
            .runners_online
            .zip(set.runners_registered)
            .map(|(up, all)| format!("{up} of {all}"));
        let rest = [longest(set.gave_up), longest(set.queued), cell(online)];
        section.rows.push(row(set.labels.join(", "), set.wait, rest));
    }
    if section.rows.is_empty() {
        section.note(
            Tone::Doubtful,
            "Not known: it takes jobs with the times at which they were queued and started",
        );
    } else if queue.from_runs {
        section.note(
            Tone::Doubtful,
            "These are until each run's `run_started_at`; only jobs show the wait for a runner",
        );
    }
    let mut own_pools =
        queue.label_sets.iter().filter(|set| set.labels.iter().any(|it| it == "self-hosted"));
    if own_pools.any(|set| set.runners_online.is_none()) {
        section.note(
            Tone::Quiet,
            "Runners online are not known where no listing of runners has those labels",
        );
    }
    section
}

pub fn unfinished(analysis: &Analysis) -> Section {
    let title = format!("Unfinished at {} UTC", time(analysis.as_of));
    let mut section = Section::new(&title, &["for", "state", "run", "workflow", "job", "labels"]);
    for open in &analysis.unfinished {
        let state = match open.status {
            Status::Requested => "requested",
            Status::Pending => "behind its group",
            Status::Waiting => "awaiting approval",
            Status::Queued => "queued",
            Status::InProgress | Status::Completed => "running",
        };
        let (workflow, job) = (cell(open.workflow.as_ref()), cell(open.job.as_ref()));
        let age = open.age_s.to_string();
        section.rows.push(vec![
            age,
            state.into(),
            open.run_id.to_string(),
            workflow,
            job,
            open.labels.join(", "),
        ]);
    }
    if section.rows.is_empty() {
        section.note(Tone::Quiet, "Nothing in the data is queued or running");
    }
    section
}

pub fn workflows(analysis: &Analysis) -> Section {
    let headings = ["workflow", "runs", "failed", "cancelled", "how", "longest gap"];
    let mut section = Section::new("Cancellations and gaps", &headings);
    let mut rows: Vec<_> = analysis.workflows.iter().collect();
    rows.sort_by_key(|row| Reverse((row.cancelled, row.failed, row.runs)));
    for row in &rows {
        let how = &row.cancellations;
        let kinds = [
            (how.evicted, "evicted"),
            (how.likely_evicted, "likely evicted"),
            (how.running, "running"),
            (how.queued, "queued"),
            (how.unknown, "unknown"),
        ];
        let kinds = kinds
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, kind)| format!("{count} {kind}"));
        let rate = row
            .cancel_rate
            .filter(|rate| *rate > 0.0)
            .map(|rate| format!(" ({:.1}%)", rate * 100.0));
        let gap = row.longest_gap.as_ref().map(|gap| {
            format!(
                "{} {} {}",
                gap.length_s,
                if gap.ongoing { "since" } else { "from" },
                time(gap.from)
            )
        });
        section.rows.push(vec![
            row.name.clone(),
            row.runs.to_string(),
            row.failed.to_string(),
            format!("{}{}", row.cancelled, cell(rate)),
            kinds.collect::<Vec<_>>().join(", "),
            cell(gap),
        ]);
    }
    if rows.is_empty() {
        section.note(Tone::Doubtful, "Not known: the data has no runs");
    } else if rows
        .iter()
        .any(|row| row.cancellations.unknown + row.cancellations.likely_evicted > 0)
    {
        section.note(
            Tone::Doubtful,
            "Only a run's jobs tell for sure whether it was evicted or stopped while running",
        );
    }
    section
}

pub fn runners(analysis: &Analysis) -> Section {
    let (mut section, found) = (Section::new("Runners", &[]), &analysis.runner_failures);
    for suspect in &found.standing_out {
        let (own, others) = (suspect.own, suspect.others);
        section.note(
            Tone::Bad,
            format!(
                "{} failed {} of {} jobs; the others with its labels failed {} of {}",
                suspect.runner, own.failures, own.jobs, others.failures, others.jobs
            ),
        );
    }
    match found.compared {
        0 => section.note(
            Tone::Doubtful,
            "Not known: it takes jobs of several self-hosted runners with the same labels",
        ),
        count if section.notes.is_empty() => {
            section.note(
                Tone::Quiet,
                format!(
                    "Of {}, none fails more often than chance explains",
                    counted(count, "runner")
                ),
            );
        }
        _ => {}
    }
    section
}
