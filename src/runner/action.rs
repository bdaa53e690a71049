//! A `uses:` step: failed by a rule, played if it is local or modelled, and otherwise a success.

use std::time::Duration;

use super::job::{Frame, JobRun};
use super::run::Run;
use super::step::{Abort, Underway, Work};
use crate::trace::{Fault, Match, Origin, RuleCursor, StandIn};
use crate::workflow::{Node, Step, StepKind, Target, Uses};

/// An action's `with:`, filled in.
pub struct With<'n> {
    pub node: &'n Node,
    pub values: Vec<(String, String)>,
}

impl With<'_> {
    /// An input as JavaScript actions read it: trimmed, and absent if empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.values.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    /// The digits that an input starts with, unless they make 0.
    pub fn count(&self, name: &str) -> Option<u32> {
        let digits = self.get(name)?.split(|it: char| !it.is_ascii_digit()).next()?;
        digits.parse().ok().filter(|count| *count > 0)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Retrier {
    NickFields,
    Wretry,
}

/// Forks keep the repository's name and the inputs.
fn retrier(uses: &Uses, with: &Node) -> Option<Retrier> {
    let Target::Remote { repo, .. } = &uses.target else { return None };
    let repo = repo.to_ascii_lowercase();
    let has = |name| with.get(name).is_some();
    let has_its_inputs =
        ["timeout_minutes", "timeout_seconds", "max_attempts"].into_iter().any(has);
    if repo.starts_with("wretry") {
        Some(Retrier::Wretry)
    } else {
        let is_original = ["nick-fields/retry", "nick-invision/retry"]
            .iter()
            .any(|it| uses.name.eq_ignore_ascii_case(it));
        (is_original || (repo.contains("retry") && has("command") && has_its_inputs))
            .then_some(Retrier::NickFields)
    }
}

/// Whether the step is a retry action with a command.
pub fn starts_shell(step: &Step) -> bool {
    matches!(&step.kind, StepKind::Uses { uses, with }
        if with.get("command").is_some() && retrier(uses, with).is_some())
}

impl Run<'_> {
    /// Uses up the fault of the last rule that names this action. A rule's words match `name=value` inputs.
    pub fn fault_for_action(
        &mut self,
        faults: &mut RuleCursor<Fault>,
        name: &str,
        inputs: &[(String, String)],
        origin: Origin<'_>,
    ) -> Option<StandIn> {
        let is_meant = |target: &Match| {
            // Without a slash it is a program's name, which `owner/node` must not answer to.
            target.program.contains('/') && {
                let inputs = inputs.iter().map(|(name, value)| format!("{name}={value}"));
                let argv: Vec<_> = std::iter::once(name.to_lowercase()).chain(inputs).collect();
                Match { program: target.program.to_lowercase(), ..target.clone() }
                    .matches(&argv, origin)
            }
        };
        let rule = faults.rules().iter().rposition(|rule| is_meant(&rule.target))?;
        self.matched.insert(rule);
        match faults.take(rule)? {
            Fault::Ok | Fault::Http(..400) => None,
            Fault::Hang => Some(StandIn::Hang),
            Fault::Slow(takes) => Some(StandIn::Success(takes)),
            _ => Some(StandIn::Failure(Duration::ZERO)),
        }
    }
}

impl JobRun<'_, '_> {
    pub fn fault_for(
        &mut self,
        frame: &Frame,
        step: &Step,
        name: &str,
        with: &With<'_>,
    ) -> Option<StandIn> {
        let step_ids: Vec<_> = frame.step_ids.iter().chain(&step.id).cloned().collect();
        let origin =
            Origin { step_ids: &step_ids, lines: Some((step.place.line, step.place.last_line)) };
        self.run.fault_for_action(&mut self.faults, name, &with.values, origin)
    }

    pub fn start_action(
        &mut self,
        frame: &mut Frame,
        underway: &mut Underway<'_>,
        uses: &Uses,
        node: &Node,
    ) -> Result<Work, Abort> {
        let with = With { node, values: node.evaluate_strings(&mut self.view(&frame.contexts))? };
        underway.trace.with = with.values.iter().cloned().collect();
        if let Some(ending) = self.fault_for(frame, underway.step, &uses.name, &with) {
            return self.start_given(frame, underway, ending.into());
        }
        match retrier(uses, node) {
            Some(Retrier::NickFields) => return self.play_retry(frame, underway, &with),
            Some(Retrier::Wretry) => return self.play_wretry(frame, underway, &with),
            None => {}
        }
        if let Target::Local { path } = &uses.target
            && let Some(work) = self.play_local(frame, underway, uses, path, &with)?
        {
            return Ok(work);
        }
        self.start_given(frame, underway, StandIn::Success(Duration::ZERO).into())
    }
}
