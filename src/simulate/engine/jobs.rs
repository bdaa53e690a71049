//! A run's way through its jobs and their legs.

use std::sync::Arc;

use rand::RngExt;

use super::state::{Cause, Graph, Job, Leg, Member, Phase};
use super::{Chore, Engine};
use crate::runner::conclusion;
use crate::simulate::case::News;
use crate::simulate::model::{MOST_JOBS, too_large};
use crate::simulate::plan::Work;
use crate::simulate::values::{Random, stream};
use crate::trace::Conclusion::{self, Cancelled, Failure, Skipped, Success};
use crate::{Error, Result};

impl Engine<'_> {
    pub(super) fn open_graph(
        &mut self,
        run: u32,
        frame: u32,
        caller: Option<u32>,
        seed: u64,
    ) -> Result<()> {
        let (index, own) = (self.graphs.len() as u32, &self.planning.frames[frame as usize]);
        let jobs = own.shape.jobs();
        self.graphs.push(Graph {
            run,
            frame,
            caller,
            seed,
            phase: Phase::Pending,
            group: None,
            first_job: self.jobs.len() as u32,
            open_jobs: jobs.len() as u32,
            result: Skipped,
            cancelled: None,
        });
        self.jobs.extend(jobs.iter().map(|job| Job {
            graph: index,
            awaited: job.needs.len() as u32,
            plan: None,
            first_leg: 0,
            released: 0,
            active: 0,
            open: 0,
            is_done: false,
            result: Skipped,
        }));
        match own.lock.clone() {
            Ok(lock) => {
                self.graphs[index as usize].group =
                    self.join(Member::Graph(index), run, lock.as_deref())
            }
            Err(()) => self.chores.push_back(Chore::Cancel(Member::Graph(index), Cause::Invalid)),
        }
        self.require_room()
    }

    fn require_room(&self) -> Result<()> {
        let is_full = self.jobs.len().max(self.legs.len()) > MOST_JOBS;
        if is_full { Err(Error::Usage(too_large())) } else { Ok(()) }
    }

    pub(super) fn begin_graph(&mut self, index: u32) {
        let graph = &mut self.graphs[index as usize];
        if graph.phase == Phase::Pending {
            graph.phase = Phase::Running;
            let jobs = graph.first_job..graph.first_job + graph.open_jobs;
            self.chores
                .extend(jobs.filter(|it| self.jobs[*it as usize].awaited == 0).map(Chore::Decide));
        }
    }

    pub(super) fn cancel_graph(&mut self, index: u32, cause: Cause) {
        let graph = &mut self.graphs[index as usize];
        let (run, is_final) = (graph.run, cause == Cause::RunLimit);
        match graph.phase {
            Phase::Pending => {
                graph.result = cause.conclusion();
                self.blame(run, cause);
                self.close_graph(index);
            }
            Phase::Running if graph.cancelled.is_none() || is_final => {
                graph.cancelled = Some(cause);
                let count = self.planning.frames[graph.frame as usize].shape.jobs().len() as u32;
                for job in graph.first_job..graph.first_job + count {
                    let plan = self.jobs[job as usize].plan.as_ref();
                    if plan.is_some_and(|it| is_final || !it.outlives_cancellation) {
                        self.cancel_legs(job, cause);
                    }
                }
                self.blame(run, cause);
            }
            _ => {}
        }
    }

    fn close_graph(&mut self, index: u32) {
        let graph = &mut self.graphs[index as usize];
        graph.phase = Phase::Done;
        let result = if graph.cancelled.is_some() { Cancelled } else { graph.result };
        let (run, caller, group) = (graph.run, graph.caller, graph.group.take());
        self.leave(Member::Graph(index), group);
        match caller {
            Some(leg) => self.close_leg(leg, result, None),
            None => {
                self.runs[run as usize].ended = Some((self.now, result));
                self.spread(run, News::Completed(result));
            }
        }
    }

    pub(super) fn decide(&mut self, index: u32) -> Result<()> {
        let graph = &self.graphs[self.jobs[index as usize].graph as usize];
        let place = (index - graph.first_job) as usize;
        let ancestors = &self.planning.frames[graph.frame as usize].shape.ancestors[place];
        self.known.clear();
        self.known
            .extend(ancestors.iter().map(|it| self.jobs[(graph.first_job + it) as usize].result));
        self.known.extend(graph.cancelled.map(|_| Cancelled));
        let plan = self.planning.plan(graph.frame, place, &self.known)?;

        let job = &mut self.jobs[index as usize];
        (job.first_leg, job.open) = (self.legs.len() as u32, plan.legs.len() as u16);
        self.legs.extend(plan.legs.iter().map(|leg| Leg {
            job: index,
            run: graph.run,
            plan: Arc::clone(leg),
            phase: Phase::Held,
            group: None,
            called: None,
            since: self.now,
            was_queued: false,
            taken: None,
            ended: 0,
            conclusion: Skipped,
            cause: None,
        }));
        job.plan = Some(plan);
        match graph.cancelled {
            Some(Cause::RunLimit) => self.cancel_legs(index, Cause::RunLimit),
            _ => self.advance(index),
        }
        self.require_room()
    }

    /// Lets further legs go, or ends the job.
    pub(super) fn advance(&mut self, index: u32) {
        loop {
            let job = &mut self.jobs[index as usize];
            let Some(plan) = job.plan.as_ref().filter(|_| !job.is_done) else { return };
            if job.open == 0 {
                return self.close_job(index);
            } else if usize::from(job.released) == plan.legs.len()
                || u32::from(job.active) >= plan.max_parallel
            {
                return;
            }
            let next = job.first_leg + u32::from(job.released);
            job.released += 1;
            let leg = &mut self.legs[next as usize];
            if leg.phase == Phase::Held {
                (leg.phase, job.active) = (Phase::Pending, job.active + 1);
                let (run, plan) = (leg.run, Arc::clone(&leg.plan));
                self.legs[next as usize].group =
                    self.join(Member::Leg(next), run, plan.lock.as_ref());
            }
        }
    }

    fn close_job(&mut self, index: u32) {
        let job = &mut self.jobs[index as usize];
        job.is_done = true;
        let (own, result) = (job.graph, job.result);
        let graph = &mut self.graphs[own as usize];
        graph.result = conclusion([graph.result, result]);
        graph.open_jobs -= 1;
        let shape = &self.planning.frames[graph.frame as usize].shape;
        for dependent in &shape.dependents[(index - graph.first_job) as usize] {
            let awaited = &mut self.jobs[(graph.first_job + dependent) as usize].awaited;
            *awaited -= 1;
            self.chores
                .extend((*awaited == 0).then_some(Chore::Decide(graph.first_job + dependent)));
        }
        if graph.open_jobs == 0 {
            self.close_graph(own);
        }
    }

    /// The same for a leg whatever the pools are, so that variants are compared on equal luck.
    pub(super) fn luck_of(&self, leg: u32) -> Random {
        let own = self.legs[leg as usize].job;
        let job = &self.jobs[own as usize];
        let graph = &self.graphs[job.graph as usize];
        stream(
            graph.seed,
            u64::from(own - graph.first_job + 1) << 32 | u64::from(leg - job.first_leg),
        )
    }

    pub(super) fn begin_leg(&mut self, index: u32) -> Result<()> {
        let leg = &mut self.legs[index as usize];
        match leg.plan.work {
            _ if leg.phase != Phase::Pending => {}
            Work::Skipped => self.close_leg(index, Skipped, None),
            Work::Broken => self.close_leg(index, Failure, Some(Cause::Invalid)),
            Work::Steps(ref steps) => {
                let need = steps.need;
                self.enqueue(index, need);
            }
            Work::Call(frame) => {
                (leg.phase, leg.called) = (Phase::Running, Some(self.graphs.len() as u32));
                let run = leg.run;
                self.open_graph(run, frame, Some(index), self.luck_of(index).random())?;
            }
        }
        Ok(())
    }

    fn cancel_legs(&mut self, job: u32, cause: Cause) {
        let job = &self.jobs[job as usize];
        let count = job.plan.as_ref().map_or(0, |it| it.legs.len() as u32);
        let legs = job.first_leg..job.first_leg + count;
        self.chores.extend(legs.map(|leg| Chore::Cancel(Member::Leg(leg), cause)));
    }

    pub(super) fn cancel_leg(&mut self, index: u32, cause: Cause) {
        let leg = &self.legs[index as usize];
        match (leg.phase, leg.called) {
            (Phase::Done, _) => {}
            (_, Some(graph)) => self.cancel_graph(graph, cause),
            _ => self.close_leg(index, cause.conclusion(), Some(cause)),
        }
    }

    pub(super) fn close_leg(&mut self, index: u32, ending: Conclusion, cause: Option<Cause>) {
        let leg = &mut self.legs[index as usize];
        let phase = std::mem::replace(&mut leg.phase, Phase::Done);
        (leg.ended, leg.conclusion, leg.cause) = (self.now, ending, cause);
        let (own, run, group) = (leg.job, leg.run, leg.group.take());
        let is_excused = ending == Failure && leg.steps().is_some_and(|it| it.continue_on_error);
        let has_alerted = leg.steps().is_some_and(|steps| {
            let is_trouble = ending != Success
                || steps.follows_trouble
                || self.runs[run as usize].follows_trouble;
            let could = phase == Phase::Running && cause != Some(Cause::RunnerLost);
            cause == Some(Cause::Watchdog)
                || could && is_trouble && steps.alerts_after.contains(&ending)
        });

        let job = &mut self.jobs[own as usize];
        let result = if is_excused { Success } else { ending };
        let is_first_failure = result == Failure && job.result != Failure;
        job.result = conclusion([job.result, result]);
        job.open -= 1;
        job.active -= u16::from(phase != Phase::Held);
        if is_first_failure && job.plan.as_ref().is_some_and(|it| it.fail_fast) {
            self.cancel_legs(own, Cause::FailFast);
        }
        cause.filter(|_| !is_excused).into_iter().for_each(|cause| self.blame(run, cause));
        if has_alerted {
            self.alert(index);
        }
        self.vacate(index, phase);
        self.leave(Member::Leg(index), group);
        self.chores.push_back(Chore::Advance(own));
    }
}
