//! What the retry rules share: the drill in which a probe always fails, and how to read it.

use std::rc::Rc;
use std::time::Duration;

use super::syntax::is_tested;
use crate::shell::{Command, CommandKind, Frame};
use crate::sweep::{Retry, Run, Runs, Shape, Site, Stop, Study};
use crate::trace::{ExitCause, Fault, Match, Place, Rule, Scenario, counted, parse_duration};

/// Loops of more passes than this are left to the rules that need only their first few.
pub const MOST_PASSES: u64 = 400;
pub const FEW_ATTEMPTS: u64 = 10;
/// Enough calls to see whether a loop gets past its first passes.
const CALLS_FOR_A_LOOK: u32 = 24;
const PASSES_FOR_A_LOOK: u32 = 4;
/// How long a pass is made to take in a long loop that watches the clock.
pub const HURRIED_PASS: Duration = Duration::from_mins(1);

impl Retry<'_> {
    /// Whether nothing in its text ends it but the answer that it waits for.
    pub fn has_no_bound(&self) -> bool {
        self.facts().is_some_and(|facts| {
            facts.bound.is_none()
                && !facts.is_bounded_by_clock
                && !facts.is_under_timeout
                && facts.counters.is_disjoint(&facts.exit_reads)
        }) && !matches!(self.shape, Shape::Loop(repeated, _) if repeated.variable.is_some())
    }

    /// How long a pass sleeps at most, if the text shows that and no loop is inside another.
    fn even_pause(&self) -> Option<Duration> {
        let pause = |command: &Command| {
            (self.script.hints.loops_around(command).count() == 1).then_some(())?;
            let times = command.arguments().iter().filter(|_| command.runs_any(&["sleep"]));
            times
                .map(|word| parse_duration(word.literal.as_deref()?).ok())
                .sum::<Option<Duration>>()
        };
        self.commands.iter().map(|&id| pause(self.script.command(id))).sum()
    }

    /// How often a probe that keeps failing is called in one pass, by a retry inside this one.
    pub fn calls_per_pass(&self, site: &Site) -> usize {
        let Shape::Loop(own, _) = self.shape else { return 1 };
        let (hints, call) = (&self.script.hints, site.through.unwrap_or(site.command));
        let inner = hints.loops_around(self.script.command(call)).filter(|it| {
            it.index != own.index && it.commands.clone().all(|id| self.commands.contains(&id))
        });
        let bounds = inner.filter_map(|it| hints.loop_facts(it, &self.script.environment).bound);
        bounds.fold(1, u64::saturating_mul).max(1) as usize
    }

    /// How long all its passes sleep at most, if the text shows that.
    pub fn longest_pause(&self) -> Option<Duration> {
        let passes = u32::try_from(self.facts()?.bound?).ok()?;
        Some(self.even_pause()?.saturating_mul(passes))
    }

    /// A few attempts are seen to their end. A long wait at an even pace shows all in its first passes.
    fn calls_for_a_look(&self) -> u32 {
        let commands = || self.commands.iter().map(|&id| self.script.command(id));
        let is_sleep = |it: &Command| it.runs_any(&["sleep"]);
        let is_call = |it: &&Command| {
            is_sleep(it) || matches!(self.script.runs(it), Runs::Fake | Runs::Unknown)
        };
        let short = PASSES_FOR_A_LOOK * commands().filter(is_call).count() as u32;
        let is_wait = self.even_pause().is_some() && !self.is_few_attempts();
        if is_wait { short.min(CALLS_FOR_A_LOOK) } else { CALLS_FOR_A_LOOK }
    }

    /// The command in it at which `-e` ended a run.
    pub fn killed_at(&self, run: &Run) -> Option<&Command> {
        match run.stop_in(self.script)? {
            Stop { cause: ExitCause::Errexit, command }
                if self.commands.contains(&command.id) && !self.only_tests(command) =>
            {
                Some(command)
            }
            _ => None,
        }
    }

    /// Whether a loop calls the command's function only as a test, so that a death in it came from another caller.
    fn only_tests(&self, command: &Command) -> bool {
        let mut callers = self.script.callers_of(command);
        callers.retain(|it| self.commands.contains(&it.id));
        self.facts().is_some() && !callers.is_empty() && callers.into_iter().all(is_tested)
    }

    /// Has each pass take this long, so that a loop that watches the clock needs few of them.
    pub fn hurried(&self, site: &Site, mut scenario: Scenario, pass: Duration) -> Scenario {
        let sleeps = self
            .commands
            .iter()
            .map(|&id| self.script.command(id))
            .filter(|it| it.runs_any(&["sleep"]));
        let place = |sleep| self.script.is_step().then(|| Place::Line(self.script.line_of(sleep)));
        let mut targets: Vec<Match> = sleeps
            .map(|sleep| Match { program: "sleep".into(), place: place(sleep), words: Vec::new() })
            .collect();
        if targets.is_empty() && scenario.fail.iter().all(|rule| rule.target != site.target) {
            targets.push(site.target.clone());
        }
        scenario.fail.extend(
            targets.into_iter().map(|target| Rule { target, sequence: vec![Fault::Slow(pass)] }),
        );
        scenario
    }

    /// Whether the clock ends it, and not a count.
    pub fn watches_clock(&self) -> bool {
        self.facts().is_some_and(|facts| {
            facts.bound.is_none() && (facts.is_bounded_by_clock || facts.is_under_timeout)
        })
    }

    /// `3 attempts`, or `more attempts` where the number is not known.
    pub fn promise(&self, run: &Run) -> String {
        self.advertised(run)
            .map_or("more attempts".into(), |count| counted(count as usize, "attempt"))
    }
}

