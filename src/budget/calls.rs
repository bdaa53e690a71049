//! The ways in which the calls at one site can use up time.

use std::time::Duration;

use super::explorer::Explorer;
use super::path::{MARGIN, Path};
use super::reading::retries_itself;
use crate::Result;
use crate::fakes::{profile, request};
use crate::trace::{Call, Conclusion, Fault, Match, Rule, StandIn};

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
        if !was_retried && request(&call.argv, None).is_some() && (is_polled || retries_itself(&call.argv)) {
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
    fn exhaust(&mut self, from: &Path, site: &Match, fault: Fault, paths: &mut Vec<Path>) -> Result<Option<()>> {
        let mut script: Vec<Fault> = Vec::new();
        let mut previous = Vec::new();
        let own_limits = attempts(from, site);
        let is_uniform = own_limits.windows(2).all(|pair| pair.first() == pair.last());
        for _ in 0..MOST_ROUNDS {
            let then = |script: &[Fault], rest: &[Fault]| from.failing(site, [script, rest].concat());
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
            if recovered.calls_at(site).last().is_some_and(|(_, call)| call.exit_code.is_none()) {
                paths.extend(self.rescued(&recovered, site)?);
            }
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
    fn keep_polling(&mut self, from: &Path, site: &Match, limit: Option<Duration>, paths: &mut Vec<Path>) -> Result<()> {
        if from.scenario.reply.iter().any(|rule| rule.target.names(&site.program)) {
            return Ok(());
        }
        for answer in NOT_YET {
            let mut scenario = from.failing(site, vec![just_in_time(limit)]);
            scenario.reply.push(Rule { target: site.clone(), sequence: vec![answer.into()] });
            let Some(polling) = self.play(scenario)? else { break };
            if attempts(&polling, site).len() > attempts(from, site).len() {
                paths.extend(self.rescued(&polling, site)?);
                paths.push(polling);
                break;
            }
        }
        Ok(())
    }

    /// The path on which the step that failed at this site succeeds at its last moment.
    fn rescued(&mut self, path: &Path, site: &Match) -> Result<Option<Path>> {
        match path.calls_at(site).last() {
            Some((step, _)) if step.outcome == Conclusion::Failure => {
                let scenario = self.replacing(path, step, StandIn::Success(step.took.saturating_sub(MARGIN)));
                self.play(scenario)
            }
            _ => Ok(None),
        }
    }
}
