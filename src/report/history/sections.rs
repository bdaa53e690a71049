//! The words and tables of an analysis, which the terminal and the page share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::history::{Analysis, Conclusion, Seconds, Spread, Status, Tally, Verdict};
use crate::report::html::Tone;
use crate::trace::counted;

const NO_FILES: &str = "there are no workflow files to compare with; name them with --workflows";
const MOST_TIMES: usize = 3;

#[derive(Default)]
pub struct Section {
    pub title: String,
    pub headings: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<(Tone, String)>,
}

impl Section {
    fn new(title: &str, headings: &[&'static str]) -> Self {
        Self { title: title.into(), headings: headings.into(), ..Self::default() }
    }

    fn note(&mut self, tone: Tone, text: impl Into<String>) {
        self.notes.push((tone, text.into()));
    }

    /// Leaves out the columns in which no row has anything.
    fn tidied(mut self) -> Self {
        for column in (0..self.headings.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_empty()) {
                self.headings.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self.rows
            .iter_mut()
            .flatten()
            .filter(|cell| cell.is_empty())
            .for_each(|cell| cell.push('-'));
        self
    }
}

pub fn headline(analysis: &Analysis) -> Section {
    let mut title = counted(analysis.runs, "run");
    if let Some((first, last)) = analysis.first_created_at.zip(analysis.last_created_at) {
        title += &format!(
            " from {} to {} UTC ({})",
            time(first),
            time(last),
            Seconds::from(first, last)
        );
    }
    let mut section = Section::new(&title, &[]);
    let unfinished =
        (analysis.unfinished_runs > 0).then(|| format!("{} unfinished", analysis.unfinished_runs));
    let ends = [Some(tallied(&analysis.conclusions)).filter(|it| !it.is_empty()), unfinished];
    let ends: Vec<String> = ends.into_iter().flatten().collect();
    if !ends.is_empty() {
        section.note(Tone::Quiet, ends.join(", "));
    }
    if analysis.job_count > 0 {
        let jobs = counted(analysis.job_count, "job");
        match analysis.runs - analysis.runs_with_jobs {
            0 => section.note(Tone::Quiet, jobs),
            rest => section.note(
                Tone::Doubtful,
                format!("{jobs}; those of {} are not known", counted(rest, "run")),
            ),
        }
    }
    for sentence in &analysis.missing {
        section.note(Tone::Doubtful, format!("Incomplete: {sentence}"));
    }
    section
}

pub fn sections(analysis: &Analysis) -> impl Iterator<Item = Section> {
    let all = [alarms, waits, unfinished, workflows, runners, schedules, durations];
    all.into_iter().map(|section| section(analysis).tidied())
}

pub fn verdict(Verdict { limit, holds, found }: &Verdict) -> (Tone, String) {
    match holds {
        Some(true) => (Tone::Good, format!("{limit} holds: {found}")),
        Some(false) => (Tone::Bad, format!("{limit} is broken: {found}")),
        None => (Tone::Doubtful, format!("{limit} cannot be judged: {found}")),
    }
}

fn alarms(analysis: &Analysis) -> Section {
    let mut section = Section::new("Alarms", &["raised", "a day", "needless", "missed", "alarm"]);
    let gates = analysis
        .gates
        .iter()
        .map(|gate| (gate.gate.replace("github.event.workflow_run.", ""), &gate.tally));
    let own = analysis.alarms.iter().map(|alarm| {
        let step = alarm.step.as_ref().map(|step| format!(" / {step}")).unwrap_or_default();
        (format!("{}: {}{step}", file_name(&alarm.file), alarm.job), &alarm.tally)
    });
    for (name, Tally { watched, raised, per_day, noise, missed, doubts }) in gates.chain(own) {
        for doubt in doubts {
            section.note(Tone::Doubtful, format!("{name}: {doubt}"));
        }
        if *watched == 0 {
            section.note(
                Tone::Doubtful,
                format!("{name}: the data has no completed run that it watches"),
            );
            continue;
        }
        let rate = per_day.map(|rate| format!("{rate:.*}", if rate < 10.0 { 2 } else { 1 }));
        let missed = if missed.is_empty() { "none".into() } else { tallied(missed) };
        section.rows.push(vec![raised.to_string(), cell(rate), noise.to_string(), missed, name]);
    }
    match (analysis.has_files, analysis.alarms.is_empty()) {
        (true, true) => {
            section.note(Tone::Quiet, "No `workflow_run` listener hears of runs that go wrong")
        }
        (false, _) => section.note(Tone::Quiet, format!("Listeners are not known: {NO_FILES}")),
        _ => {}
    }
    section
}

fn waits(analysis: &Analysis) -> Section {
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

fn unfinished(analysis: &Analysis) -> Section {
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

fn workflows(analysis: &Analysis) -> Section {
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

fn runners(analysis: &Analysis) -> Section {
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

fn schedules(analysis: &Analysis) -> Section {
    let headings = ["workflow", "started", "median delay", "p90", "worst", "never started"];
    let mut section = Section::new("Schedules", &headings);
    for row in &analysis.schedules {
        let (name, never) = (file_name(&row.file), &row.never_started);
        if let Some(why) = &row.unanswered {
            section.note(Tone::Doubtful, format!("{name}: {why}"));
            continue;
        }
        let delays =
            row.late.map(|late| [late.median_s, late.p90_s, late.worst_s].map(|it| it.to_string()));
        let start = [name.into(), row.late.map_or(0, |late| late.count).to_string()];
        section
            .rows
            .push([&start[..], &delays.unwrap_or_default(), &[never.len().to_string()]].concat());
        if !never.is_empty() {
            let times: Vec<_> = never.iter().rev().take(MOST_TIMES).map(|due| time(*due)).collect();
            let rest = if never.len() > MOST_TIMES { " and earlier" } else { "" };
            let tone = if analysis.complete { Tone::Bad } else { Tone::Doubtful };
            section
                .note(tone, format!("{name}: the data has no run for {}{rest}", times.join(", ")));
        }
        if row.unexplained > 0 {
            let runs = counted(row.unexplained, "run");
            section.note(Tone::Doubtful, format!("{name}: today's cron does not explain {runs}"));
        }
    }
    match (analysis.has_files, analysis.schedules.is_empty()) {
        (false, _) => section.note(Tone::Doubtful, format!("Not known: {NO_FILES}")),
        (true, true) => section.note(Tone::Quiet, "No workflow has a schedule"),
        _ => {}
    }
    section
}

fn durations(analysis: &Analysis) -> Section {
    let mut section =
        Section::new("Durations", &["job or step", "successes", "median", "slowest", "limit"]);
    for took in &analysis.durations {
        let parts = [
            Some(&*took.workflow).filter(|it| !it.is_empty()),
            Some(&took.job),
            took.step.as_deref(),
        ];
        let name = parts.into_iter().flatten().collect::<Vec<_>>().join(" / ");
        let Spread { count, median_s, worst_s, .. } = took.successes;
        if let Some(it) = took.ceiling.as_ref().filter(|_| took.tight) {
            section.note(
                Tone::Bad,
                format!(
                    "{name}: the slowest success took {worst_s}; {} is {} ({}:{})",
                    it.what,
                    it.limit_s,
                    file_name(&it.file),
                    it.line
                ),
            );
        }
        let limit = cell(took.ceiling.as_ref().map(|it| format!("{} {}", it.limit_s, it.what)));
        section.rows.push(vec![
            name,
            count.to_string(),
            median_s.to_string(),
            worst_s.to_string(),
            limit,
        ]);
    }
    if section.rows.is_empty() {
        section.note(Tone::Doubtful, "Not known: it takes jobs that succeeded");
    } else if analysis.durations.iter().all(|took| took.ceiling.is_none()) {
        let why = if analysis.has_files { "no workflow file has these jobs" } else { NO_FILES };
        section.note(Tone::Doubtful, format!("Limits are not known: {why}"));
    }
    section
}

fn tallied(counts: &BTreeMap<Conclusion, usize>) -> String {
    let parts = counts.iter().map(|(conclusion, count)| format!("{count} {}", conclusion.as_str()));
    parts.collect::<Vec<_>>().join(", ")
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn time(time: Timestamp) -> String {
    time.strftime("%F %H:%M").to_string()
}

fn file_name(path: &str) -> &str {
    path.strip_prefix(".github/workflows/").unwrap_or(path)
}
