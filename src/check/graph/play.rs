//! Playing the graph with one job open: every other job, and every script that is not asked for, just succeeds.

use std::time::Duration;

use super::{Graph, Spot};
use crate::check::Finding;
use crate::runner::{self, Cue};
use crate::sweep::Run;
use crate::trace::{Conclusion, Scenario, StandIn};
use crate::workflow::{Step, StepKind, Target};

/// Further legs of a matrix seldom show anything new.
const MOST_LEGS: usize = 6;

impl Graph<'_> {
    /// Plays the steps of the spot's job, without a shell. `None` if that cannot be done.
    pub fn play(&self, open: Spot<'_>, scenario: Scenario) -> Option<Run> {
        self.play_for_real(open, scenario, &|_| false)
    }

    /// The same, but the steps that `is_real` picks run. The run's scenario spells out all that was stood in for.
    pub fn play_for_real(
        &self,
        open: Spot<'_>,
        scenario: Scenario,
        is_real: &dyn Fn(&Step) -> bool,
    ) -> Option<Run> {
        let success = StandIn::Success(Duration::ZERO);
        let mut replay = scenario.clone();
        let mut direct = |cue: Cue<'_>| {
            let id = cue.job_id?;
            let (list, name) = match cue.step {
                None if id == open.job.id && open.step.is_some() => {
                    return (cue.leg >= MOST_LEGS).then(|| StandIn::Skipped.into());
                }
                None => (&mut replay.replace_job, id.to_owned()),
                Some(step) if cue.depth > 0 || is_real(step) => return None,
                Some(step) if cue.starts_shell || is_local_action(step) => {
                    (&mut replay.replace_step, format!("{id}/{}", step.number))
                }
                Some(_) => return Some(success.clone().into()),
            };
            if list.iter().all(|(known, _)| *known != name) {
                list.push((name, success.clone()));
            }
            Some(success.clone().into())
        };
        let trace =
            runner::play_directed(self.setting.repository, self.document, &scenario, &mut direct)
                .ok()?;
        (trace.conclusion != Conclusion::Inconclusive).then_some(Run { scenario: replay, trace })
    }

    /// The finding with the trace that its replay gives, which also evaluates what the stand-ins passed over.
    pub(super) fn replayed(&self, mut finding: Finding) -> Finding {
        if let Some(proof) = &mut finding.proof
            && let Ok(trace) = runner::play(self.setting.repository, self.document, &proof.scenario)
        {
            proof.trace = trace;
        }
        finding
    }

    /// Runs one step's script by itself.
    pub fn play_step(&self, spot: Spot<'_>, world: &Scenario) -> Option<Run> {
        let scenario = Scenario {
            step: Some(spot.number()?.to_string()),
            assume_files: true,
            ..spot.alone(world)
        };
        let trace = runner::play(self.setting.repository, self.document, &scenario).ok()?;
        Run::new(scenario, trace).filter(|run| run.trace.conclusion != Conclusion::Inconclusive)
    }
}

impl<'a> Graph<'a> {
    /// The worlds in which all these spots run and nothing goes wrong. The first spot's job is open.
    pub fn healthy(&self, spots: &[Spot<'a>]) -> impl Iterator<Item = Scenario> {
        self.worlds(spots).into_iter().filter(move |world| {
            let run = spots.first().and_then(|open| self.play(*open, world.clone()));
            run.is_some_and(|run| {
                run.trace.conclusion == Conclusion::Success && spots.iter().all(|it| it.ran(&run))
            })
        })
    }
}

fn is_local_action(step: &Step) -> bool {
    matches!(&step.kind, StepKind::Uses { uses, .. } if matches!(uses.target, Target::Local { .. }))
}
