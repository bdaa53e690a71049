//! Plays one leg again and again, and gets past the steps that cannot be played to their end.

use std::time::Duration;

use super::leg::{Leg, Played};
use super::notes::Notes;
use super::path::{MARGIN, Path, Visit, site_of};
use super::reading::{Reader, key};
use crate::Result;
use crate::trace::{Conclusion, Limit, Scenario, StandIn, StepTrace};

/// A step that takes this long was ended by the limit on a whole run.
const ENDLESS: Duration = Duration::from_hours(30 * 24);
/// Enough calls and sleeps for most steps, and few enough to leave an endless loop soon.
pub const FEW_CALLS: u32 = 200;
/// What a step gets whose loops look as if they end.
const MANY_CALLS: u32 = 10_000;

pub struct Explorer<'a> {
    pub leg: &'a Leg<'a>,
    pub reader: Reader<'a>,
    pub notes: Notes,
    pub drills: usize,
    /// The user's limit on calls, if it is above ours.
    most_calls: u32,
}

impl<'a> Explorer<'a> {
    pub fn new(leg: &'a Leg<'a>, user_calls: u32) -> Self {
        let (reader, most_calls) = (Reader::new(leg.repository), user_calls.max(MANY_CALLS));
        Self { leg, reader, notes: Notes::default(), drills: 0, most_calls }
    }

    /// The path that a scenario takes. `None` if its faults keep the job from ever ending.
    pub fn play(&mut self, mut scenario: Scenario) -> Result<Option<Path>> {
        loop {
            self.drills += 1;
            let trace = match self.leg.play(&scenario)? {
                Played::Through(trace) => *trace,
                Played::NotStarted => return Ok(None),
                Played::Broke { step, why, is_first } => {
                    self.notes.note_gap(&step, &format!("was not drilled: {why}"));
                    // If no script at all can run, this one cannot either, and that is an error.
                    let ending = match is_first {
                        true => StandIn::Script("true".into()),
                        false => StandIn::Success(Duration::ZERO),
                    };
                    scenario = self.replacing(&scenario, &step, ending);
                    continue;
                }
            };
            let path = Path { scenario, trace };
            self.notes.observe(&path, &mut self.reader);
            let visits = path.visits();
            let is_stuck =
                |step: &StepTrace| step.outcome == Conclusion::Inconclusive || step.took >= ENDLESS;
            let overruns =
                |step: &StepTrace| step.timeout.is_some_and(|timeout| step.took > timeout);
            let Some(visit) = visits.iter().find(|it| is_stuck(it.step) || overruns(it.step))
            else {
                let calls = visits.iter().flat_map(|visit| &visit.step.calls);
                let stopped = calls.filter(|call| call.unbounded && !call.took.is_zero());
                self.notes.stopped.extend(stopped.map(site_of));
                return Ok(Some(path));
            };
            match self.way_past(&path, *visit) {
                Some(next) if next != path.scenario => scenario = next,
                _ => return Ok(None),
            }
        }
    }

    fn way_past(&mut self, path: &Path, Visit { step, guard }: Visit<'_>) -> Option<Scenario> {
        let out_of_calls = matches!(step.limit, Some(Limit::Calls(_)));
        let open_loop = self.open_loop(step).filter(|_| out_of_calls);
        let is_out_of_time = guard.is_some_and(|(guard, timeout)| guard.took > timeout);
        if out_of_calls
            && open_loop.is_none()
            && !is_out_of_time
            && path.scenario.limits.calls < self.most_calls
        {
            let mut scenario = path.scenario.clone();
            scenario.limits.calls = self.most_calls;
            return Some(scenario);
        }
        if let Some((guard, timeout)) = guard {
            // Sleeps alone leave a step no way to end in time.
            if is_out_of_time && guard.steps.is_empty() && guard.calls.is_empty() {
                return Some(self.replacing(&path.scenario, guard, StandIn::Failure(timeout)));
            }
            self.notes.fill_timeout.insert(key(guard));
            return Some(self.replacing(&path.scenario, guard, StandIn::Success(timeout - MARGIN)));
        }
        let endless_sleep = step.sleeps.iter().find(|sleep| sleep.took >= ENDLESS);
        let endless_from = match (open_loop, endless_sleep) {
            (Some((line, at)), _) => {
                self.notes.note_endless("loop", &step.file, line);
                Some(at)
            }
            (None, Some(sleep)) => {
                self.notes.note_endless("sleep", &step.file, sleep.line.unwrap_or(step.line));
                Some(sleep.at)
            }
            (None, None) => (step.took >= ENDLESS).then_some(step.at),
        };
        let why = match endless_from {
            Some(_) if path.harms(step) => return None,
            Some(_) => "never ends, so the rest of it was not drilled".into(),
            None => format!("was not drilled: {}", step.messages.last().map_or("", String::as_str)),
        };
        self.notes.note_gap(step, &why);
        let took = endless_from.map_or(step.took, |at| at.saturating_sub(step.at));
        Some(self.replacing(&path.scenario, step, StandIn::Success(took)))
    }

    /// The line of the loop that the step was last in, if nothing bounds it, and when it began.
    fn open_loop(&mut self, step: &StepTrace) -> Option<(u32, Duration)> {
        let sleeps = step.sleeps.iter().map(|sleep| (sleep.line, sleep.at));
        let calls = step.calls.iter().map(|call| (call.line, call.at));
        let events: Vec<_> =
            sleeps.chain(calls).map(|(line, at)| (line.unwrap_or(step.line), at)).collect();
        self.reader.read(step).open_loops.iter().find_map(|&(first, last)| {
            let inside = || events.iter().filter(|(line, _)| (first..=last).contains(line));
            let (line, began) = inside().min_by_key(|(_, at)| *at)?;
            let holds_most = inside().count() * 10 >= events.len();
            holds_most.then_some((if first == 0 { *line } else { first }, *began))
        })
    }

    /// The scenario, with an ending in the place of a step.
    pub fn replacing(
        &mut self,
        scenario: &Scenario,
        step: &StepTrace,
        ending: StandIn,
    ) -> Scenario {
        let is_own = self.leg.outline.file == step.file;
        let name = match &step.id {
            Some(id) => id.clone(),
            None if is_own => step.number.to_string(),
            None => self.reader.read(step).title.clone(),
        };
        let mut scenario = scenario.clone();
        scenario.replace_step.retain(|(replaced, _)| *replaced != name);
        scenario.replace_step.push((name, ending));
        scenario
    }
}
