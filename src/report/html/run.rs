//! A drilled run: its jobs and steps, with calls and waits as bars against the timeout.

use std::time::Duration;

use anstyle::Style;
use maud::{Html, html};

use super::chart::time_ticks;
use super::page::{Tone, badge, figures, page, text};
use crate::trace::{
    BAD, CALL, Call, Conclusion, DIM, DOUBTFUL, JobTrace, Palette, StepTrace, Timeline, Trace,
    format_duration, mark, shell_words,
};

/// A timeout that is this many times the job's length would squash its bars, and is only named.
const FARTHEST_TIMEOUT: u32 = 30;

/// The page of `stepdrill run`. With `full`, no loop is folded.
pub fn run_page(trace: &Trace, full: bool) -> String {
    let steps = || trace.jobs.iter().flat_map(|job| numbered(&job.steps, "")).map(|(_, it)| it);
    let calls = || steps().flat_map(|step| &step.calls);
    let failed = calls().filter(|call| has_failed(call)).count();
    let notes = (trace.inconclusive.iter().map(|it| (Tone::Bad, "inconclusive", it.clone())))
        .chain(trace.unmatched.iter().map(|it| (Tone::Bad, "never matched", it.clone())))
        .chain(trace.warnings.iter().map(|it| (Tone::Doubtful, "warning", it.clone())));
    let body = html! {
        (figures(&[
            (tone(trace.conclusion), trace.conclusion.as_str().into(), "conclusion"),
            (Tone::Quiet, format_duration(trace.elapsed), "virtual time"),
            (Tone::Quiet, calls().count().to_string(), "calls"),
            (if failed > 0 { Tone::Bad } else { Tone::Quiet }, failed.to_string(), "of them failed"),
        ]))
        @for (tone, label, note) in notes { p { (badge(tone, label)) " " (text(&note)) } }
        @for job in &trace.jobs { section.card { (job_view(trace, job, full)) } }
        ul.quiet.notes {
            @for assumption in &trace.assumptions { li { "Assumed: " (text(assumption)) } }
            @if let Some(level) = trace.sandbox { li { "Sandbox: " (level) } }
        }
    };
    page("run", &trace.file, body)
}

pub fn job_view(trace: &Trace, job: &JobTrace, full: bool) -> Html {
    let timeline = Timeline { trace, palette: Palette::Colour, full, sandbox: false };
    let steps = if job.result == Conclusion::Skipped { &[][..] } else { &job.steps };
    let axis = Axis::of(job);
    html! {
        div.job {
            h2 { (text(&job.name)) }
            (badge(tone(job.result), if job.timed_out { "timed out" } else { job.result.as_str() }))
            span.quiet {
                @if let Some(why) = &job.skipped_because { (text(why)) }
                @else { (format_duration(job.took)) }
                @if let Some(limit) = job.timeout { " of the " (format_duration(limit)) " allowed" }
                @if job.tolerated { ", tolerated" }
            }
        }
        @if let Some(axis) = &axis { (axis.ruler()) }
        @for (number, step) in numbered(steps, "") {
            @let is_notable = step.outcome != Conclusion::Success || step.calls.iter().any(has_failed);
            details.step.(tone(step.outcome).class()) open[is_notable && step.outcome != Conclusion::Skipped] {
                summary.lane {
                    span.name { b role="img" aria-label=(step.outcome.as_str()) { (mark(step.outcome).0) } " " (number) " " (text(&step.name)) }
                    @if let Some(axis) = &axis { (axis.track(step)) }
                    span.took { (ending(step)) }
                }
                (log(&timeline, step))
            }
        }
        @for message in &job.messages { p.message { (text(message)) } }
    }
}

/// Steps, each followed by those of its local action.
fn numbered<'t>(steps: &'t [StepTrace], parent: &str) -> Vec<(String, &'t StepTrace)> {
    let with_inner = |step: &'t StepTrace| {
        let number = format!("{parent}{}.", step.number);
        [vec![(number.clone(), step)], numbered(&step.steps, &number)].concat()
    };
    steps.iter().flat_map(with_inner).collect()
}

fn ending(step: &StepTrace) -> String {
    match step.outcome {
        Conclusion::Skipped => "skipped".into(),
        _ => format_duration(step.took),
    }
}

