//! A world that has been checked against its workflows, and is ready to be played.

use std::ops::Range;
use std::time::Duration;

use super::catalogue::Catalogue;
use super::clock::Clock;
use super::habits::Habits;
use super::traffic::{Source, schedules};
use super::values::{Lasting, Ms, ms};
use super::world::{Autoscale, EventEntry, PoolEntry, Unlisted, World};
use crate::Result;
use crate::drill::Time;
use crate::history::{History, Name};
use crate::queue::{Policy, serves};

/// Every job is kept for the report, at a few hundred bytes.
pub const MOST_JOBS: usize = 5_000_000;
pub const MOST_RUNNERS: u32 = 1_000_000;
const DEFAULT_SEED: u64 = 1;
const DEFAULT_WAIT: Duration = Duration::from_mins(10);
const DEFAULT_DEPTH: u32 = 20;
const DEFAULT_IDLE: Duration = Duration::from_mins(10);

pub struct Model {
    pub catalogue: Catalogue,
    pub clock: Clock,
    pub seed: u64,
    pub default_branch: String,
    pub pools: Vec<PoolSpec>,
    pub unlisted: Unlisted,
    pub outages: Vec<(Vec<String>, Range<Ms>)>,
    pub sources: Vec<Source>,
    pub drift: Option<Lasting>,
    pub habits: Habits,
    pub wait_threshold: Ms,
    pub depth_threshold: u32,
    pub set: Vec<(String, String)>,
    pub assumptions: Vec<String>,
    /// What makes the result less than the whole truth.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct PoolSpec {
    pub name: Name,
    /// A runner group counts as the label `group:NAME`.
    pub labels: Vec<String>,
    /// `None` for no limit.
    pub runners: Option<u32>,
    pub offline: Vec<Range<Ms>>,
    pub lacks: Vec<String>,
    pub failures: f64,
    /// With the time that a runner takes to boot.
    pub autoscale: Option<(Policy, Lasting)>,
}

pub fn group_label(group: &str) -> String {
    format!("group:{group}")
}

impl Model {
    /// `history` is what the world's `history` files hold.
    pub fn new(world: &World, history: &History) -> Result<Self> {
        let clock = Clock::of(world)?;
        let catalogue = Catalogue::load(world.workflows.as_deref().unwrap_or_default())?;
        let thresholds = world.thresholds.unwrap_or_default();
        let has_file = world.file.is_some();
        let likely_branch = || catalogue.likely_default_branch().into();
        let mut model = Self {
            seed: world.seed.unwrap_or(DEFAULT_SEED),
            default_branch: world.default_branch.clone().unwrap_or_else(likely_branch),
            pools: Vec::new(),
            unlisted: (world.unlisted_runners).unwrap_or(if has_file {
                Unlisted::Absent
            } else {
                Unlisted::Unlimited
            }),
            outages: Vec::new(),
            sources: Vec::new(),
            drift: world.drift.clone(),
            habits: Habits::of(world, &catalogue, history)?,
            wait_threshold: ms(thresholds.wait.map_or(DEFAULT_WAIT, |it| it.0)),
            depth_threshold: thresholds.depth.unwrap_or(DEFAULT_DEPTH),
            set: world.set.iter().flatten().map(|(k, v)| (k.clone(), v.clone())).collect(),
            assumptions: Vec::new(),
            warnings: catalogue.refused.iter().map(|it| format!("left out: {it}")).collect(),
            catalogue,
            clock,
        };
        for outage in world.outages.iter().flatten() {
            let window = clock.window(outage.value.from, outage.value.to);
            let window = window.map_err(|why| world.refuse(outage.line, why))?;
            model.outages.push((outage.value.labels.0.clone(), window));
        }
        for entry in world.pools.iter().flatten() {
            model.add_pool(world, &entry.value, entry.line)?;
        }
        model.add_traffic(world)?;
        Ok(model)
    }

