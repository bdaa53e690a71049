//! How long jobs take, how often they fail, and which of them watch or alert.

use std::collections::HashMap;
use std::sync::Arc;

use super::catalogue::{Catalogue, Shape};
use super::values::{Lasting, Ms, Share, ms};
use super::world::{ByJob, World};
use crate::Result;
use crate::drill::Time;
use crate::history::{Conclusion, History, Name};

pub const DEFAULT_DURATION: Ms = 5 * 60_000;
const DEFAULT: &str = "default";

pub struct Habits {
    durations: HashMap<String, Lasting>,
    /// By the workflow's name or path, and the job's name. All of a workflow's jobs are under the empty name.
    seen: HashMap<(Name, Name), Arc<[Ms]>>,
    failures: HashMap<String, Share>,
    watchdogs: HashMap<String, Time>,
    alerts: HashMap<String, ()>,
}

/// A job as the world can name it.
#[derive(Clone, Copy)]
pub struct Who<'a> {
    /// Its file and id, and then those of each job that calls it.
    pub places: &'a [(&'a str, &'a str)],
    /// The workflow that the event starts.
    pub top: &'a Shape,
    /// As GitHub displays it.
    pub name: &'a str,
}

impl Who<'_> {
    fn look_up<T>(self, map: &HashMap<String, T>) -> Option<&T> {
        self.places
            .iter()
            .find_map(|(file, id)| map.get(&format!("{file}/{id}")).or(map.get(*file)))
    }
}

impl Habits {
    pub fn of(world: &World, catalogue: &Catalogue, history: &History) -> Result<Self> {
        let alerts = world.alerts.iter().flatten().map(|key| {
            Ok((catalogue.job_key(&key.value).map_err(|why| world.refuse(key.line, why))?, ()))
        });
        Ok(Self {
            durations: keyed(&world.durations, true, world, catalogue)?,
            seen: seen(history),
            failures: keyed(&world.failures, true, world, catalogue)?,
            watchdogs: keyed(&world.watchdogs, false, world, catalogue)?,
            alerts: alerts.collect::<Result<_>>()?,
        })
    }

    /// `None` if nothing says.
    pub fn duration(&self, who: Who<'_>) -> Option<Lasting> {
        let seen = |job: &str| {
            let workflows = [&who.top.path, &who.top.name].into_iter();
            workflows.filter_map(|it| self.seen.get(&(it.clone(), job.into()))).next().cloned()
        };
        let given = who.look_up(&self.durations).cloned();
        given
            .or_else(|| seen(who.name).or_else(|| seen("")).map(Lasting::Seen))
            .or_else(|| self.durations.get(DEFAULT).cloned())
    }

    pub fn failures(&self, who: Who<'_>) -> f64 {
        who.look_up(&self.failures).or(self.failures.get(DEFAULT)).map_or(0.0, |it| it.0)
    }

    /// The wait above which it raises an alert.
    pub fn watchdog(&self, who: Who<'_>) -> Option<Ms> {
        who.look_up(&self.watchdogs).map(|it| ms(it.0))
    }

    pub fn has_watchdogs(&self) -> bool {
        !self.watchdogs.is_empty()
    }

    pub fn names_alert_in(&self, shape: &Shape) -> bool {
        self.alerts.keys().any(|key| key.split('/').next() == Some(&shape.file))
    }

    pub fn is_alert(&self, who: Who<'_>) -> bool {
        who.look_up(&self.alerts).is_some()
    }
}

fn keyed<T: Clone>(
    entries: &Option<ByJob<T>>,
    has_default: bool,
    world: &World,
    catalogue: &Catalogue,
) -> Result<HashMap<String, T>> {
    let entries = entries.iter().flatten().map(|(key, entry)| {
        let is_default = has_default && key == DEFAULT;
        let key = if is_default { Ok(key.clone()) } else { catalogue.job_key(key) };
        Ok((key.map_err(|why| world.refuse(entry.line, why))?, entry.value.clone()))
    });
    entries.collect()
}

/// The durations of what succeeded. A workflow without jobs in the history goes by its whole runs.
fn seen(history: &History) -> HashMap<(Name, Name), Arc<[Ms]>> {
    let took = |conclusion, from: Option<jiff::Timestamp>, to: Option<jiff::Timestamp>| {
        let time = to?.duration_since(from?).try_into().ok().map(ms);
        time.filter(|_| conclusion == Some(Conclusion::Success))
    };
    let workflow_of = |run: &crate::history::Run| run.path.clone().or(run.name.clone());
    let workflows: HashMap<_, _> =
        history.workflow_runs.iter().filter_map(|it| Some((it.id, workflow_of(it)?))).collect();
    let (mut of_jobs, mut of_runs) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for job in &history.jobs {
        let workflow = workflows.get(&job.run_id).or(job.workflow_name.as_ref());
        if let Some((workflow, time)) =
            workflow.zip(took(job.conclusion, job.started_at, job.completed_at))
        {
            for name in [job.name.clone(), Name::default()] {
                of_jobs.entry((workflow.clone(), name)).or_default().push(time);
            }
        }
    }
    for run in &history.workflow_runs {
        let time =
            took(run.conclusion, run.run_started_at.or(Some(run.created_at)), run.updated_at);
        if let Some((workflow, time)) = workflow_of(run).zip(time) {
            of_runs.entry((workflow, Name::default())).or_default().push(time);
        }
    }
    of_runs.into_iter().chain(of_jobs).map(|(key, times)| (key, times.into())).collect()
}