fn log(timeline: &Timeline, step: &StepTrace) -> Html {
    let remarks = [
        (step.timed_out, "Its timeout ended it."),
        (step.conclusion != step.outcome, "continue-on-error hides its failure."),
        (step.mocked, "It was mocked."),
    ];
    let rows: Vec<_> = timeline.events(step).collect();
    html! {
        div.log {
            @for (at, row) in &rows { span.quiet { (format_duration(*at)) } code { (coloured(row)) } }
            @if let Some(why) = &step.skipped_because { p.quiet { "Skipped: " (text(why)) } }
            @else if rows.is_empty() { p.quiet { "It printed and called nothing." } }
            @for (_, remark) in remarks.iter().filter(|(applies, _)| *applies) { p.quiet { (remark) } }
        }
    }
}

/// A row of the terminal's timeline. Its only escape codes are ours, since users' are spelt out.
fn coloured(row: &str) -> Html {
    let classes: [(Style, _); 4] =
        [(BAD, "bad"), (DOUBTFUL, "doubtful"), (CALL, "call"), (DIM, "quiet")];
    html! {
        @for (index, piece) in row.split('\x1b').enumerate() {
            @let (code, words) = piece.split_once('m').filter(|_| index > 0).unwrap_or(("", piece));
            @match classes.iter().find(|(style, _)| style.to_string() == format!("\x1b{code}m")) {
                Some((_, class)) => span.(class) { (words) },
                None => (words),
            }
        }
    }
}

fn has_failed(call: &Call) -> bool {
    call.exit_code != Some(0)
        || call.faults.last().is_some_and(|it| matches!(it, crate::Fault::Http(400..)))
}

fn tone(conclusion: Conclusion) -> Tone {
    match conclusion {
        Conclusion::Success => Tone::Good,
        Conclusion::Failure => Tone::Bad,
        Conclusion::Cancelled | Conclusion::Inconclusive => Tone::Doubtful,
        Conclusion::Skipped => Tone::Quiet,
    }
}

/// The time across which a job's bars are drawn.
struct Axis {
    start: Duration,
    length: Duration,
    timeout: Option<Duration>,
}

impl Axis {
    /// `None` for a job that took no time.
    fn of(job: &JobTrace) -> Option<Self> {
        let is_near = |limit: &Duration| *limit / FARTHEST_TIMEOUT <= job.took;
        let timeout = job.timeout.filter(is_near);
        let of_steps =
            job.steps.iter().filter_map(|it| Some(it.at.saturating_sub(job.at) + it.timeout?));
        let length = timeout.or(of_steps.filter(is_near).max()).unwrap_or_default().max(job.took);
        (!job.took.is_zero()).then_some(Self { start: job.at, length, timeout })
    }

    fn percent(&self, time: Duration) -> String {
        format!("{:.2}%", 100.0 * time.div_duration_f64(self.length))
    }

    fn at(&self, time: Duration) -> String {
        format!("left:{}", self.percent(time.saturating_sub(self.start)))
    }

    fn ruler(&self) -> Html {
        let ticks = time_ticks(self.start.as_secs_f64(), self.length.as_secs_f64());
        html! {
            div.lane.ruler {
                span.keys {
                    span.key.call { "call" } span.key.bad { "failed call" } span.key.wait { "wait" }
                    span.key.doubtful { "timeout" }
                }
                span.track {
                    @for tick in ticks.map(Duration::from_secs_f64) {
                        span style=(self.at(tick)) { (format_duration(tick)) }
                    }
                }
            }
        }
    }

    fn track(&self, step: &StepTrace) -> Html {
        let calls = step.calls.iter().map(|call| {
            let class = if has_failed(call) { "bad" } else { "call" };
            (class, call.at, call.took, shell_words(&call.argv[..call.argv.len().min(3)]))
        });
        let waits = step.sleeps.iter().map(|it| ("wait", it.at, it.took, "sleep".into()));
        let whole =
            (!step.took.is_zero()).then(|| ("whole", step.at, step.took, step.name.clone()));
        let limits = [self.timeout.map(|it| self.start + it), step.timeout.map(|it| step.at + it)];
        html! {
            span.track {
                @for (class, at, took, name) in whole.into_iter().chain(waits).chain(calls) {
                    i.(class) style={ (self.at(at)) ";width:" (self.percent(took)) }
                        title={ (text(&name)) ": " (format_duration(took)) } {}
                }
                @for limit in limits.into_iter().flatten().filter(|it| *it <= self.start + self.length) {
                    i.limit style=(self.at(limit)) title={ "timeout at " (format_duration(limit)) } {}
                }
            }
        }
    }
}
