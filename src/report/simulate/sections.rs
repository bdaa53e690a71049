//! What the text and the page both say.

use jiff::Timestamp;

use super::SimulationReport;
use crate::history::Seconds;
use crate::report::html::Tone;
use crate::report::section::Section;
use crate::simulate::{Cause, Summary};
use crate::trace::counted;

const MOST_LINES: usize = 5;

fn bad_if(is_bad: bool) -> Tone {
    if is_bad { Tone::Bad } else { Tone::Quiet }
}

fn wording(cause: Cause) -> &'static str {
    match cause {
        Cause::Evicted => "evicted from a concurrency group by a newer run",
        Cause::Superseded => "cancelled by `cancel-in-progress`",
        Cause::QueueFull => "dropped from a full `queue: max`",
        Cause::QueueLimit => "cancelled after 24h without a runner",
        Cause::RunLimit => "cancelled after 35 days",
        Cause::Timeout => "cancelled by a job's timeout",
        Cause::FailFast => "cancelled by `fail-fast`",
        Cause::RunnerLost => "failed when a runner went offline",
        Cause::MissingTool => "failed on a runner that lacks a tool",
        Cause::Chance => "failed by chance",
        Cause::Watchdog => "failed as a watchdog that found a job waiting",
        Cause::Deadlock => "failed in a deadlock: a job is in the group of its own run",
        Cause::Invalid => "failed on a key that cannot be evaluated",
    }
}

