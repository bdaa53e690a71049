//! What can be said of a leg without playing its steps.

use super::contexts::{Contexts, Outputs, Status};
use super::matrix::Strategy;
use super::plan::{Needs, Planner};
use crate::expr::ExprError;
use crate::trace::Conclusion;
use crate::workflow::{Call, Event, Job, Step};

/// One leg of a job whose `if:` holds.
#[derive(Clone, Copy)]
pub struct LegOf<'a> {
    pub job: &'a Job,
    pub needs: &'a Needs,
    pub strategy: &'a Strategy,
    pub index: usize,
}

impl Planner<'_> {
    /// From here on, plans the jobs of the workflow that the leg calls.
    pub fn enter_call(
        &mut self,
        leg: LegOf<'_>,
        call: &Call,
        trigger: &Event,
    ) -> Result<(), ExprError> {
        self.base = self.called_contexts(&self.contexts_of(leg), call, trigger)?;
        Ok(())
    }

    /// Whether the step's `if:` holds when all the work before it has this ending.
    pub fn reaches(&mut self, leg: LegOf<'_>, step: &Step, ending: Conclusion) -> bool {
        let mut contexts = self.contexts_of(leg);
        contexts.status = Status {
            success: ending == Conclusion::Success,
            failure: ending == Conclusion::Failure,
            cancelled: ending == Conclusion::Cancelled,
        };
        let Some(condition) = &step.condition else { return contexts.status.success };
        contexts.set(&["job", "status"], ending.as_str());
        contexts.reset("env");
        contexts.open("env");
        let earlier = leg.job.steps().iter().flat_map(Step::members);
        for id in earlier.filter(|it| it.number < step.number).filter_map(|it| it.id.as_ref()) {
            contexts.set_step(id, [ending; 2], &Outputs::unknown());
        }
        condition.condition.evaluate(&mut contexts.view(&mut self.ledger)).unwrap_or(false)
    }

    fn contexts_of(&self, leg: LegOf<'_>) -> Contexts {
        self.leg_contexts(&leg.needs.contexts(&self.base, leg.job, false), leg.strategy, leg.index)
    }
}
