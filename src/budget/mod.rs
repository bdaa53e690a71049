//! How long each job takes, and what it costs, when everything is as slow as its limits allow.

mod calls;
pub mod cron;
mod explorer;
mod forks;
mod leg;
mod notes;
mod path;
mod price;
mod reading;
mod record;
mod schedule;
mod search;

use std::sync::Arc;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use leg::Leg;
pub use price::Price;
use price::Rate;
pub use record::{Budget, JobBudget};
use schedule::Trigger;
use search::Worst;

use crate::trace::Scenario;
use crate::workflow::{Document, Job, Repository, Workflow};
use crate::{Error, Result};

/// The budget of each job of a workflow, or of the job that `base` names. It uses all cores.
pub fn of(
    repository: &Repository,
    document: &Arc<Document>,
    base: &Scenario,
    prices: &[Price],
) -> Result<Budget> {
    let file = repository.relative(document.path()).display().to_string();
    let workflow = document.as_workflow().ok_or_else(|| {
        Error::Usage(format!("{file} is an action; a budget is for the workflow that uses it"))
    })?;
    check_scenario(base)?;
    let jobs = match &base.job {
        Some(id) => vec![document.select_job(id)?],
        None => workflow.jobs.iter().collect(),
    };
    let triggers = Trigger::all_of(workflow)?;
    let subject = Subject { repository, document, workflow, file, triggers, base, prices };
    let rows = jobs.into_par_iter().map(|job| subject.rows(job)).collect::<Result<Vec<_>>>()?;
    Ok(Budget { jobs: rows.into_iter().flatten().collect() })
}

/// Refuses the options that make no sense for a budget.
pub fn check_scenario(base: &Scenario) -> Result<()> {
    if base.step.is_some()
        || base.between.is_some()
        || base.cancel_at.is_some()
        || !base.fail.is_empty()
    {
        let why = "a budget plays whole jobs and chooses its own faults";
        return Err(Error::Usage(format!(
            "{why}; leave out `step`, `between`, `fail` and `cancel-at`"
        )));
    }
    Ok(())
}

struct Subject<'a> {
    repository: &'a Repository,
    document: &'a Arc<Document>,
    workflow: &'a Workflow,
    file: String,
    triggers: Vec<Trigger<'a>>,
    base: &'a Scenario,
    prices: &'a [Price],
}

impl Subject<'_> {
    /// One row for the job, or one for each job that it calls.
    fn rows(&self, job: &Job) -> Result<Vec<JobBudget>> {
        let triggers =
            schedule::starting(self.document, self.workflow, job, &self.triggers, self.base)?;
        let is_scheduled = self.triggers.iter().any(Trigger::is_cron);
        let runs_per_day =
            is_scheduled.then(|| triggers.iter().fold(0.0, |sum, it| sum + it.runs_per_day));
        let mut starts: Vec<Scenario> = match self.base.event {
            Some(_) => Vec::new(),
            None => triggers.iter().map(|it| it.scenario(self.workflow, self.base)).collect(),
        };
        starts.dedup();
        let first = starts.first().unwrap_or(self.base).clone();
        starts.extend(starts.is_empty().then(|| first.clone()));
        starts.push(Scenario { variant: u8::from(first.variant == 0), ..first.clone() });

        let legs = Leg::all_of(self.repository, self.document, job, &first)?;
        let found =
            legs.par_iter().map(|leg| search::worst(leg, &starts)).collect::<Result<Vec<_>>>()?;
        let mut by_job: IndexMap<&str, Vec<(&Leg<'_>, Worst)>> = IndexMap::new();
        for (leg, worst) in legs.iter().zip(found) {
            by_job.entry(&leg.id).or_default().push((leg, worst));
        }
        Ok(by_job.into_values().filter_map(|legs| self.row(&legs, runs_per_day)).collect())
    }

    fn row(&self, legs: &[(&Leg<'_>, Worst)], runs_per_day: Option<f64>) -> Option<JobBudget> {
        let timeout = |leg: &Leg<'_>| leg.outline.timeout.filter(|_| leg.obstacle.is_none());
        let times_out =
            |(leg, worst): &(&Leg<'_>, Worst)| timeout(leg).is_some_and(|it| took(worst) >= it);
        let (leg, worst) =
            legs.iter().rev().max_by_key(|it| (times_out(it), took(&it.1), it.1.gaps.len()))?;
        let (mut minutes, mut cost) = (0, Some(0.0));
        for (leg, worst) in legs {
            let rate = Rate::of(&leg.outline.runs_on, self.prices);
            let held = took(worst).min(timeout(leg).unwrap_or(Duration::MAX));
            let billed =
                if rate == Rate::NotBilled { 0 } else { held.as_secs().div_ceil(60).max(1) };
            minutes += billed;
            cost = cost.zip(rate.usd_per_minute()).map(|(sum, usd)| sum + usd * billed as f64);
        }
        let union = |list: fn(&Worst) -> &Vec<String>| {
            let all: IndexSet<_> = legs.iter().flat_map(|(_, worst)| list(worst)).collect();
            all.into_iter().cloned().collect::<Vec<_>>()
        };
        let lower_bound_because = union(|worst| &worst.gaps);
        Some(JobBudget {
            file: self.file.clone(),
            job: leg.id.clone(),
            name: leg.outline.name.clone(),
            legs: legs.len(),
            runs_on: leg.outline.runs_on.clone(),
            worst_case: legs.iter().map(|(_, worst)| took(worst)).max()?,
            lower_bound: !lower_bound_because.is_empty(),
            lower_bound_because,
            unbounded_calls: union(|worst| &worst.unbounded),
            timeout: timeout(leg),
            times_out: legs.iter().any(times_out),
            runs_per_day,
            billed_minutes_per_run: minutes,
            billed_minutes_per_day: runs_per_day.map(|runs| runs * minutes as f64),
            cost_per_run: cost,
            cost_per_day: runs_per_day.zip(cost).map(|(runs, cost)| runs * cost),
            drills: legs.iter().map(|(_, worst)| worst.drills).sum(),
            trace: worst.path.as_ref().map(|path| path.trace.clone()),
            scenario: worst.path.as_ref().map(|path| Scenario {
                lift_timeouts: legs.iter().any(times_out),
                ..leg.replay(path.tidy_scenario())
            }),
        })
    }
}

/// In whole seconds, which gives back what each slow call left of its limit.
fn took(worst: &Worst) -> Duration {
    let took = worst.path.as_ref().map_or(Duration::ZERO, path::Path::took);
    Duration::from_secs(took.as_millis().div_ceil(1000) as u64)
}
