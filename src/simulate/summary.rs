//! What was dropped, delayed and heard.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::engine::{Cause, Engine, Phase};
use super::remarks::Remarks;
use super::signals::{Monitor, Stay};
use super::values::Ms;
use crate::history::{Name, Seconds, Spread};
use crate::trace::Conclusion;

#[derive(Serialize)]
pub struct Summary {
    pub seed: u64,
    pub start: Timestamp,
    pub end: Timestamp,
    pub total: Outcomes,
    pub workflows: BTreeMap<String, Outcomes>,
    pub job_count: usize,
    /// Of all jobs that asked for a runner.
    pub wait: Option<Waits>,
    pub queues: BTreeMap<String, Waits>,
    pub deepest_queue: u32,
    pub pools: Vec<PoolUse>,
    pub outages: Vec<OutageRow>,
    pub alerts: Vec<Alert>,
    /// For each listener with an alert, what its runs did after something had gone wrong.
    pub alarms: BTreeMap<String, Alarm>,
    pub wait_alert: Signal<Seconds>,
    pub depth_alert: Signal<u32>,
    #[serde(flatten)]
    pub remarks: Remarks,
}

#[derive(Default, Serialize)]
pub struct Outcomes {
    pub runs: usize,
    pub success: usize,
    pub failure: usize,
    pub cancelled: usize,
    pub skipped: usize,
    pub unfinished: usize,
    pub causes: BTreeMap<Cause, usize>,
    /// Failed and cancelled runs that led to no alert.
    pub unheard: usize,
    /// From a run's creation to its first job on a runner, or to the end of the world.
    pub worst_delay_s: Seconds,
}

/// A job that got no runner counts with the time that it waited.
#[derive(Serialize)]
pub struct Waits {
    #[serde(flatten)]
    pub spread: Spread,
    pub mean_s: f64,
}

#[derive(Serialize)]
pub struct PoolUse {
    pub name: Name,
    pub largest: u32,
    pub runner_hours: f64,
    pub busy_hours: f64,
}

#[derive(Serialize)]
pub struct OutageRow {
    pub of: String,
    pub from: Timestamp,
    pub to: Timestamp,
    /// How many alerts were sent while it lasted.
    pub alerts: usize,
    pub first_alert_after_s: Option<Seconds>,
}

#[derive(Serialize)]
pub struct Alert {
    pub at: Timestamp,
    pub workflow: String,
    pub job: Name,
}

#[derive(Default, Serialize)]
pub struct Alarm {
    pub sent: usize,
    /// It ended well, with its alert skipped.
    pub skipped: usize,
    /// It was cancelled, failed or is still waiting.
    pub lost: usize,
}

#[derive(Serialize)]
pub struct Signal<T> {
    pub threshold: T,
    pub first_at: Option<Timestamp>,
    pub times: usize,
    pub ringing_s: Seconds,
}

fn seconds(time: Ms) -> Seconds {
    Seconds(Duration::from_millis(time))
}

impl Waits {
    pub(super) fn of<'a>(stays: impl Iterator<Item = &'a Stay>, end: Ms) -> Option<Self> {
        let waits: Vec<_> = stays.map(|it| seconds(it.end.min(end) - it.start)).collect();
        let mean_s = waits.iter().map(|it| it.0.as_secs_f64()).sum::<f64>() / waits.len() as f64;
        Some(Self { spread: Spread::of(waits)?, mean_s })
    }
}

