//! How often a step tried a command, and how often it promised to.

use std::fmt;

use indexmap::{IndexMap, IndexSet};

use crate::shell::{Command, Hints, Span, advertised_in_log};
use crate::trace::{Call, Fault, LogLine, StepTrace, counted};

/// The inputs in which retry actions take their number of attempts.
const ATTEMPT_INPUTS: [&str; 2] = ["max_attempts", "attempt_limit"];

/// One step's tries of one command.
pub struct Retry<'a> {
    step: &'a StepTrace,
    pub made: usize,
    pub promise: Option<Promise>,
}

pub struct Promise {
    attempts: usize,
    /// Whether each attempt is announced, so that one too many can be told from a second round.
    exact: bool,
    source: String,
}

/// A line of the log that counts attempts.
struct Counter<'a> {
    order: u32,
    number: u32,
    total: u32,
    text: &'a str,
}

impl<'a> Retry<'a> {
    /// The retries that an assertion is about: those of the steps with a faulted call, if there
    /// are any, and of these all that promise a number, or else the first.
    pub fn among(mut steps: Vec<&'a StepTrace>) -> Vec<Self> {
        if steps.iter().flat_map(|step| &step.calls).any(is_faulted) {
            steps.retain(|step| step.calls.iter().any(is_faulted));
        }
        let mut retries: Vec<Self> = steps.into_iter().flat_map(Self::all_of).collect();
        match retries.iter().any(|retry| retry.promise.is_some()) {
            true => retries.retain(|retry| retry.promise.is_some()),
            false => retries.truncate(1),
        }
        retries
    }

    /// A bound may count retries and not attempts, or sit in an outer loop, so it is only a floor.
    pub fn keeps_promise(&self) -> bool {
        self.promise.as_ref().is_some_and(|promise| {
            self.made == promise.attempts || (self.made > promise.attempts && !promise.exact)
        })
    }

    /// One for each loop with a faulted call, so that no loop is credited with another's calls.
    fn all_of(step: &'a StepTrace) -> Vec<Self> {
        let hints = Hints::recalled(step.script.as_deref().unwrap_or_default());
        let outermost = |call: &Call| hints.loops.iter().position(|it| is_in(step, call, &it.span));
        let placed: Vec<_> = step.calls.iter().map(|call| (outermost(call), call)).collect();
        let any_faulted = step.calls.iter().any(is_faulted);
        let counted = placed.iter().filter(|(_, call)| is_faulted(call) || !any_faulted);
        let mut loops: IndexSet<_> = counted.map(|(place, _)| *place).collect();
        if loops.len() > 1 {
            loops.shift_remove(&None);
        }
        let retry_in = |own: Option<usize>| {
            // A first try is often written before its loop.
            let (calls, others): (Vec<_>, Vec<_>) =
                placed.iter().partition(|(place, _)| place.is_none() || *place == own);
            let calls = most_tried(calls.into_iter().map(|(_, call)| call))?;
            let last = calls.last()?.order;
            let next_loop = others.iter().map(|(_, call)| call.order).find(|order| *order > last);
            Self::of(step, &hints, &calls, next_loop)
        };
        loops.into_iter().filter_map(retry_in).collect()
    }

    /// `next_loop` is the order of the first call that a later loop makes.
    fn of(
        step: &'a StepTrace,
        hints: &Hints,
        calls: &[&Call],
        next_loop: Option<u32>,
    ) -> Option<Self> {
        let counters = counters(step, calls.first()?, next_loop);
        let Some(counter) = counters.first() else {
            let promise = action_promise(step).or_else(|| loop_promise(step, hints, calls));
            let own_tries = || calls.iter().map(|call| call.faults.len().max(1)).sum();
            let made = if promise.is_some() { calls.len() } else { own_tries() };
            return Some(Self { step, made, promise });
        };

        let number_at = |call: &&Call| {
            counters
                .iter()
                .rfind(|counter| counter.order < call.order)
                .map(|counter| counter.number)
        };
        let numbers: Option<IndexSet<u32>> = calls.iter().map(number_at).collect();
        let source = format!("printed `{}`", counter.text.trim());
        let promise =
            Promise { attempts: counter.total as usize, exact: numbers.is_some(), source };
        Some(Self {
            step,
            made: numbers.map_or(calls.len(), |all| all.len()),
            promise: Some(promise),
        })
    }
}

