//! Flags that describe a small world, or add to that of a file.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use crate::drill::{Texts, Time, pair};
use crate::simulate::{
    ByJob, EventEntry, Lasting, Moment, Outage, Placed, PoolEntry, Share, World,
};
use crate::trace::parse_duration;
use crate::{Error, Result};

/// So that runs are under way when it begins.
const OUTAGE_BEGINS: Duration = Duration::from_hours(1);
/// How long a world without a file goes on after its last outage.
const AFTERMATH: Duration = Duration::from_hours(17);

#[derive(clap::Args)]
#[command(next_help_heading = "The world")]
pub struct Flags {
    /// Take these runners offline for so long, from 1h into the world or from @TIME
    #[arg(long, value_name = "LABELS=DURATION[@TIME]", value_parser = outage)]
    outage: Vec<(Texts, Duration, Moment)>,

    /// Events at a rate, as in push=30/h, or at times, as in ci.yml:push=0s,1m,2m
    #[arg(long, value_name = "[WORKFLOW:]EVENT=WHEN", value_parser = event)]
    event: Vec<EventEntry>,

    /// A pool of a fixed size
    #[arg(long, value_name = "LABELS=RUNNERS", value_parser = pair::<String, u32>)]
    pool: Vec<(String, u32)>,

    /// How long each job takes. KEY is FILE, FILE/JOB or default
    #[arg(long, value_name = "KEY=DURATION", value_parser = pair::<String, Lasting>)]
    duration: Vec<(String, Lasting)>,

    /// How often each job fails
    #[arg(long, value_name = "KEY=PERCENT", value_parser = pair::<String, Share>)]
    failures: Vec<(String, Share)>,

    /// A job that raises an alert if it finds another queued for longer than this
    #[arg(long, value_name = "KEY=DURATION", value_parser = pair::<String, Time>)]
    watchdog: Vec<(String, Time)>,

    /// Draw durations from these past runs
    #[arg(long, value_name = "FILE")]
    history: Vec<String>,

    /// A value for conditions to read, as in vars.RUNNER=gpu
    #[arg(long, value_name = "CONTEXT.PATH=VALUE", value_parser = pair::<String, String>)]
    set: Vec<(String, String)>,

    /// Play these files or folders, and not the repository you stand in
    #[arg(long, value_name = "PATH")]
    workflows: Vec<PathBuf>,

    /// Leave the workflows' schedules out
    #[arg(long)]
    no_schedules: bool,

    /// When the world begins [default: 2026-01-05T00:00:00Z]
    #[arg(long, value_name = "TIME")]
    start: Option<Timestamp>,

    /// How long it lasts [default: 24h]
    #[arg(long = "for", value_name = "DURATION")]
    length: Option<Time>,

    /// Another seed gives other random times [default: 1]
    #[arg(long)]
    seed: Option<u64>,
}

fn labels(text: &str) -> Texts {
    Texts(text.split(',').map(|it| it.trim().into()).collect())
}

fn outage(text: &str) -> Result<(Texts, Duration, Moment)> {
    let (down, when) = text.rsplit_once('=').ok_or_else(|| Error::Usage("it has no `=`".into()))?;
    Ok(match when.split_once('@') {
        Some((length, from)) => (labels(down), parse_duration(length)?, from.parse()?),
        None => (labels(down), parse_duration(when)?, Moment::After(OUTAGE_BEGINS)),
    })
}

fn event(text: &str) -> Result<EventEntry> {
    let (what, when) = pair::<String, String>(text).map_err(Error::Usage)?;
    let (workflow, event) =
        what.rsplit_once(':').map_or((None, &*what), |(file, it)| (Some(file.into()), it));
    let entry = EventEntry { workflow, event: event.into(), ..EventEntry::default() };
    Ok(match when.contains('/') {
        true => EventEntry { rate: Some(when.parse()?), ..entry },
        false => EventEntry { at: labels(&when), ..entry },
    })
}

fn add<T>(list: &mut Option<Vec<Placed<T>>>, items: impl Iterator<Item = T>) {
    items.for_each(|item| list.get_or_insert_default().push(item.into()));
}

fn add_by_job<T: Clone>(map: &mut Option<ByJob<T>>, pairs: &[(String, T)]) {
    map.get_or_insert_default()
        .extend(pairs.iter().map(|(key, it)| (key.clone(), it.clone().into())));
}

impl Flags {
    pub fn apply(&self, mut world: World) -> World {
        let outages = self.outage.iter().map(|(labels, length, from)| {
            let to = match *from {
                Moment::At(time) => Moment::At(time.checked_add(*length).unwrap_or(Timestamp::MAX)),
                Moment::After(time) => Moment::After(time.saturating_add(*length)),
            };
            if let (Moment::After(end), None) = (to, &world.file) {
                let so_far =
                    world.length.as_ref().map_or(Duration::from_hours(24), |it| it.value.0);
                world.length = Some(Time(so_far.max(end.saturating_add(AFTERMATH))).into());
            }
            Outage { labels: labels.clone(), from: Some(*from), to: Some(to) }
        });
        add(&mut world.outages, outages);
        add(&mut world.events, self.event.iter().cloned());
        for (text, runners) in &self.pool {
            let (labels, pools) = (labels(text), world.pools.get_or_insert_default());
            match pools.iter_mut().find(|it| it.value.labels == labels) {
                Some(pool) => pool.value.runners = *runners,
                None => pools
                    .push(PoolEntry { labels, runners: *runners, ..PoolEntry::default() }.into()),
            }
        }
        add_by_job(&mut world.durations, &self.duration);
        add_by_job(&mut world.failures, &self.failures);
        add_by_job(&mut world.watchdogs, &self.watchdog);
        world.history.get_or_insert_default().0.extend_from_slice(&self.history);
        world.set.get_or_insert_default().extend(self.set.iter().cloned());
        world.varied(&World {
            workflows: Some(self.workflows.clone()).filter(|it| !it.is_empty()),
            schedules: self.no_schedules.then_some(false),
            start: self.start,
            length: self.length.map(Placed::from),
            seed: self.seed,
            ..World::default()
        })
    }
}