impl Engine<'_> {
    pub fn summary(&self) -> Summary {
        let model = self.model;
        let (end, shapes) = (model.clock.length, &model.catalogue.shapes);
        let (stays, monitor) = (self.stays(), Monitor::new(end));
        let needs = self.planning.needs.values().zip(&stays);
        let alerts = self.alerts.iter().map(|it| &self.legs[*it as usize]).map(|leg| Alert {
            at: self.second(leg.ended),
            workflow: shapes[self.runs[leg.run as usize].workflow as usize].file.clone(),
            job: self.name_of(leg),
        });
        let (total, workflows) = self.outcomes();
        Summary {
            seed: model.seed,
            start: model.clock.start,
            end: model.clock.time(end),
            total,
            workflows,
            job_count: self.legs.iter().filter(|it| it.called.is_none()).count(),
            wait: Waits::of(stays.iter().flatten(), end),
            queues: needs
                .filter_map(|(need, own)| Some((need.title(), Waits::of(own.iter(), end)?)))
                .collect(),
            deepest_queue: self.deepest_queue,
            pools: self.pool_use(),
            outages: self.outages(),
            alerts: alerts.collect(),
            alarms: self.alarms(),
            wait_alert: self.signal(
                seconds(model.wait_threshold),
                &monitor.by_wait(&stays, model.wait_threshold),
            ),
            depth_alert: self
                .signal(model.depth_threshold, &monitor.by_depth(&stays, model.depth_threshold)),
            remarks: self.remarks(),
        }
    }

    /// For each line.
    pub(super) fn stays(&self) -> Vec<Vec<Stay>> {
        let mut stays = vec![Vec::new(); self.lines.len()];
        for leg in &self.legs {
            if let Some((steps, left)) =
                leg.steps().zip(leg.left_queue(self.model.clock.length + 1))
            {
                stays[steps.need as usize].push(leg.since..left);
            }
        }
        stays
    }

    fn outcomes(&self) -> (Outcomes, BTreeMap<String, Outcomes>) {
        let shapes = &self.model.catalogue.shapes;
        let mut total = Outcomes::default();
        let mut each: Vec<_> = shapes.iter().map(|_| Outcomes::default()).collect();
        for run in &self.runs {
            let start = run.started.or(run.ended.is_none().then_some(self.model.clock.length));
            for row in [&mut total, &mut each[run.workflow as usize]] {
                row.runs += 1;
                *match run.ended {
                    Some((_, Conclusion::Success)) => &mut row.success,
                    Some((_, Conclusion::Cancelled)) => &mut row.cancelled,
                    Some((_, Conclusion::Skipped)) => &mut row.skipped,
                    Some(_) => &mut row.failure,
                    None => &mut row.unfinished,
                } += 1;
                run.cause()
                    .into_iter()
                    .for_each(|cause| *row.causes.entry(cause).or_default() += 1);
                row.unheard += usize::from(run.went_wrong() && !run.is_heard);
                row.worst_delay_s =
                    row.worst_delay_s.max(seconds(start.map_or(0, |it| it - run.created)));
            }
        }
        (
            total,
            shapes
                .iter()
                .map(|it| it.file.clone())
                .zip(each)
                .filter(|(_, it)| it.runs > 0)
                .collect(),
        )
    }

    fn alarms(&self) -> BTreeMap<String, Alarm> {
        let mut has_sent = vec![false; self.runs.len()];
        self.alerts.iter().for_each(|leg| has_sent[self.legs[*leg as usize].run as usize] = true);
        let mut alarms = BTreeMap::<_, Alarm>::new();
        for (run, has_sent) in self.runs.iter().zip(has_sent).filter(|(run, _)| run.follows_trouble)
        {
            let shape = &self.model.catalogue.shapes[run.workflow as usize];
            let roles = shape.roles(&self.model.catalogue.repository);
            if has_sent
                || roles.iter().any(|it| !it.alerts.is_empty())
                || self.model.habits.names_alert_in(shape)
            {
                let alarm = alarms.entry(&shape.file).or_default();
                *match run.ended {
                    _ if has_sent => &mut alarm.sent,
                    Some((_, Conclusion::Success | Conclusion::Skipped)) => &mut alarm.skipped,
                    _ => &mut alarm.lost,
                } += 1;
            }
        }
        alarms.into_iter().map(|(file, alarm)| (file.clone(), alarm)).collect()
    }

    fn pool_use(&self) -> Vec<PoolUse> {
        let mut busy = vec![0; self.pools.len()];
        for (leg, taken) in self.legs.iter().filter_map(|leg| Some((leg, leg.taken?))) {
            let end = if leg.phase == Phase::Done { leg.ended } else { self.model.clock.length };
            busy[taken.pool as usize] += end - taken.at;
        }
        let hours = |time: f64| (time / 36_000.0).round() / 100.0;
        let listed = self.pools.iter().zip(busy).filter(|(pool, _)| pool.is_listed);
        let rows = listed.map(|(pool, busy)| PoolUse {
            name: pool.spec.name.clone(),
            largest: pool.largest,
            runner_hours: hours(pool.runner_time),
            busy_hours: hours(busy as f64),
        });
        rows.collect()
    }

    /// One row for the pools that are down at the same time.
    fn outages(&self) -> Vec<OutageRow> {
        let mut windows = BTreeMap::<_, Vec<_>>::new();
        for (labels, window) in &self.model.outages {
            windows.entry((window.start, window.end)).or_default().push(labels.join(","));
        }
        for spec in self.pools.iter().map(|it| &it.spec) {
            let is_own = |own: &&Range<Ms>| self.model.outages.iter().all(|(_, it)| it != *own);
            for window in spec.offline.iter().filter(is_own) {
                windows.entry((window.start, window.end)).or_default().push(spec.name.to_string());
            }
        }
        let rows = windows.into_iter().map(|((from, to), names)| {
            let times = self.alerts.iter().map(|leg| self.legs[*leg as usize].ended);
            let mut during = times.filter(|it| (from..to).contains(it));
            OutageRow {
                of: names.join(" and "),
                from: self.second(from),
                to: self.second(to.min(self.model.clock.length)),
                alerts: during.clone().count(),
                first_alert_after_s: during.next().map(|it| seconds(it - from)),
            }
        });
        rows.collect()
    }

    fn signal<T>(&self, threshold: T, rings: &[Range<Ms>]) -> Signal<T> {
        let length = |it: &Range<Ms>| it.end.min(self.model.clock.length) - it.start;
        Signal {
            threshold,
            first_at: rings.first().map(|it| self.second(it.start)),
            times: rings.len(),
            ringing_s: seconds(rings.iter().map(length).sum()),
        }
    }
}
