//! The places on a path at which things can go another way, and take longer.

use std::time::Duration;

use indexmap::IndexMap;

use super::explorer::Explorer;
use super::path::{MARGIN, Path, Visit, action_site, ran, site_of};
use super::reading::{StepKey, key, retries_itself};
use crate::Result;
use crate::fakes::profile;
use crate::trace::{Call, Conclusion, Fault, Match, StandIn, StepTrace};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Fork {
    /// The calls at a site hang, fail or are slow.
    Calls(Match),
    /// The action that a retry action runs hangs or fails.
    Retried(StepKey),
    /// A step uses up its `timeout-minutes`.
    Timeout(StepKey),
    /// A step that fails for want of real answers succeeds.
    Rescue(StepKey),
    /// A step with no waits fails, so that the steps that react to it run.
    Break(StepKey),
}

impl Explorer<'_> {
    /// The forks in order, each with the index of its step among the path's visits.
    pub fn forks(&mut self, path: &Path) -> IndexMap<Fork, usize> {
        let visits = path.visits();
        let breakable = self.breakable(&visits);
        let mut forks = IndexMap::new();
        for (index, &Visit { step, guard }) in
            visits.iter().enumerate().filter(|(_, it)| ran(it.step))
        {
            let mut add = |fork| {
                forks.entry(fork).or_insert(index);
            };
            let reading = self.reader.read(step);
            let fills_timeout = guard.is_some_and(|(guard, _)| self.fills_timeout(guard));
            for call in step.calls.iter().filter(|_| reading.stops_calls || !fills_timeout) {
                let profile = profile(&call.argv);
                let can_fail = profile.can_fail || profile.status_is_answer;
                if profile.time_limit.is_some()
                    || retries_itself(&call.argv)
                    || (can_fail && reading.waits)
                {
                    add(Fork::Calls(site_of(call)));
                }
            }
            if reading.stops_calls && step.with.contains_key("action") {
                add(Fork::Retried(key(step)));
            }
            if step.outcome == Conclusion::Failure
                && !step.mocked
                && self.notes.fail_unharmed.contains(&key(step))
            {
                add(Fork::Rescue(key(step)));
            }
            if fills_timeout && step.timeout.is_some() {
                add(Fork::Timeout(key(step)));
            } else if breakable.contains(&index) {
                add(Fork::Break(key(step)));
            }
        }
        forks
    }

    /// The paths that leave `from` at a fork.
    pub fn branch(&mut self, from: &Path, fork: &Fork, step: &StepTrace) -> Result<Vec<Path>> {
        let scenarios = match (fork, step.timeout) {
            (Fork::Calls(site), _) => return self.vary_calls(from, site),
            (Fork::Retried(_), _) => return self.vary_retried(from, step),
            (Fork::Rescue(_), _) => {
                vec![self.replacing(&from.scenario, step, StandIn::Success(step.took))]
            }
            (Fork::Break(_), _) => {
                vec![self.replacing(&from.scenario, step, StandIn::Failure(step.took))]
            }
            (Fork::Timeout(_), None) => Vec::new(),
            (Fork::Timeout(_), Some(timeout)) => {
                self.notes.fill_timeout.insert(key(step));
                let spare = timeout.saturating_sub(step.took + MARGIN);
                // A slow call keeps the step's outputs and files, which an ending would lose.
                let slowed = match self.slowable(from, step) {
                    Some(site) => from.failing(&site, vec![Fault::Slow(spare), Fault::Ok]),
                    None => {
                        self.replacing(&from.scenario, step, StandIn::Success(timeout - MARGIN))
                    }
                };
                vec![slowed, self.replacing(&from.scenario, step, StandIn::Failure(timeout))]
            }
        };
        scenarios.into_iter().filter_map(|scenario| self.play(scenario).transpose()).collect()
    }

    /// Whether only its `timeout-minutes` bounds something in the step.
    fn fills_timeout(&self, step: &StepTrace) -> bool {
        self.notes.fill_timeout.contains(&key(step))
            || (step.mocked && step.uses.is_some())
            || step.calls.iter().any(|call| self.is_open(call))
            || step.steps.iter().any(|inner| ran(inner) && self.fills_timeout(inner))
    }

    fn is_open(&self, call: &Call) -> bool {
        let profile = profile(&call.argv);
        profile.can_fail
            && profile.time_limit.is_none()
            && !self.notes.stopped.contains(&site_of(call))
    }

    /// A site in a step that succeeds, whose first call can take any time.
    fn slowable(&self, path: &Path, step: &StepTrace) -> Option<Match> {
        let site = match step.uses.as_deref().filter(|_| step.mocked) {
            Some(uses) => action_site(uses, step),
            None => site_of(step.calls.iter().find(|call| self.is_open(call))?),
        };
        let is_untouched = step.took == Duration::ZERO && !path.harms(step);
        (is_untouched && step.outcome == Conclusion::Success).then_some(site)
    }

    /// For each skipped step that looks at how others ended: the steps that it names, and the last
    /// one before it that can fail the job. Steps with waits fail through their calls.
    fn breakable(&mut self, visits: &[Visit<'_>]) -> Vec<usize> {
        const STATUS_WORDS: [&str; 5] =
            ["failure", "!success()", "job.status", ".outcome", ".conclusion"];
        let mut candidates: Vec<(usize, &StepTrace, bool)> = Vec::new();
        let mut chosen = Vec::new();
        for (index, Visit { step, .. }) in visits.iter().enumerate() {
            let reading = self.reader.read(step);
            let condition = reading.condition.to_lowercase();
            let can_fail =
                step.mocked || step.calls.iter().any(|call| profile(&call.argv).can_fail);
            if step.outcome == Conclusion::Success && can_fail && !reading.waits {
                candidates.push((index, step, reading.continues_on_error));
            } else if !ran(step) && STATUS_WORDS.iter().any(|word| condition.contains(word)) {
                let is_named =
                    |id: &String| condition.contains(&format!("steps.{}.", id.to_lowercase()));
                let named =
                    candidates.iter().filter(|(_, step, _)| step.id.as_ref().is_some_and(is_named));
                let last = candidates.iter().rfind(|(.., continues)| !continues);
                chosen.extend(named.chain(last).map(|(index, ..)| *index));
            }
        }
        chosen
    }
}
