//! The ways in which the calls at one site can use up time.

use std::time::Duration;

use super::explorer::Explorer;
use super::path::{MARGIN, Path, action_site};
use super::reading::{key, retries_itself};
use crate::Result;
use crate::fakes::{profile, request};
use crate::trace::{Call, Conclusion, Fault, Match, Rule, StandIn, StepTrace};

/// Answers that keep a poll going, for scripts that read a word, JSON, a count or a list.
const NOT_YET: [&str; 4] = ["pending", r#"{"status":"pending","state":"pending"}"#, "1", ""];
/// How many separate retry loops at one site are each taken to their last attempt.
const MOST_ROUNDS: usize = 12;

/// How long an attempt of this call can wait, as far as it showed.
fn limit_of(call: &Call) -> Option<Duration> {
    let was_stopped = call.exit_code.is_none() && !call.took.is_zero();
    profile(&call.argv).time_limit.into_iter().chain(was_stopped.then_some(call.took)).min()
}

fn just_in_time(limit: Option<Duration>) -> Fault {
    limit.map_or(Fault::Ok, |limit| Fault::Slow(limit.saturating_sub(MARGIN)))
}

/// The limit of each attempt at a site. A tool that retries by itself makes several in a call.
fn attempts(path: &Path, site: &Match) -> Vec<Option<Duration>> {
    let calls = path.calls_at(site).into_iter();
    calls.flat_map(|(_, call)| vec![limit_of(call); call.faults.len().max(1)]).collect()
}

impl Explorer<'_> {
    /// The paths that leave `from` at this site.
    pub fn vary_calls(&mut self, from: &Path, site: &Match) -> Result<Vec<Path>> {
        let mut paths = Vec::new();
        let Some(&(step, call)) = from.calls_at(site).first() else { return Ok(paths) };
        let (reading, profile) = (self.reader.read(step), profile(&call.argv));
        let unharmed = attempts(from, site).len();

        let may_end = profile.time_limit.is_some() || reading.stops_calls;
        let hung = if may_end { self.exhaust(from, site, Fault::Hang, &mut paths)? } else { None };
        if hung.is_none() && (profile.time_limit.is_none() || !reading.waits) {
            self.exhaust(from, site, Fault::Exit(profile.failure_status), &mut paths)?;
        }
        // A loop may try again after an HTTP error although a failed call ends it.
        let program = site.program.rsplit('/').next().unwrap_or_default();
        let is_polled = reading.polled.contains(program);
        let was_retried = paths.iter().any(|path| attempts(path, site).len() > unharmed);
        if !was_retried
            && request(&call.argv, None).is_some()
            && (is_polled || retries_itself(&call.argv))
        {
            self.exhaust(from, site, Fault::Http(503), &mut paths)?;
        }
        if is_polled && !paths.iter().any(|path| attempts(path, site).len() > unharmed) {
            self.keep_polling(from, site, profile.time_limit, &mut paths)?;
        }
        Ok(paths)
    }

    /// Adds the path on which every attempt suffers `fault`, and the one on which the last attempt
    /// succeeds just in time. If the site is then called again, it does the same there. `None` if
    /// the fault never lets the step end.
    fn exhaust(
        &mut self,
        from: &Path,
        site: &Match,
        fault: Fault,
        paths: &mut Vec<Path>,
    ) -> Result<Option<()>> {
        let mut script: Vec<Fault> = Vec::new();
        let mut previous = Vec::new();
        let own_limits = attempts(from, site);
        let is_uniform = own_limits.windows(2).all(|pair| pair.first() == pair.last());
        for _ in 0..MOST_ROUNDS {
            let then =
                |script: &[Fault], rest: &[Fault]| from.failing(site, [script, rest].concat());
            let Some(failed) = self.play(then(&script, &[fault]))? else {
                return Ok((!script.is_empty()).then_some(()));
            };
            let tried = attempts(&failed, site);
            let mut round = vec![fault; tried.len().saturating_sub(script.len() + 1)];
            let limit = tried.last().copied().flatten();
            paths.push(failed);
            if tried.len() <= script.len() || (round.is_empty() && limit.is_none()) {
                break;
            }
            if fault != Fault::Hang && limit.is_some() {
                paths.extend(self.play(then(&script, &[&round[..], &[Fault::Hang]].concat()))?);
            }
            round.push(just_in_time(limit));
            script.extend(&round);
            let rest: &[Fault] = if is_uniform { &[] } else { &[Fault::Ok] };
            let Some(recovered) = self.play(then(&script, rest))? else { break };
            let left = attempts(&recovered, site).len().saturating_sub(script.len());
            // A limit from outside can leave the last attempt less time than the call's own.
            let stopped =
                recovered.calls_at(site).pop().filter(|(_, call)| call.exit_code.is_none());
            paths.extend(self.rescued(&recovered, stopped.map(|(step, _)| step))?);
            paths.push(recovered);
            if left == 0 {
                break;
            } else if round == previous {
                script.extend(round.repeat(left - 1));
            }
            previous = round;
        }
        Ok(Some(()))
    }

    /// Adds the path on which each call succeeds just in time, but not with the awaited answer.
    fn keep_polling(
        &mut self,
        from: &Path,
        site: &Match,
        limit: Option<Duration>,
        paths: &mut Vec<Path>,
    ) -> Result<()> {
        if from.scenario.reply.iter().any(|rule| rule.target.names(&site.program)) {
            return Ok(());
        }
        for answer in NOT_YET {
            let mut scenario = from.failing(site, vec![just_in_time(limit)]);
            scenario.reply.push(Rule { target: site.clone(), sequence: vec![answer.into()] });
            let Some(polling) = self.play(scenario)? else { break };
            if attempts(&polling, site).len() > attempts(from, site).len() {
                paths.extend(
                    self.rescued(&polling, polling.calls_at(site).pop().map(|(step, _)| step))?,
                );
                paths.push(polling);
                break;
            }
        }
        Ok(())
    }

    /// The paths on which the action inside a retry action fails or hangs.
    pub fn vary_retried(&mut self, from: &Path, step: &StepTrace) -> Result<Vec<Path>> {
        let site = action_site(step.with.get("action").map_or("", String::as_str), step);
        let mut paths = Vec::new();
        let fault = if step.with.contains_key("time_out") { Fault::Hang } else { Fault::Exit(1) };
        if let Some(failed) = self.play(from.failing(&site, vec![fault]))? {
            let steps = failed.visits().into_iter().map(|visit| visit.step);
            paths.extend(self.rescued(&failed, steps.rev().find(|it| key(it) == key(step)))?);
            paths.push(failed);
        }
        Ok(paths)
    }

    /// The path on which a step that failed succeeds at its last moment.
    fn rescued(&mut self, path: &Path, step: Option<&StepTrace>) -> Result<Option<Path>> {
        match step {
            Some(step) if step.outcome == Conclusion::Failure => {
                let scenario = self.replacing(
                    &path.scenario,
                    step,
                    StandIn::Success(step.took.saturating_sub(MARGIN)),
                );
                self.play(scenario)
            }
            _ => Ok(None),
        }
    }
}