    fn add_pool(&mut self, world: &World, entry: &PoolEntry, line: Option<u32>) -> Result<()> {
        let most = entry.autoscale.as_ref().and_then(|it| it.max).unwrap_or(MOST_RUNNERS);
        if most > MOST_RUNNERS || entry.runners > MOST_RUNNERS {
            return Err(world.refuse(line, format!("a pool has at most {MOST_RUNNERS} runners")));
        } else if entry.runners > most {
            return Err(world.refuse(line, "`max` is less than `runners`, the warm size"));
        }
        let mut labels = entry.labels.0.clone();
        labels.extend(entry.group.as_deref().map(group_label));
        let outages = self.outages.iter().filter(|(down, _)| serves(&labels, down));
        let mut offline: Vec<_> = outages.map(|(_, window)| window.clone()).collect();
        for window in &entry.offline {
            let read = self.clock.window(window.value.from, window.value.to);
            offline.push(read.map_err(|why| world.refuse(window.line, why))?);
        }
        let mut name = entry.name.clone().unwrap_or_else(|| labels.join(","));
        if self.pools.iter().any(|it| *it.name == name) {
            name = format!("{name} ({})", self.pools.len() + 1);
        }
        let or_zero = |time: Option<Time>| time.map_or(Duration::ZERO, |it| it.0);
        let policy = |it: &Autoscale| Policy {
            warm: entry.runners,
            most,
            delay: or_zero(it.delay),
            look_ahead: or_zero(it.look_ahead),
            cap: it.rate.map_or(f64::INFINITY, |it| it.per_minute),
            boost: it.boost.map(|it| (it.queue_growth.per_minute, it.rate.per_minute)),
            idle: it.idle.map_or(DEFAULT_IDLE, |it| it.0),
        };
        self.pools.push(PoolSpec {
            name: name.into(),
            runners: Some(entry.runners),
            lacks: entry.lacks.0.clone(),
            failures: entry.failures.0,
            autoscale: entry.autoscale.as_ref().map(|it| (policy(it), it.boot.clone())),
            labels,
            offline,
        });
        Ok(())
    }

    fn add_traffic(&mut self, world: &World) -> Result<()> {
        let source =
            |it: &EventEntry| Source::of(it, &self.catalogue, self.clock, &self.default_branch);
        for entry in world.events.iter().flatten() {
            let source = source(&entry.value).map_err(|why| world.refuse(entry.line, why))?;
            self.sources.push(Source { line: entry.line, ..source });
        }
        if world.file.is_none() && world.events.is_none() {
            for event in ["push", "pull_request", "pull_request_target"] {
                let every = Some(Time(Duration::from_hours(1)));
                if let Ok(hourly) =
                    source(&EventEntry { event: event.into(), every, ..Default::default() })
                {
                    self.sources.push(hourly);
                    self.assumptions
                        .push(format!("there is one `{event}` event an hour; see --event"));
                }
            }
        }
        if self.sources.iter().flat_map(|it| &it.cases).any(|case| {
            let trigger = self.catalogue.shapes[case.workflow].workflow().event(&case.event);
            trigger.is_some_and(|it| it.paths.len() + it.paths_ignore.len() > 0)
        }) {
            self.assumptions.push("every event passes the `paths` filters".into());
        }
        let events = self.sources.len();
        if world.schedules != Some(false) {
            for schedule in schedules(&self.catalogue, &self.default_branch) {
                match schedule {
                    Ok(source) => self.sources.push(source),
                    Err(why) => self.warnings.push(format!("left out: {why}")),
                }
            }
        }
        if self.sources.len() > events && self.drift.is_none() {
            self.assumptions.push("schedules start on time; see `drift`".into());
        }
        self.refuse_if_too_large(world)
    }

    fn refuse_if_too_large(&self, world: &World) -> Result<()> {
        let mut jobs = 0.0;
        for source in &self.sources {
            let each =
                source.cases.iter().map(|it| self.catalogue.shapes[it.workflow].jobs().len());
            jobs += source.times.count(self.clock) * each.sum::<usize>() as f64;
            if jobs > MOST_JOBS as f64 || jobs.is_nan() {
                return Err(world.refuse(source.line, too_large()));
            }
        }
        Ok(())
    }
}

pub fn too_large() -> String {
    format!("this world has more than {MOST_JOBS} jobs; shorten `for` or lower a rate")
}
