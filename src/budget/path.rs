//! One way through a job: the scenario that leads there, and what it showed.

use std::time::Duration;

use crate::trace::{
    Call, Conclusion, Fault, JobTrace, Match, Place, Rule, Scenario, StepTrace, Trace,
};

/// How far inside its limit a slow call succeeds.
pub const MARGIN: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub struct Path {
    pub scenario: Scenario,
    /// It has one job.
    pub trace: Trace,
}

/// A step, with the step whose `timeout-minutes` covers it: itself, or one that encloses it.
#[derive(Clone, Copy)]
pub struct Visit<'t> {
    pub step: &'t StepTrace,
    pub guard: Option<(&'t StepTrace, Duration)>,
}

impl Path {
    pub fn job(&self) -> Option<&JobTrace> {
        self.trace.jobs.first()
    }

    pub fn took(&self) -> Duration {
        self.job().map_or(Duration::ZERO, |job| job.took)
    }

    /// Every step in the order in which they end, so a local action's steps come before it.
    pub fn visits(&self) -> Vec<Visit<'_>> {
        fn add<'t>(
            step: &'t StepTrace,
            outer: Option<(&'t StepTrace, Duration)>,
            visits: &mut Vec<Visit<'t>>,
        ) {
            let guard = outer.or(step.timeout.map(|timeout| (step, timeout)));
            step.steps.iter().for_each(|inner| add(inner, guard, visits));
            visits.push(Visit { step, guard });
        }
        let mut visits = Vec::new();
        self.job().iter().flat_map(|job| &job.steps).for_each(|step| add(step, None, &mut visits));
        visits
    }

    /// The calls made at a site, each with its step.
    pub fn calls_at(&self, site: &Match) -> Vec<(&StepTrace, &Call)> {
        let steps = self.visits().into_iter().map(|visit| visit.step);
        let calls = steps.flat_map(|step| step.calls.iter().map(move |call| (step, call)));
        calls.filter(|(_, call)| site_of(call) == *site).collect()
    }

    /// Its scenario, with these faults at a site.
    pub fn failing(&self, site: &Match, mut sequence: Vec<Fault>) -> Scenario {
        while matches!(sequence[..], [.., a, b] if a == b) {
            sequence.pop();
        }
        let mut scenario = self.scenario.clone();
        scenario.fail.retain(|rule| rule.target != *site);
        scenario.fail.push(Rule { target: site.clone(), sequence });
        scenario
    }

    /// Whether the scenario made something in the step go wrong.
    pub fn harms(&self, step: &StepTrace) -> bool {
        let is_answered =
            |call| self.scenario.reply.iter().any(|rule| rule.target == site_of(call));
        let is_harm = |fault: &Fault| !matches!(fault, Fault::Ok | Fault::Slow(_));
        let is_its_action = |rule: &Rule<Fault>| {
            step.with.get("action").is_some_and(|uses| rule.target == action_site(uses, step))
        };
        step.calls.iter().any(|call| call.faults.iter().any(is_harm) || is_answered(call))
            || self.scenario.fail.iter().any(is_its_action)
    }

    /// Its scenario, without the rules of steps that were later replaced or skipped.
    pub fn tidy_scenario(&self) -> Scenario {
        let is_idle = |rule: String| self.trace.unmatched.contains(&rule);
        let mut scenario = self.scenario.clone();
        scenario.fail.retain(|rule| !is_idle(rule.to_string()));
        scenario.replace_step.retain(|(step, ending)| !is_idle(format!("{step}={ending}")));
        scenario.assume_files =
            self.visits().iter().any(|visit| !visit.step.footprint.assumed.is_empty());
        scenario
    }
}

pub fn ran(step: &StepTrace) -> bool {
    step.outcome != Conclusion::Skipped
}

/// The words that name what a call does, such as `git push`.
pub fn command_of(call: &Call) -> &[String] {
    let is_verb = |word: &&String| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_lowercase() || c == '-')
    };
    let verbs = call.argv.iter().skip(1).take(2).take_while(is_verb).count();
    call.argv.get(..=verbs).unwrap_or_default()
}

/// The match for the calls that are made where this one was.
pub fn site_of(call: &Call) -> Match {
    let (program, verbs) = call.argv.split_first().map_or(("", &[][..]), |(program, _)| {
        (program.as_str(), command_of(call).get(1..2).unwrap_or_default())
    });
    let mut words = verbs.to_vec();
    // All the calls of one of the repository's scripts have the line that starts it.
    if call.script.is_some() {
        let url = call.argv.iter().find(|word| word.starts_with("http") && word.contains("://"));
        words.extend(url.and_then(|url| url.split(['?', ' ']).next()).map(|url| format!("{url}*")));
    }
    let program = program.replace(|c: char| c.is_whitespace() || c == '@', "?");
    Match { program, place: call.line.map(Place::Line), words }
}

/// The match for an action that a step uses.
pub fn action_site(uses: &str, step: &StepTrace) -> Match {
    let program = uses.split('@').next().unwrap_or(uses).trim().into();
    Match { program, place: Some(Place::Line(step.line)), words: Vec::new() }
}
