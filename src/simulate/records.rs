//! What happened, as the API would list it.

use std::sync::Arc;

use jiff::Timestamp;

use super::engine::{Cause, Engine, Leg, Phase};
use super::plan::Work;
use super::stamp::{Form, run_id};
use super::values::Ms;
use crate::history::{self, History, Name, Status};
use crate::trace::Conclusion;

pub struct Records {
    /// The oldest first.
    pub history: History,
    /// One for each run.
    pub causes: Vec<Option<Cause>>,
}

impl Engine<'_> {
    pub fn records(&self) -> Records {
        let frames = &self.planning.frames;
        let branches: Vec<_> = frames.iter().map(|it| Form::new(&it.case.branch)).collect();
        let runs = (0..).zip(&self.runs).map(|(index, run)| {
            let frame = &frames[run.frame as usize];
            let last_change = run.ended.map(|(at, _)| at).or(run.started).unwrap_or(run.created);
            history::Run {
                id: run_id(index),
                run_attempt: 1,
                name: Some(frame.shape.name.clone()),
                path: Some(frame.shape.path.clone()),
                event: Some(frame.case.event.clone()),
                head_branch: Some(branches[run.frame as usize].fill(&run.stamp).into()),
                status: match (self.graphs[run.graph as usize].phase, run.started) {
                    (Phase::Done, _) => Status::Completed,
                    (Phase::Pending, _) => Status::Pending,
                    (_, Some(_)) => Status::InProgress,
                    (_, None) => Status::Queued,
                },
                conclusion: run.ended.map(|(_, it)| listed(it)),
                created_at: self.second(run.created),
                run_started_at: Some(self.second(run.created)),
                updated_at: Some(self.second(last_change)),
                ..Default::default()
            }
        });
        let needs = self.planning.needs.values();
        let labels: Vec<Arc<[Name]>> =
            needs.map(|it| it.labels.iter().map(|label| label.as_str().into()).collect()).collect();
        // A call has no record of its own, once the jobs that it calls stand for it.
        let legs = (1..).zip(&self.legs).filter(|(_, leg)| match leg.plan.work {
            Work::Call(_) => leg.called.is_none(),
            _ => true,
        });
        let jobs = legs.map(|(id, leg)| self.job_record(id, leg, &labels)).collect();
        Records {
            history: History { workflow_runs: runs.collect(), jobs, ..Default::default() },
            causes: self.runs.iter().map(|run| run.cause()).collect(),
        }
    }

    fn job_record(&self, id: u64, leg: &Leg, labels: &[Arc<[Name]>]) -> history::Job {
        let run = &self.runs[leg.run as usize];
        let is_done = leg.phase == Phase::Done;
        history::Job {
            id,
            run_id: run_id(leg.run),
            run_attempt: 1,
            name: self.name_of(leg),
            workflow_name: Some(self.model.catalogue.shapes[run.workflow as usize].name.clone()),
            status: match leg.phase {
                Phase::Held | Phase::Pending => Status::Pending,
                Phase::Queued => Status::Queued,
                Phase::Running => Status::InProgress,
                Phase::Done => Status::Completed,
            },
            conclusion: is_done.then(|| listed(leg.conclusion)),
            created_at: Some(self.second(leg.since)),
            started_at: Some(self.second(leg.taken.map_or(leg.since, |it| it.at))),
            completed_at: is_done.then(|| self.second(leg.ended)),
            labels: leg.steps().map(|it| labels[it.need as usize].clone()).unwrap_or_default(),
            runner_name: (leg.taken).map(|it| {
                format!("{} {}", self.pools[it.pool as usize].spec.name, it.runner).into()
            }),
            ..Default::default()
        }
    }

    pub(super) fn name_of(&self, leg: &Leg) -> Name {
        match leg.plan.name_form.is_plain() {
            true => leg.plan.name.clone(),
            false => leg.plan.name_form.fill(&self.runs[leg.run as usize].stamp).into(),
        }
    }

    /// The API's times are in whole seconds.
    pub(super) fn second(&self, moment: Ms) -> Timestamp {
        self.model.clock.time(moment - moment % 1000)
    }
}

fn listed(conclusion: Conclusion) -> history::Conclusion {
    match conclusion {
        Conclusion::Success => history::Conclusion::Success,
        Conclusion::Failure | Conclusion::Inconclusive => history::Conclusion::Failure,
        Conclusion::Cancelled => history::Conclusion::Cancelled,
        Conclusion::Skipped => history::Conclusion::Skipped,
    }
}
