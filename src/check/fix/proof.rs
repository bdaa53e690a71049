//! What drills of a patched text must show, beyond the rules' silence.

use std::time::Duration;

use regex::Regex;

use super::search::Repair;
use super::statement::Statement;
use super::version::{Part, Version};
use super::{Tried, require};
use crate::check::finding::{Finding, Level, Proof};
use crate::sweep::{Retry, Run, Runs, Script, Site, Study};
use crate::trace::{Call, Conclusion, Fault, Scenario, StandIn, StepTrace};

const ENDLESS: &str = "a call that keeps failing would keep the step going until a limit ends it";
const CHANGES_HEALTH: &str = "the patch would change the run in which nothing fails";

/// A finding in a script, before the patch.
pub struct Case<'c> {
    pub version: &'c Version<'c>,
    pub study: &'c Study<'c>,
    pub script: &'c Script,
    pub finding: &'c Finding,
    pub proof: &'c Proof,
    /// The proof, as a run.
    pub harmed: &'c Run,
}

impl Case<'_> {
    /// The call that the proof made fail, or else the last that it saw.
    pub fn site(&self) -> Option<&Site> {
        let (sites, aim) = (&self.study.sites, self.proof.scenario.fail.last());
        let last_call =
            |site: &&Site| self.study.calls_of(site, self.harmed).last().map(|it| it.order);
        let aimed = sites.iter().find(|site| aim.is_some_and(|rule| rule.target == site.target));
        aimed.or_else(|| sites.iter().filter(|it| last_call(it).is_some()).max_by_key(last_call))
    }

    fn play(&self, next: &Version, scenario: &Scenario) -> Tried<Run> {
        step_run(next.play(self.version, &self.proof.trace.file, scenario)?)
    }

    /// The calls that a run of the patched text made from a line of the text before.
    fn calls_from<'r>(&self, next: &Version, line: u32, run: &'r Run) -> Vec<&'r Call> {
        let line = next.line(self.version, &self.script.file, line);
        run.step().calls.iter().filter(|it| self.script.line_of_call(it) == Some(line)).collect()
    }

    /// While the call fails, no other call is given what it left behind, and bash has nothing to complain of.
    pub fn uses_no_bad_value(&self, next: &Version, repair: Repair) -> Tried<()> {
        let (script, stop) = (self.script, self.harmed.stop_in(self.script));
        let statement = stop.and_then(|stop| Statement::around(script, stop.command));
        let Some(statement) = statement.filter(|_| repair == Repair::NextAttempt) else {
            return Ok(());
        };
        // Playing an endless loop up to our limits takes seconds, and could only end in a refusal.
        let is_endless = |retry: &Retry| {
            std::ptr::eq(retry.script, script)
                && retry.commands.contains(&statement.first.id)
                && retry.has_no_bound()
        };
        require(!self.study.retries().iter().any(is_endless), ENDLESS)?;
        let run = self.play(next, &self.proof.scenario)?;
        require(run.step().limit.is_none(), ENDLESS)?;
        let own =
            self.calls_from(next, script.line_of(script.command(statement.ids.end - 1)), &run);
        let flow = script.flow(statement.first.id, false).commands;
        let users =
            flow.into_iter().filter(|id| !statement.ids.contains(id)).map(|id| script.command(id));
        let repeated = script.hints.loops_around(statement.first).next();
        let mut users = users.filter(|it| {
            script.runs(it) == Runs::Fake
                && repeated.is_none_or(|around| around.commands.contains(&it.id))
        });
        let is_used = users.any(|it| {
            self.calls_from(next, script.line_of(it), &run).iter().any(|call| !own.contains(call))
        });
        let place = Regex::new(r"^\S+: (line )?\d+: ")?;
        let complaints = |run: &Run| {
            // What follows the last call is the loop's exhaustion, which may end in any error.
            let end = run.step().calls.last().map_or(u32::MAX, |call| call.order);
            let log = run.step().log.iter().filter(|it| it.order < end);
            log.filter(|it| it.stderr && place.is_match(&it.text)).count()
        };
        require(
            !is_used && complaints(&run) <= complaints(self.harmed),
            "the script would go on with the failed call's value",
        )
    }

    /// Replays the proof. A failure leads to more attempts, a later success counts, and exhaustion fails.
    pub fn keeps_promise(&self, next: &Version, repair: Repair) -> Tried<()> {
        let run = self.play(next, &self.proof.scenario)?;
        let is_endless = run.step().limit.is_some() || run.timed_out();
        require(!is_endless, ENDLESS)?;
        // A handler that only explains the failure is not meant to forgive it.
        let may_recover = repair == Repair::Counter
            || repair == Repair::Handler && self.finding.level == Level::Error;
        if repair == Repair::NextAttempt {
            let site = self.site().ok_or("its call was not seen again")?;
            let line = self.script.line_of_call(&site.call).unwrap_or_default();
            let goes_round = self.calls_from(next, line, &run).len()
                > self.calls_from(self.version, line, self.harmed).len();
            require(goes_round, "the loop would take the failure for an answer")?;
        }
        require(
            may_recover || run.is_red(),
            "the step would succeed although the call never does",
        )?;
        if matches!(repair, Repair::NextAttempt | Repair::Exhaustion)
            && !self.proof.scenario.fail.is_empty()
        {
            let after_failures = |count: usize| {
                let mut scenario = self.proof.scenario.clone();
                scenario
                    .fail
                    .iter_mut()
                    .rev()
                    .skip(1)
                    .for_each(|rule| rule.sequence = vec![Fault::Ok]);
                if let Some(rule) = scenario.fail.last_mut() {
                    rule.sequence.truncate(count);
                    rule.sequence.push(Fault::Ok);
                }
                self.play(next, &scenario).map(|run| run.is_green())
            };
            require(
                !after_failures(0)? || after_failures(1)?,
                "a second attempt that works would not save the step",
            )?;
        }
        Ok(())
    }

    /// The healthiest run, and the one that reaches the call, do just what they did.
    pub fn leaves_health_alone(&self, next: &Version) -> Tried<()> {
        let reaching = self.site().map(|site| self.study.baseline(site));
        for before in [self.study.unharmed()].into_iter().chain(reaching) {
            self.plays_alike(self.study, before, next)?;
        }
        Ok(())
    }

    /// The same, for another step that the patch touches.
    pub fn leaves_other_alone(&self, next: &Version, part: &Part) -> Tried<()> {
        let (Part::Step(file, index), version) = (part, self.version) else { return Ok(()) };
        let document = version.document(file)?;
        let study = Study::of(version.subject(&document, *index)?, &version.settings.base)?;
        self.plays_alike(&study, study.unharmed(), next)
    }

    fn plays_alike(&self, study: &Study, before: &Run, next: &Version) -> Tried<()> {
        let play =
            |it: &Version| step_run(it.play(self.version, &before.trace.file, &before.scenario)?);
        let after = play(next)?;
        // A step that shows real file times or races a background job can differ from itself.
        self.compare(study, before, &after)
            .or_else(|_| self.compare(study, &play(self.version)?, &play(next)?))
    }

    fn compare(&self, study: &Study, before: &Run, after: &Run) -> Tried<()> {
        let ends_there = |script: &Script| {
            let line = before.stop_in(script).map(|stop| script.line_of(stop.command));
            script.file == self.finding.file && line == Some(self.finding.line)
        };
        // A run that died of this very fault can only be asked to start as it did.
        let is_kept = match before.is_red() && study.scripts.iter().any(ends_there) {
            true => deeds(after.step())?.starts_with(&deeds(before.step())?),
            false => is_alike(before.step(), after.step())?,
        };
        require(is_kept, CHANGES_HEALTH)
    }
}