/// A scenario that stops after the retry's first passes, unless the step ends sooner.
pub fn first_passes(study: &Study, retry: &Retry, site: &Site, mut scenario: Scenario) -> Scenario {
    let baseline = study.baseline(site);
    let step = baseline.step();
    // Where the unharmed run never left a loop, only what led up to the probe counts.
    let first = study.calls_of(site, baseline).first().map(|call| call.order);
    let until = first.filter(|_| step.limit.is_some());
    let orders = step.calls.iter().map(|it| it.order).chain(step.sleeps.iter().map(|it| it.order));
    let before = orders.filter(|&order| until.is_none_or(|until| order < until)).count() as u32;
    scenario.limits.calls = scenario.limits.calls.min(before + retry.calls_for_a_look());
    scenario
}

/// The scenario in which the service behind a probe is down from the retry on: later calls like it fail too.
pub fn outage(study: &Study, site: &Site) -> Scenario {
    let mut scenario = study.failing(site);
    // `docker run IMAGE` needs what `docker pull IMAGE` could not get.
    let names_service = |word: &&String| word.contains(':') || word.ends_with(".sock");
    let shares_operand = |other: &Site| {
        other.profile.can_fail
            && site
                .call
                .argv
                .iter()
                .filter(names_service)
                .any(|word| !word.contains(' ') && other.call.argv.contains(word))
    };
    let same = |other: &&Site| {
        other.spot() > site.spot()
            && other.script == site.script
            && (other.name() == site.name() || shares_operand(other))
            && other.is_local() == site.is_local()
    };
    for later in study.sites.iter().filter(same) {
        let is_in_other_loop =
            study.script_of(later).hints.loops_around(study.command_of(later)).next().is_some();
        if !is_in_other_loop {
            scenario.fail.insert(
                0,
                Rule { target: later.target.clone(), sequence: vec![later.usual_failure()] },
            );
        }
    }
    scenario
}

/// The whole run in which a probe always fails, where that is worth playing to its end.
pub fn exhausted(study: &Study, retry: &Retry, site: &Site) -> Option<Rc<Run>> {
    if retry.facts().and_then(|facts| facts.bound).is_some_and(|bound| bound <= MOST_PASSES) {
        return study.drill(outage(study, site));
    }
    let short = study.drill(first_passes(study, retry, site, outage(study, site)))?;
    let is_too_long =
        retry.has_no_bound() || retry.advertised(&short).is_some_and(|count| count > MOST_PASSES);
    match short.step().limit {
        None => study.drill(outage(study, site)),
        Some(_) if is_too_long => None,
        Some(_) if retry.watches_clock() => {
            study.drill(retry.hurried(site, outage(study, site), HURRIED_PASS))
        }
        Some(_) => study.drill(outage(study, site)),
    }
}

/// `count` failures, and then success.
pub fn recovering(site: &Site, count: usize) -> Vec<Fault> {
    let mut faults = vec![site.usual_failure(); count];
    faults.push(Fault::Ok);
    faults
}

/// Whether a command is `((n++))` or `let n++`, whose status is 1 when the old value is 0.
pub fn is_counting(command: &Command) -> bool {
    matches!(command.kind, CommandKind::Arithmetic | CommandKind::Let)
        && !command.written().is_empty()
}

/// Whether `|| true` or `|| :` follows the command.
pub fn is_excused(study: &Study, site: &Site) -> bool {
    let script = study.script_of(site);
    study.command_of(site).frames.iter().any(|frame| {
        matches!(frame, Frame::AndOr { right, .. } if script.hints.commands_in(right).last().is_some_and(|last| last.runs_any(&["true", ":"])))
    })
}

impl Retry<'_> {
    /// A handful of attempts is a retry. Dozens are a wait.
    pub fn is_few_attempts(&self) -> bool {
        match &self.shape {
            Shape::Loop(_, facts) => {
                facts.intended_bound.is_some_and(|bound| bound <= FEW_ATTEMPTS)
            }
            _ => true,
        }
    }
}
