//! Playing the rest of the run around a step, to see whether an alert fires.

use std::time::Duration;

use serde::Serialize;

use super::seen::{Seen, with_inner};
use crate::sweep::Subject;
use crate::trace::{Conclusion, JobTrace, Scenario, StandIn, StepTrace};
use crate::{Error, Result};

const SUCCESS: StandIn = StandIn::Success(Duration::ZERO);
/// How many times steps that fail with nothing wrong are stood in for, and the run is tried again.
const MOST_MENDS: usize = 12;

/// Whether people are told.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "alert", content = "alerts", rename_all = "lowercase")]
pub enum Alerted {
    /// These alerts ran.
    Fired(Vec<String>),
    /// These ran, and failed themselves.
    Failed(Vec<String>),
    Silent,
    /// No later step or job of the workflow notifies.
    None,
    /// The rest of the run could not be played.
    Unknown,
}

/// The run around one step.
pub struct Stage<'a> {
    subject: Subject<'a>,
    alerts: Vec<(String, Option<usize>)>,
    /// Its job and its stand-ins count.
    around: Scenario,
    /// The alerts that run with nothing wrong.
    routine: Vec<String>,
}

fn is_leg_of(leg: &JobTrace, job: &str) -> bool {
    leg.id.as_deref().and_then(|id| id.split('/').next()) == Some(job)
}

/// The alerts that ran, each with whether it succeeded. A script must also have made a call.
pub fn fired(seen: &Seen<'_>, alerts: &[(String, Option<usize>)]) -> Vec<(String, bool)> {
    let in_leg = |leg: &JobTrace, job: &String, number: Option<usize>| match number {
        None => (leg.result != Conclusion::Skipped)
            .then(|| (leg.id.clone().unwrap_or_else(|| job.clone()), leg.result)),
        Some(number) => {
            let step = leg.steps.iter().find(|step| step.number == number)?;
            let acted = step.uses.is_some()
                || !step.calls.is_empty()
                || step.outcome != Conclusion::Success;
            (acted && step.outcome != Conclusion::Skipped)
                .then(|| (step.name.clone(), step.outcome))
        }
    };
    let of = |(job, number): &(String, Option<usize>)| {
        let mut legs = seen.trace.jobs.iter().filter(|leg| is_leg_of(leg, job));
        legs.find_map(|leg| in_leg(leg, job, *number))
    };
    alerts.iter().filter_map(of).map(|(name, end)| (name, end == Conclusion::Success)).collect()
}

impl<'a> Stage<'a> {
    /// Other steps that fail among fakes with nothing wrong would raise the alert too, so they are stood in for.
    pub fn set(
        subject: Subject<'a>,
        alerts: Vec<(String, Option<usize>)>,
        unharmed: &Scenario,
    ) -> Result<Self> {
        let own = subject.job.map(|job| job.id.clone());
        let job = own.filter(|own| alerts.iter().all(|(job, _)| job == own));
        let around = Scenario { job, ..unharmed.clone() };
        let mut stage = Self { subject, alerts, around, routine: Vec::new() };
        for _ in 0..if stage.alerts.is_empty() { 0 } else { MOST_MENDS } {
            let Some(seen) = stage.whole(unharmed)? else { break };
            stage.routine = fired(&seen, &stage.alerts).into_iter().map(|it| it.0).collect();
            let before = stage.around.clone();
            seen.trace.jobs.iter().for_each(|leg| stage.mend(leg));
            if stage.around == before {
                break;
            }
        }
        Ok(stage)
    }

    fn mend(&mut self, leg: &JobTrace) {
        let is_bad = |end| !matches!(end, Conclusion::Success | Conclusion::Skipped);
        let Some(job) = leg.id.as_deref().and_then(|id| id.split('/').next()) else { return };
        let is_own = self.subject.job.is_some_and(|own| own.id == job);
        let (list, name) = if is_own || self.alerts.iter().any(|(it, _)| it == job) {
            let is_extra = |step: &&StepTrace| {
                !(is_own && step.number == self.subject.step.number
                    || self.alerts.contains(&(job.into(), Some(step.number))))
            };
            let Some(step) = leg.steps.iter().filter(is_extra).find(|it| is_bad(it.conclusion))
            else {
                return;
            };
            (&mut self.around.replace_step, format!("{job}/{}", step.number))
        } else if is_bad(leg.result) {
            (&mut self.around.replace_job, job.into())
        } else {
            return;
        };
        if list.iter().all(|(known, _)| *known != name) {
            list.push((name, SUCCESS));
        }
    }

    /// Plays a scenario without the guesses that it has no use for. The last fault is the one asked about, and stays.
    pub fn alone(&self, scenario: Scenario) -> Result<Seen<'a>> {
        let seen = Seen::play(self.subject.repository, self.subject.document, scenario)?;
        let (mut lean, idle) = (seen.scenario.clone(), &seen.trace.unmatched);
        let asked = lean.fail.pop();
        lean.fail.retain(|rule| !idle.contains(&rule.to_string()));
        lean.fail.extend(asked);
        for list in [&mut lean.replace_step, &mut lean.replace_job] {
            list.retain(|(name, ending)| !idle.contains(&format!("{name}={ending}")));
        }
        if lean == seen.scenario { Ok(seen) } else { seen.again(lean) }
    }

    /// `None` if the run has something that cannot be played.
    fn whole(&self, alone: &Scenario) -> Result<Option<Seen<'a>>> {
        let Scenario { job, replace_step, replace_job, .. } = self.around.clone();
        match self.alone(Scenario { step: None, job, replace_step, replace_job, ..alone.clone() }) {
            Err(Error::Unsupported(_) | Error::Usage(_)) => Ok(None),
            seen => seen.map(Some),
        }
    }

    /// The same drill within the run, if the step ends there as it did alone.
    pub fn widen(&self, alone: &Seen<'a>, step: &StepTrace) -> Result<(Option<Seen<'a>>, Alerted)> {
        if self.alerts.is_empty() {
            return Ok((None, Alerted::None));
        }
        let agrees = |seen: &Seen<'_>| {
            let own = |it: &StepTrace| (it.file.clone(), it.line, it.outcome, it.exit_code);
            let mut steps = seen.trace.jobs.iter().flat_map(|job| &job.steps).flat_map(with_inner);
            seen.trace.doubt().is_none() && steps.any(|it| own(it) == own(step))
        };
        let Some(seen) = self.whole(&alone.scenario)?.filter(agrees) else {
            return Ok((None, Alerted::Unknown));
        };
        let mut fired = fired(&seen, &self.alerts);
        // What a green run always sends is no alarm.
        if seen.trace.conclusion == Conclusion::Success {
            fired.retain(|(name, _)| !self.routine.contains(name));
        }
        let names = |sent| {
            fired.iter().filter(|it| it.1 == sent).map(|it| it.0.clone()).collect::<Vec<_>>()
        };
        let alerted = match (names(true), names(false)) {
            (sent, _) if !sent.is_empty() => Alerted::Fired(sent),
            (_, failed) if !failed.is_empty() => Alerted::Failed(failed),
            _ => Alerted::Silent,
        };
        Ok((Some(seen), alerted))
    }
}