fn clock(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

impl SimulationReport<'_> {
    pub(super) fn headline(&self) -> Section {
        let Summary { total, job_count, start, end, seed, .. } = self.summary;
        let (runs, jobs) = (counted(total.runs, "run"), counted(*job_count, "job"));
        let (length, start) = (Seconds::from(*start, *end), clock(*start));
        let title = format!("{runs} and {jobs} in {length} from {start} UTC, with seed {seed}");
        Section { notes: self.warnings(), ..Section::new(&title, &[]) }
    }

    pub(super) fn sections(&self) -> Vec<Section> {
        let all = [
            self.runs(),
            self.waits(),
            self.alerts(),
            self.variants(),
            self.size(),
            self.assumed(),
        ];
        all.into_iter().filter(|it| it.rows.len() + it.notes.len() > 0).collect()
    }

    fn shortened(
        &self,
        tone: Tone,
        lines: impl Iterator<Item = String>,
        noun: &str,
    ) -> Vec<(Tone, String)> {
        let mut lines: Vec<_> = lines.map(|line| (tone, line)).collect();
        if !self.full && lines.len() > MOST_LINES + 1 {
            let rest = lines.split_off(MOST_LINES).len();
            lines.push((Tone::Quiet, format!("and {rest} more {noun}; --full lists them")));
        }
        lines
    }

    fn warnings(&self) -> Vec<(Tone, String)> {
        let own = &self.summary.remarks.warnings;
        let of_variants = self.variants.iter().flat_map(|(name, summary)| {
            let new = summary.remarks.warnings.iter().filter(|it| !own.contains(it));
            new.map(move |it| format!("in `{name}`: {it}"))
        });
        self.shortened(Tone::Doubtful, own.iter().cloned().chain(of_variants), "warnings")
    }

    fn runs(&self) -> Section {
        let headings = [
            "workflow",
            "runs",
            "success",
            "failure",
            "cancelled",
            "skipped",
            "open",
            "worst delay",
        ];
        let rows = self.summary.workflows.iter().map(|(file, it)| {
            let counts = [it.runs, it.success, it.failure, it.cancelled, it.skipped, it.unfinished];
            [file.clone()]
                .into_iter()
                .chain(counts.map(|it| it.to_string()))
                .chain([it.worst_delay_s.to_string()])
                .collect()
        });
        let causes = self.summary.total.causes.iter().map(|(cause, count)| {
            (
                bad_if(*cause != Cause::Superseded),
                format!("{} {}", counted(*count, "run"), wording(*cause)),
            )
        });
        Section { rows: rows.collect(), notes: causes.collect(), ..Section::new("Runs", &headings) }
    }

    fn waits(&self) -> Section {
        let summary = self.summary;
        let rows = summary.queues.iter().map(|(labels, waits)| {
            let it = waits.spread;
            let times = [it.median_s, it.p95_s, it.worst_s].map(|it| it.to_string());
            [labels.clone(), it.count.to_string()].into_iter().chain(times).collect()
        });
        let pools = summary.pools.iter().filter(|it| it.runner_hours > 0.0).map(|it| {
            let (runners, share) =
                (counted(it.largest as usize, "runner"), it.busy_hours / it.runner_hours * 100.0);
            format!("the pool `{}` had at most {runners}, busy {share:.0}% of the time", it.name)
        });
        let depth =
            format!("at most {} queued at once", counted(summary.deepest_queue as usize, "job"));
        Section {
            rows: rows.collect(),
            notes: [depth].into_iter().chain(pools).map(|it| (Tone::Quiet, it)).collect(),
            ..Section::new("Waits for a runner", &["labels", "jobs", "median", "p95", "worst"])
        }
    }

    fn alerts(&self) -> Section {
        let summary = self.summary;
        let mut lines = Vec::new();
        for outage in &summary.outages {
            let down = format!(
                "`{}` was down for {} from {}",
                outage.of,
                Seconds::from(outage.from, outage.to),
                clock(outage.from)
            );
            lines.push(match outage.first_alert_after_s {
                Some(after) => (
                    Tone::Good,
                    format!("{down}: {}, the first after {after}", counted(outage.alerts, "alert")),
                ),
                None => (Tone::Bad, format!("{down}: no alert in that time")),
            });
        }
        let (bad, unheard) =
            (summary.total.failure + summary.total.cancelled, summary.total.unheard);
        if bad > 0 {
            lines.push((
                bad_if(unheard > 0),
                format!("{unheard} of {} led to no alert", counted(bad, "failed or cancelled run")),
            ));
        }
        for (file, it) in &summary.alarms {
            let woke = counted(it.sent + it.skipped + it.lost, "time");
            let outcome = format!("{} sent, {} skipped, {} lost", it.sent, it.skipped, it.lost);
            lines.push((
                bad_if(it.skipped + it.lost > 0),
                format!("{file} woke {woke} after trouble: {outcome}"),
            ));
        }
        let sent = summary
            .alerts
            .iter()
            .map(|it| format!("{} alert from {} / {}", clock(it.at), it.workflow, it.job));
        lines.extend(self.shortened(Tone::Quiet, sent, "alerts"));
        let (wait, depth) = (&summary.wait_alert, &summary.depth_alert);
        for (name, first, length) in [
            (format!("a wait alert (p95 over {})", wait.threshold), wait.first_at, wait.ringing_s),
            (
                format!("a depth alert (over {} queued)", depth.threshold),
                depth.first_at,
                depth.ringing_s,
            ),
        ] {
            let rung = first
                .map(|at| format!("{name} would have rung at {}, for {length} in all", clock(at)));
            lines
                .push((Tone::Quiet, rung.unwrap_or_else(|| format!("{name} would not have rung"))));
        }
        Section { notes: lines, ..Section::new("Alerts", &[]) }
    }

    fn variants(&self) -> Section {
        if self.variants.is_empty() {
            return Section::default();
        }
        fn after(summary: &Summary, time: Option<Timestamp>) -> String {
            time.map_or("never".into(), |it| Seconds::from(summary.start, it).to_string())
        }
        type Measure = fn(&Summary) -> String;
        let measures: [(&str, Measure); 15] = [
            ("runs", |it| it.total.runs.to_string()),
            ("success", |it| it.total.success.to_string()),
            ("failure", |it| it.total.failure.to_string()),
            ("cancelled", |it| it.total.cancelled.to_string()),
            ("open", |it| it.total.unfinished.to_string()),
            ("led to no alert", |it| it.total.unheard.to_string()),
            ("alerts", |it| it.alerts.len().to_string()),
            ("first alert after", |it| after(it, it.alerts.first().map(|it| it.at))),
            ("p95 wait", |it| {
                it.wait.as_ref().map(|it| it.spread.p95_s).unwrap_or_default().to_string()
            }),
            ("worst wait", |it| {
                it.wait.as_ref().map(|it| it.spread.worst_s).unwrap_or_default().to_string()
            }),
            ("deepest queue", |it| it.deepest_queue.to_string()),
            ("wait alert after", |it| after(it, it.wait_alert.first_at)),
            ("wait alert rings for", |it| it.wait_alert.ringing_s.to_string()),
            ("depth alert after", |it| after(it, it.depth_alert.first_at)),
            ("runner hours", |it| {
                format!("{:.0}", it.pools.iter().fold(0.0, |sum, it| sum + it.runner_hours))
            }),
        ];
        let summaries = || [self.summary].into_iter().chain(self.variants.iter().map(|(_, it)| it));
        let names =
            ["", "as above"].into_iter().chain(self.variants.iter().map(|(name, _)| &**name));
        let rows = measures
            .iter()
            .map(|(name, of)| [(*name).into()].into_iter().chain(summaries().map(of)).collect());
        Section { rows: rows.collect(), ..Section::new("Variants", &names.collect::<Vec<_>>()) }
    }

    fn size(&self) -> Section {
        let line = self.sizing.map(|it| {
            let (pool, target, wait) = (&it.pool, it.target_p95_s, it.p95_s);
            let Some(size) = it.smallest else {
                return (
                    Tone::Bad,
                    format!(
                        "no size of `{pool}` gives a p95 wait of {target}: at best it is {wait}"
                    ),
                );
            };
            let less = it
                .p95_with_one_less_s
                .map(|it| format!(", and {it} with one less"))
                .unwrap_or_default();
            let runners = counted(size as usize, "runner");
            (
                Tone::Quiet,
                format!(
                    "`{pool}` needs {runners} for a p95 wait of {target}: it is then {wait}{less}"
                ),
            )
        });
        Section { notes: line.into_iter().collect(), ..Section::new("Smallest pool", &[]) }
    }

    fn assumed(&self) -> Section {
        let remarks = &self.summary.remarks;
        let mut lines: Vec<_> =
            remarks.assumptions.iter().map(|it| (Tone::Quiet, it.clone())).collect();
        lines.extend(self.shortened(
            Tone::Quiet,
            remarks.invented.iter().cloned(),
            "values, which `set` can give",
        ));
        Section { notes: lines, ..Section::new("Assumed", &[]) }
    }
}