/// How often a step tried its faulted command, and the number that it advertises.
#[cfg(feature = "cli")]
pub fn attempts_of(step: &StepTrace) -> Option<(usize, Option<usize>)> {
    let retry = Retry::among(vec![step]).into_iter().min_by_key(Retry::keeps_promise)?;
    Some((retry.made, retry.promise.map(|promise| promise.attempts)))
}

impl fmt::Display for Retry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "step `{}` made {}", self.step.name, counted(self.made, "attempt"))
    }
}

impl fmt::Display for Promise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it advertises {}: it {}", self.attempts, self.source)
    }
}

pub fn is_faulted(call: &Call) -> bool {
    call.faults.iter().any(|fault| *fault != Fault::Ok)
}

/// The calls of the command that ran most often, preferring a faulted one and then the first.
fn most_tried<'a>(calls: impl Iterator<Item = &'a Call>) -> Option<Vec<&'a Call>> {
    let mut by_place: IndexMap<_, Vec<&Call>> = IndexMap::new();
    // A retry that is written out, as in `fetch || fetch`, repeats its words on another line.
    let mut by_words: IndexMap<_, Vec<&Call>> = IndexMap::new();
    for call in calls {
        by_place.entry((call.line, &call.script, call.argv.first())).or_default().push(call);
        by_words.entry(&call.argv).or_default().push(call);
    }
    let groups = by_place.into_values().chain(by_words.into_values());
    groups.rev().max_by_key(|calls| (calls.iter().any(|call| is_faulted(call)), calls.len()))
}

/// The lines that count up to the total which the log advertises.
fn counters<'a>(
    step: &'a StepTrace,
    first_call: &Call,
    next_loop: Option<u32>,
) -> Vec<Counter<'a>> {
    let read = |line: &'a LogLine| {
        let found = advertised_in_log([&line.text])?;
        let number = *found.attempts.first()?;
        Some(Counter { order: line.order, number, total: found.total, text: &line.text })
    };
    let mut counters: Vec<Counter<'a>> = step.log.iter().filter_map(read).collect();
    // Only the last line before a loop's first call can be about it. Earlier ones are another loop's.
    let start_of = |order: u32| {
        let earlier = counters.partition_point(|counter| counter.order < order);
        earlier - usize::from(earlier > 0 && counters[earlier - 1].number <= 1)
    };
    let (start, end) = (start_of(first_call.order), next_loop.map_or(counters.len(), start_of));
    let is_announced = counters.get(start).is_some_and(|it| it.order < first_call.order);
    counters.truncate(end.max(start + usize::from(is_announced)));
    counters.drain(..start);
    let total = advertised_in_log(counters.iter().map(|counter| counter.text)).map(|it| it.total);
    counters.retain(|counter| Some(counter.total) == total);
    counters
}

fn action_promise(step: &StepTrace) -> Option<Promise> {
    ATTEMPT_INPUTS.into_iter().find_map(|input| {
        let attempts = step.with.get(input)?.trim().parse().ok()?;
        Some(Promise { attempts, exact: false, source: format!("sets `{input}`") })
    })
}

/// Whether the call was made by a line of this part of the step's script.
fn is_in(step: &StepTrace, call: &Call, span: &Span) -> bool {
    let (first, last) = span.lines;
    let mut lines = (first..=last).filter_map(|line| step.script_lines.get(line as usize - 1));
    lines.any(|line| Some(*line) == call.line)
}

/// The bound of the innermost loop that makes some of the calls.
fn loop_promise(step: &StepTrace, hints: &Hints, calls: &[&Call]) -> Option<Promise> {
    let program = calls.first()?.argv.first()?.rsplit('/').next()?;
    let is_its_line = |command: &Command| {
        calls.iter().any(|call| call.line.is_none() || is_in(step, call, &command.span))
    };
    let bound = hints.loops.iter().rev().find_map(|each| {
        // `retry curl …` runs the program as `"$@"`.
        let commands = hints.reached_from(&each.commands);
        let runs_it = commands.iter().any(|command| match command.program() {
            Some(name) => name == program && is_its_line(command),
            None => !command.argv().is_empty() && command.is_work(),
        });
        let facts = runs_it.then(|| hints.loop_facts(each, &step.numbers_in_env))?;
        (!facts.is_over_items).then_some(facts.bound)
    });
    let attempts = bound??.try_into().ok()?;
    Some(Promise { attempts, exact: false, source: "has a loop with that bound".into() })
}
