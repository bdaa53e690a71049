//! The words and tables of an analysis, which the terminal and the page share.

use std::collections::BTreeMap;

use super::queues::{runners, unfinished, waits, workflows};
use crate::history::{Analysis, Conclusion, Seconds, Spread, Tally, Verdict};
use crate::report::html::Tone;
use crate::report::section::{Section, cell, time};
use crate::trace::counted;

const NO_FILES: &str = "there are no workflow files to compare with; name them with --workflows";
const MOST_TIMES: usize = 3;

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

fn schedules(analysis: &Analysis) -> Section {
    let headings = ["workflow", "started", "median delay", "p90", "worst", "never started"];
    let mut section = Section::new("Schedules", &headings);
    let mut unanswered: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for row in &analysis.schedules {
        let (name, never) = (file_name(&row.file), &row.never_started);
        if let Some(why) = &row.unanswered {
            unanswered.entry(why).or_default().push(name);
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
    for (why, names) in unanswered {
        section.note(Tone::Doubtful, format!("{}: {why}", names.join(", ")));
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

fn file_name(path: &str) -> &str {
    path.strip_prefix(".github/workflows/").unwrap_or(path)
}
