//! How many passes a loop is written to make.

use super::loops::{Exit, frames_within};
use super::tested::tests_of;
use super::values::Values;
use super::{
    Command, CommandId, Environment, Expansion, Frame, Hints, Loop, LoopKind, Operator, Part, Test,
    TestKind, Word,
};

impl Hints {
    /// With `assumes_step`, a variable that the loop never changes is taken to go up by one.
    pub(super) fn bound(
        &self,
        of: &Loop,
        exits: &[Exit],
        environment: &Environment,
        assumes_step: bool,
    ) -> Option<u64> {
        if of.kind == LoopKind::For {
            let values = Values::new(self, environment);
            let counts = of.items.iter().map(|word| self.count(word, &values, of));
            return counts.reduce(|a, b| a?.checked_add(b?))?;
        }
        let counting = Counting { hints: self, of, environment, assumes_step };
        let passes = |exit: &Exit| {
            let commands = self.commands_in(&exit.tested).iter();
            let tests =
                commands.flat_map(|it| tests_of(self, it).into_iter().map(move |test| (it, test)));
            tests.filter_map(|(command, test)| counting.passes(command, &test, exit)).max()
        };
        let (condition, others) = exits.split_first()?;
        // A lower limit in the body usually holds only together with some other test.
        passes(condition).or_else(|| others.iter().filter_map(passes).max())
    }

    /// How many items one word of a `for` list gives.
    fn count(&self, word: &Word, values: &Values, of: &Loop) -> Option<u64> {
        let at = of.commands.start;
        let is_quoted = word.text.starts_with(['"', '\'']) && word.text.ends_with(['"', '\'']);
        match word.parts.as_slice() {
            [Part::Variable { name, expansion: Expansion::Elements }] => {
                Some(values.elements(name, at)?.len() as u64)
            }
            _ if is_quoted => (!word.text.contains('@') || word.literal.is_some()).then_some(1),
            [Part::Commands(ids)] => {
                let seq = self
                    .commands_in(ids)
                    .first()
                    .filter(|it| it.runs_any(&["seq"]) && ids.len() == 1)?;
                let operands = seq.arguments().iter().filter(|word| !word.is("-w"));
                let numbers: Option<Vec<_>> =
                    operands.map(|it| values.number(it, seq.id)).collect();
                match numbers?[..] {
                    [last] => steps(1, 1, last),
                    [first, last] => steps(first, 1, last),
                    [first, step, last] => steps(first, step, last),
                    _ => None,
                }
            }
            parts => {
                let text = values.text(parts, at).filter(|text| !text.contains(['*', '?', '[']))?;
                // Braces are expanded before variables, so `{1..$n}` is one item.
                let expands = word.variables.is_empty() && text.contains('{');
                if expands { braces(&text) } else { Some(text.split_whitespace().count() as u64) }
            }
        }
    }
}

fn steps(first: i64, step: i64, last: i64) -> Option<u64> {
    let distance = last.checked_sub(first)?;
    if distance.signum() * step.signum() < 0 {
        return Some(0);
    }
    u64::try_from(distance.checked_div(step)?).ok().map(|steps| steps + 1)
}

/// The number of items in a word with one pair of braces.
fn braces(text: &str) -> Option<u64> {
    let (inside, after) = text.split_once('{')?.1.split_once('}')?;
    if inside.contains('{') || after.contains('{') {
        return None;
    }
    if !inside.contains("..") {
        return Some(inside.split(',').count() as u64);
    }
    let numbers: Vec<i64> = inside.split("..").map(|it| it.parse().ok()).collect::<Option<_>>()?;
    match numbers[..] {
        [a, b] => steps(a.min(b), 1, a.max(b)),
        [a, b, step] => steps(a.min(b), step.checked_abs()?.max(1), a.max(b)),
        _ => None,
    }
}

/// A loop that may end when a counter reaches a limit.
struct Counting<'a> {
    hints: &'a Hints,
    of: &'a Loop,
    environment: &'a Environment,
    assumes_step: bool,
}

impl Counting<'_> {
    /// The passes made before `test`, which is part of `command`, ends the loop.
    fn passes(&self, command: &Command, test: &Test, exit: &Exit) -> Option<u64> {
        let TestKind::Compare { operator, against, .. } = &test.kind else { return None };
        let subject = test.subject.as_ref()?;
        let negations =
            frames_within(command, self.of).filter(|it| **it == Frame::Negation).count();
        let ends_when = exit.on_success ^ test.is_negated ^ (negations % 2 == 1);
        let mut names = subject.variables.iter().chain(&against.variables);
        let (name, step, changed_at) = names.find_map(|name| self.counter(name))?;

        let mut first = self.values(None).counter(name, self.of.commands.start)?;
        if changed_at < command.id {
            first = first.checked_add(step)?;
        }
        let gap = |value: i64| {
            let values = self.values(Some((name, value)));
            values.number(subject, command.id)?.checked_sub(values.number(against, command.id)?)
        };
        let start = gap(first)?;
        let slope = gap(first.checked_add(step)?)?.checked_sub(start)?;
        let survived = first_exit(start, slope, *operator, ends_when)?;
        // A test that comes after the work lets that work happen once more.
        let works = |ids| self.hints.commands_in(&ids).iter().any(Command::is_work);
        let (before, after) =
            (self.of.commands.start..command.id, command.id..self.of.commands.end);
        let follows_work = if self.of.body.contains(&command.id) {
            works(before) || !works(after)
        } else {
            works(before) && !works(after)
        };
        Some(survived + u64::from(follows_work))
    }

    /// The name, its constant step, and the command that first takes that step.
    fn counter<'n>(&self, name: &'n str) -> Option<(&'n str, i64, CommandId)> {
        let commands = self.hints.commands_in(&self.of.commands).iter();
        let mut writers = commands.filter(|it| it.written().iter().any(|written| written == name));
        let step_of = |writer: &Command| {
            let [a, b] = [100, 1000].map(|value| {
                let after = self.values(Some((name, value))).assigned(name, writer)?;
                after.parse::<i64>().ok()?.checked_sub(value)
            });
            a.filter(|_| a == b)
        };
        let Some(first) = writers.next() else {
            return self.assumes_step.then_some((name, 1, self.of.commands.end));
        };
        let step = step_of(first)?;
        writers.all(|writer| step_of(writer) == Some(step)).then_some((name, step, first.id))
    }

    /// Without a trial value, the values are those from before the loop.
    fn values<'v>(&'v self, trial: Option<(&'v str, i64)>) -> Values<'v> {
        let mut values = Values::new(self.hints, self.environment);
        if trial.is_some() {
            (values.changing, values.trial) = (self.of.commands.clone(), trial);
        }
        values
    }
}

/// The first pass, from 0, at which `start + pass * slope OPERATOR 0` is `ends_when`. A test that
/// the counter moves away from is no limit.
fn first_exit(start: i64, slope: i64, operator: Operator, ends_when: bool) -> Option<u64> {
    let ends = |gap: i64| operator.holds(gap, 0) == ends_when;
    if ends(-slope.signum()) {
        return None;
    }
    let crossing = start.checked_neg()?.checked_div(slope)?.max(0);
    let ends_at =
        |pass: i64| pass.checked_mul(slope).and_then(|it| it.checked_add(start)).is_some_and(ends);
    [crossing, crossing.checked_add(1)?].into_iter().find(|pass| ends_at(*pass))?.try_into().ok()
}
