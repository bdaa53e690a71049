//! A job that calls a reusable workflow.

use super::assignment::Assignment;
use super::contexts::{Contexts, Outputs};
use super::graph::{Ended, Invocation};
use super::inputs::convert;
use super::plan::Planner;
use super::run::Run;
use crate::Result;
use crate::expr::ExprError;
use crate::trace::{Conclusion, StandIn};
use crate::workflow::{Call, Event, Job, Secrets};

/// Counting the workflow that the event starts.
pub const MOST_LEVELS: usize = 10;

impl Run<'_> {
    pub fn play_call(
        &mut self,
        assignment: &Assignment<'_>,
        job: &Job,
        call: &Call,
    ) -> Result<Ended> {
        let caller = assignment.invocation;
        let name = &assignment.settings.name;
        let document = self.repository.resolve_call(caller.document.source(), call)?;
        let workflow = document.as_deref().and_then(|document| document.as_workflow());
        let trigger = workflow.and_then(|workflow| workflow.event("workflow_call"));
        let (Some(document), Some(workflow), Some(trigger)) = (&document, workflow, trigger) else {
            let ending = self.fault_for_call(call).unwrap_or_else(|| {
                self.note(format!(
                    "`{}` is not in the checkout, and succeeds at once",
                    call.uses.raw
                ));
                StandIn::Success(std::time::Duration::ZERO)
            });
            return Ok(self.play_given_job(assignment, &ending.into()));
        };
        if let Some(ending) = self.fault_for_call(call) {
            return Ok(self.play_given_job(assignment, &ending.into()));
        }
        if caller.depth + 1 >= MOST_LEVELS {
            let message = format!("workflows call each other more than {MOST_LEVELS} levels deep");
            return Err(caller.document.source().invalid(call.uses.line, message));
        }
        self.planner.ledger.visit(document);
        let mut contexts = match self.planner.called_contexts(&caller.contexts, call, trigger) {
            Ok(contexts) => contexts,
            Err(error) => {
                return Ok(caller.unstarted(job, name, Conclusion::Failure, error.message));
            }
        };
        let invocation = Invocation {
            document,
            file: &self.enter(&workflow.source),
            prefix: &format!("{}/", caller.job_id(job)),
            name_prefix: &format!("{}{name} / ", caller.name_prefix),
            contexts: contexts.clone(),
            depth: caller.depth + 1,
            ..*caller
        };
        let (mut ended, jobs) = self.play_graph(&invocation, workflow)?;
        jobs.fill("jobs", workflow.jobs.iter().map(|job| &job.id), &mut contexts);
        ended.outputs = match contexts.view(&mut self.planner.ledger).outputs(&trigger.outputs) {
            Ok(outputs) => outputs,
            Err(error) => {
                let mut failed = Invocation { start: ended.at, ..caller.clone() }.unstarted(
                    job,
                    name,
                    Conclusion::Failure,
                    error.message,
                );
                ended.traces.append(&mut failed.traces);
                ended.result = Conclusion::Failure;
                Outputs::default()
            }
        };
        Ok(ended)
    }

    fn fault_for_call(&mut self, call: &Call) -> Option<StandIn> {
        let mut faults = crate::trace::RuleCursor::new(self.scenario.fail.clone());
        let origin =
            crate::trace::Origin { step_ids: &[], lines: Some((call.uses.line, call.uses.line)) };
        self.fault_for_action(&mut faults, &call.uses.name, &[], origin)
    }
}

impl Planner<'_> {
    /// The called workflow keeps `github` and `vars`, and gets its own inputs and secrets.
    pub(super) fn called_contexts(
        &mut self,
        caller: &Contexts,
        call: &Call,
        trigger: &Event,
    ) -> Result<Contexts, ExprError> {
        let ledger = &mut self.ledger;
        let mut contexts = caller.clone();
        for context in ["inputs", "matrix", "strategy"] {
            contexts.reset(context);
        }
        let with = call.with.evaluate_entries(&mut caller.view(ledger))?;
        for input in &trigger.inputs {
            let passed = with.iter().find(|(name, _)| name.eq_ignore_ascii_case(&input.name));
            let value = match (passed, &input.default) {
                (Some((_, value)), _) => value.clone(),
                (None, Some(default)) => default.evaluate(&mut caller.view(ledger))?,
                (None, None) => Default::default(),
            };
            contexts.set(&["inputs", &input.name], convert(input.kind, &value));
        }
        if let Secrets::Given(secrets) = &call.secrets {
            contexts.reset("secrets");
            contexts.set(&["secrets", "GITHUB_TOKEN"], caller.get(&["github", "token"]).clone());
            for (name, value) in secrets.evaluate_strings(&mut caller.view(ledger))? {
                contexts.set(&["secrets", &name], value);
            }
        }
        Ok(contexts)
    }
}
