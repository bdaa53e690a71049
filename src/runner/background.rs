//! A list of steps, some of which may run in the background until a step waits for them.

use std::time::Duration;

use super::job::{Frame, JobRun};
use super::step::{Stop, Underway, Why, Work};
use crate::Result;
use crate::trace::{Conclusion, StepTrace};
use crate::workflow::{Step, StepKind};

const MOST_AT_ONCE: usize = 10;

impl JobRun<'_, '_> {
    pub fn play_steps(&mut self, frame: &mut Frame, steps: &[Step]) -> Result<Vec<StepTrace>> {
        let mut traces = Vec::with_capacity(steps.len());
        let mut background = Vec::new();
        for step in steps {
            match &step.kind {
                StepKind::Parallel(members) => {
                    let first = background.len();
                    for member in members {
                        self.begin_in_background(frame, member, &mut background)?;
                    }
                    let result = self.join(frame, background.split_off(first), &mut traces)?;
                    frame.merge(result);
                }
                StepKind::Wait(_) | StepKind::WaitAll | StepKind::Cancel(_) => {
                    self.play_control(frame, step, &mut background, &mut traces)?;
                }
                _ if step.background => self.begin_in_background(frame, step, &mut background)?,
                _ => traces.push(self.play_step(frame, step)?),
            }
        }
        self.join(frame, background, &mut traces)?;
        traces.sort_by_key(|trace| trace.number);
        // A background step's failure reaches the job at its end, however it was waited for.
        let members = steps.iter().flat_map(Step::members).zip(&traces);
        for (_, trace) in
            members.filter(|(step, it)| step.background && it.conclusion == Conclusion::Failure)
        {
            frame.merge(trace.conclusion);
        }
        Ok(traces)
    }

    fn begin_in_background<'s>(
        &mut self,
        frame: &mut Frame,
        step: &'s Step,
        background: &mut Vec<Underway<'s>>,
    ) -> Result<()> {
        loop {
            let (mut launches, mut ends) = (Vec::new(), Vec::new());
            for other in background.iter() {
                match other.work {
                    Work::Script(id) if self.machine.is_running(id) => launches.push(id),
                    Work::Timed(_, at) => ends.push(at.min(other.stop.at)),
                    _ => {}
                }
            }
            ends.retain(|at| *at > self.machine.now());
            if launches.len() + ends.len() < MOST_AT_ONCE {
                break;
            }
            if step.background {
                self.run.note(
                    "an eleventh background step holds up the steps after it until it starts",
                );
            }
            let until = ends.into_iter().min().unwrap_or(self.kill_time() + Duration::from_mins(1));
            self.machine.wait(&launches, until)?;
        }
        let before = self.machine.now();
        let mut underway = self.begin(frame, step, true)?;
        if self.machine.now() > before {
            let name = &underway.trace.name;
            self.run.note(format!(
                "`{name}` is an action with steps of its own, so it ran in the foreground"
            ));
        }
        if let Work::Over(outcome) = underway.work {
            underway.work = Work::Timed(outcome, self.machine.now());
        }
        background.push(underway);
        Ok(())
    }

    /// `wait`, `wait-all` or `cancel`. They run whatever the job's status.
    fn play_control<'s>(
        &mut self,
        frame: &mut Frame,
        step: &'s Step,
        background: &mut Vec<Underway<'s>>,
        traces: &mut Vec<StepTrace>,
    ) -> Result<()> {
        let is_named = |other: &mut Underway<'_>| {
            let is = |id: &String| {
                other.step.id.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(id))
            };
            match &step.kind {
                StepKind::Wait(ids) => ids.iter().any(is),
                StepKind::Cancel(id) => is(id),
                _ => true,
            }
        };
        let mut named: Vec<_> = background.extract_if(.., is_named).collect();
        let mut own = self.fresh(frame, step)?;
        own.continue_on_error =
            super::settings::flag(step.continue_on_error.as_ref(), &mut self.view(&frame.contexts))
                .unwrap_or(false);
        let cancels = matches!(step.kind, StepKind::Cancel(_));
        for other in named.iter_mut().filter(|_| cancels) {
            other.stop = other.stop.min(Stop { at: self.machine.now(), why: Why::Asked });
            if let Work::Script(id) = other.work {
                self.machine.stop_at(other.stop.at, id);
            }
        }
        let result = self.join(frame, named, traces)?;
        own.work = Work::Over(if cancels { Conclusion::Success } else { result });
        let trace = self.finish(frame, own)?;
        frame.merge(trace.conclusion);
        traces.push(trace);
        Ok(())
    }

    /// Waits for these steps, and gives their one result.
    fn join(
        &mut self,
        frame: &mut Frame,
        steps: Vec<Underway<'_>>,
        traces: &mut Vec<StepTrace>,
    ) -> Result<Conclusion> {
        let mut all = Frame { status: Conclusion::Success, ..Frame::default() };
        for underway in steps {
            let trace = self.finish(frame, underway)?;
            all.merge(trace.conclusion);
            traces.push(trace);
        }
        Ok(all.status)
    }
}