fn step_run(run: Run) -> Tried<Run> {
    Ok(Run::new(run.scenario, run.trace).ok_or("the patched step did not run")?)
}

/// Requires that the alert now runs in the proof, and that the same run without its failure is as it was.
pub fn alert_fires(
    before: &Version,
    after: &Version,
    finding: &Finding,
    proof: &Proof,
) -> Tried<()> {
    let run = after.replay(before, proof)?;
    let mut legs = run.trace.jobs.iter().filter(|leg| {
        leg.id.as_deref().and_then(|id| id.split('/').next()) == finding.job.as_deref()
    });
    let fires = legs.any(|leg| match finding.step {
        Some(number) => {
            leg.steps.iter().any(|it| it.number == number && it.outcome != Conclusion::Skipped)
        }
        None => leg.result != Conclusion::Skipped,
    });
    require(fires, "one more word in the condition would not start the alert")?;
    let healthy = healed(&proof.scenario);
    let steps = |version: &Version| -> Tried<Vec<StepTrace>> {
        let jobs = version.play(before, &proof.trace.file, &healthy)?.trace.jobs;
        Ok(jobs.into_iter().flat_map(|job| job.steps).collect())
    };
    let (old, new) = (steps(before)?, steps(after)?);
    require(old.len() == new.len(), CHANGES_HEALTH)?;
    old.iter().zip(&new).try_for_each(|(old, new)| require(is_alike(old, new)?, CHANGES_HEALTH))
}

fn healed(harmed: &Scenario) -> Scenario {
    let mut scenario = Scenario { fail: Vec::new(), cancel_at: None, ..harmed.clone() };
    for (_, ending) in scenario.replace_step.iter_mut().chain(&mut scenario.replace_job) {
        *ending = StandIn::Success(Duration::ZERO);
    }
    for (_, value) in &mut scenario.set {
        if ["failure", "cancelled"].contains(&value.as_str()) {
            *value = "success".into();
        }
    }
    scenario
}

fn is_alike(a: &StepTrace, b: &StepTrace) -> Tried<bool> {
    let ending = |it: &StepTrace| {
        (it.outcome, it.exit_code, it.outputs.clone(), it.env.clone(), it.summary.clone())
    };
    Ok(ending(a) == ending(b) && deeds(a)? == deeds(b)?)
}

/// A step's calls, waits and log, in order. Bash's messages lose their line numbers, which a patch moves.
fn deeds(step: &StepTrace) -> Tried<Vec<String>> {
    let place = Regex::new(r": (line )?\d+:")?;
    let calls = step
        .calls
        .iter()
        .map(|it| (it.order, format!("{:?}", (&it.argv, &it.stdin, it.exit_code))));
    let waits = step.sleeps.iter().map(|it| (it.order, format!("{:?}", it.took)));
    let log = step.log.iter().map(|it| (it.order, place.replace(&it.text, ":").into_owned()));
    let mut deeds: Vec<_> = calls.chain(waits).chain(log).collect();
    deeds.sort();
    Ok(deeds.into_iter().map(|(_, text)| text).collect())
}
