//! `workflow_run`: who listens to whom.

use super::Graph;
use crate::queue::{names_workflow, passes};
use crate::trace::Scenario;

/// Where a listener finds how the run ended.
const CONCLUSION: &str = "github.event.workflow_run.conclusion";

impl Graph<'_> {
    /// The entries of its `workflows:`, if it is started when those runs end.
    pub fn listens_to(&self) -> Option<&[(String, u32)]> {
        let event = self.workflow.event("workflow_run")?;
        (event.types.is_empty() || event.types.iter().any(|it| it == "completed"))
            .then_some(&event.workflows)
    }

    pub fn watches(&self, other: &Graph<'_>) -> bool {
        let entries = self.listens_to().unwrap_or_default().iter();
        passes(entries.map(|(pattern, _)| pattern), |it| names_workflow(it, other.name()))
    }

    /// Whether each workflow that it watches cancels its own run for the sake of the next push.
    pub fn watches_superseded_runs(&self) -> bool {
        let cancels_itself = |other: &Graph<'_>| {
            let push = other.started_by("push");
            let interrupts = |lock| other.clash(lock, &push, &push).is_some_and(|it| it.interrupts);
            other.workflow.event("push").is_some() && other.locks().any(interrupts)
        };
        let watched: Vec<_> = self.others().filter(|other| self.watches(other)).collect();
        !watched.is_empty() && watched.iter().all(cancels_itself)
    }

    /// `world`, started by the end of a run with this conclusion.
    pub fn after_run(&self, conclusion: &str, world: &Scenario) -> Option<Scenario> {
        self.listens_to().filter(|_| self.event_of(world) == "workflow_run")?;
        let mut scenario = world.clone();
        if self.workflow.event("workflow_run")?.types.len() > 1 {
            scenario.set.push(("github.event.action".into(), "completed".into()));
        }
        scenario.set.push((CONCLUSION.into(), conclusion.into()));
        Some(scenario)
    }
}
