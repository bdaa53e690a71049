//! How often a workflow's crons start each of its jobs.

use super::cron::Cron;
use crate::Result;
use crate::runner::{Needs, Planner};
use crate::trace::{Conclusion, Scenario};
use crate::workflow::{Document, Job, Workflow};

/// One way in which a run starts.
#[derive(Debug, Clone)]
pub struct Trigger<'a> {
    event: &'a str,
    cron: Option<&'a str>,
    /// 0 unless it is a cron.
    pub runs_per_day: f64,
}

impl<'a> Trigger<'a> {
    /// The workflow's crons, then its other events.
    pub fn all_of(workflow: &'a Workflow) -> Result<Vec<Self>> {
        let mut triggers = Vec::new();
        for schedule in workflow.on.iter().flat_map(|event| &event.schedules) {
            let cron =
                Cron::parse(schedule).map_err(|why| workflow.source.invalid(schedule.line, why))?;
            let runs_per_day = cron.runs_per_day();
            triggers.push(Self { event: "schedule", cron: Some(&schedule.cron), runs_per_day });
        }
        let others = workflow.on.iter().filter(|event| event.schedules.is_empty());
        triggers.extend(others.map(|event| Self {
            event: &event.name,
            cron: None,
            runs_per_day: 0.0,
        }));
        Ok(triggers)
    }

    pub fn is_cron(&self) -> bool {
        self.cron.is_some()
    }

    /// `base`, started this way.
    pub fn scenario(&self, workflow: &Workflow, base: &Scenario) -> Scenario {
        let mut scenario = base.clone();
        if workflow.on.len() > 1 {
            scenario.event = Some(self.event.into());
        }
        if let Some(cron) = self.cron.filter(|_| workflow.source.text.contains("event.schedule")) {
            scenario.set.insert(0, ("github.event.schedule".into(), cron.into()));
        }
        scenario
    }
}

/// The triggers that can start the job. One is left out only if an `if:`, of the job or of one
/// that it needs, is false for it and true for another.
pub fn starting<'a>(
    document: &Document,
    workflow: &Workflow,
    job: &Job,
    triggers: &[Trigger<'a>],
    base: &Scenario,
) -> Result<Vec<Trigger<'a>>> {
    let mut needs = Needs::default();
    workflow.jobs.iter().for_each(|job| needs.record(job, Conclusion::Success));
    let mut kept = triggers.to_vec();
    for gate in gates(workflow, job).into_iter().filter(|gate| gate.condition.is_some()) {
        let mut passing = Vec::new();
        for trigger in &kept {
            let scenario = trigger.scenario(workflow, base);
            if Planner::new(document, "", &scenario)?.runs(gate, &needs, false).unwrap_or(true) {
                passing.push(trigger.clone());
            }
        }
        if !passing.is_empty() {
            kept = passing;
        }
    }
    Ok(kept)
}

/// The job, and those above it that must run if it is to run.
fn gates<'w>(workflow: &'w Workflow, job: &'w Job) -> Vec<&'w Job> {
    let mut gates = vec![job];
    let mut next = 0;
    while let Some(&gate) = gates.get(next) {
        next += 1;
        if gate.condition.as_ref().is_some_and(|it| it.condition.written().calls_status_function())
        {
            continue;
        }
        for need in gate.needs.iter().filter_map(|id| workflow.job(id)) {
            if !gates.iter().any(|known| known.id == need.id) {
                gates.push(need);
            }
        }
    }
    gates
}
