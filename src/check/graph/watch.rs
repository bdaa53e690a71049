//! Who would tell people that one step has failed, for questions about that step alone.

use super::{Graph, Setting, Spot};
use crate::Result;
use crate::check::config;
use crate::drill::Options;
use crate::trace::Scenario;
use crate::workflow::{Document, Job, Repository, Step};

pub struct Watch {
    /// The user's scenario, with an event and values under which the step runs.
    pub world: Scenario,
    /// The later steps that notify, by job and number. A job that calls a workflow has no number.
    pub alerts: Vec<(String, Option<usize>)>,
}

impl Watch {
    pub fn over(
        repository: &Repository,
        document: &Document,
        job: Option<&Job>,
        step: &Step,
        given: &Scenario,
    ) -> Result<Self> {
        let granted = Options { real: given.real.iter().cloned().collect(), ..Options::default() };
        let named = config::settings(repository.root(), &granted)?.alerts;
        let base = &Scenario { job: None, step: None, fail: Vec::new(), ..given.clone() };
        let setting =
            Setting { repository, workflows: Vec::new(), is_complete: false, base, alerts: &named };
        let (Some(graph), Some(job)) = (Graph::new(&setting, document), job) else {
            return Ok(Self { world: given.clone(), alerts: Vec::new() });
        };
        let own = Spot { job, step: Some(step) };
        let is_later = |other: &str, number| match other == job.id {
            true => number > own.number(),
            false => graph
                .workflow
                .job(other)
                .is_some_and(|other| graph.ancestors(other).iter().any(|it| it.id == job.id)),
        };
        let alerts: Vec<_> = graph
            .spots()
            .filter(|it| is_later(&it.job.id, it.number()) && graph.notifies(*it))
            .collect();
        let mut worlds = graph
            .worlds(&[&[own], &alerts[..]].concat())
            .into_iter()
            .map(|world| Scenario { event: given.event.clone().or(world.event), ..world });
        let reaches =
            |world: &Scenario| graph.play(own, world.clone()).is_some_and(|run| own.ran(&run));
        let world = worlds.find(reaches).unwrap_or_else(|| base.clone());
        Ok(Self {
            world: Scenario { fail: given.fail.clone(), ..world },
            alerts: alerts.iter().map(|it| (it.job.id.clone(), it.number())).collect(),
        })
    }
}
