//! Loops whose text shows that running out fails the script. Playing a long wait to its end is slow.

use super::handlers::holds_for;
use crate::shell::{CLOCKS, Command, Frame, Ids, Loop, LoopFacts, LoopKind};
use crate::sweep::{Retry, Script, Shape};

pub fn gives_up_loudly(retry: &Retry) -> bool {
    let Shape::Loop(repeated, facts) = &retry.shape else { return false };
    let ending = Ending { script: retry.script, repeated, facts };
    facts.is_under_timeout || ending.fails_within() || ending.fails_after()
}

struct Ending<'a> {
    script: &'a Script,
    repeated: &'a Loop,
    facts: &'a LoopFacts,
}

impl Ending<'_> {
    fn body(&self) -> impl Iterator<Item = &Command> {
        self.script.hints.commands_in(&self.repeated.body).iter()
    }

    fn tested_before(&self, jump: &Command) -> Ids {
        let guard = self.script.guards(jump).next();
        guard.map(|guard| self.script.tested_by(&guard)).unwrap_or_default()
    }

    /// Whether any of these commands reads the count of passes, or the time.
    fn reads_budget(&self, ids: &Ids) -> bool {
        let hints = &self.script.hints;
        let is_clock = |it: &Command| {
            it.runs_any(&["date"]) || it.variables().any(|name| CLOCKS.contains(&name))
        };
        let is_time = |name: &str| {
            let values = self.body().flat_map(|it| &it.assignments).filter(|it| it.name == name);
            values.flat_map(|it| hints.commands_in(&it.value.commands)).any(is_clock)
        };
        let is_budget = |name: &str| {
            self.facts.counters.contains(name)
                || self.repeated.variable.as_deref() == Some(name)
                || is_time(name)
        };
        hints.commands_in(ids).iter().any(|it| is_clock(it) || it.variables().any(is_budget))
    }

    /// `exit 1`, where nothing around it can drop the status.
    fn ends_script(&self, jump: &Command) -> bool {
        let is_own_shell = |it: &Command| {
            it.frames.iter().all(|frame| {
                matches!(
                    frame,
                    Frame::Branch { .. }
                        | Frame::LoopBody(_)
                        | Frame::Group
                        | Frame::AndOr { .. }
                        | Frame::Function(_)
                )
            })
        };
        let is_direct = |it: &&Command| is_own_shell(it) && it.function().is_none();
        let status = jump.arguments().first().and_then(|it| it.literal.as_deref());
        jump.runs_any(&["exit"])
            && status.is_some_and(|status| status != "0")
            && is_own_shell(jump)
            && self.script.callers_of(jump).iter().all(is_direct)
    }

    /// Whether a test of the budget decides that the command runs.
    fn is_on_budget(&self, command: &Command) -> bool {
        self.reads_budget(&self.tested_before(command))
    }

    /// The budget is looked at only to fail, or the last pass of a `for` fails.
    fn fails_within(&self) -> bool {
        let steers = |it: &&Command| {
            it.runs_any(&["exit", "break", "return"])
                || it.written().iter().any(|name| self.facts.exit_reads.contains(name))
        };
        let endings = self.body().filter(steers).filter(|it| self.is_on_budget(it));
        let (failing, quiet): (Vec<_>, Vec<_>) = endings.partition(|it| self.ends_script(it));
        let has_other_end = !quiet.is_empty()
            || self.reads_budget(&self.repeated.condition)
            || !matches!(self.repeated.kind, LoopKind::While | LoopKind::Until);
        failing.into_iter().any(|exit| !has_other_end || self.is_on_last_pass(exit))
    }

    /// `for i in {1..30}`, with a failure if `$i` is 30.
    fn is_on_last_pass(&self, exit: &Command) -> bool {
        let last_item =
            self.repeated.items.last().map(|item| item.text.trim_end_matches(['}', ')', '"']));
        let last_value = last_item.and_then(|text| text.rsplit([' ', '.']).next());
        !self.body().any(|it| it.runs_any(&["continue"]))
            && last_value.is_some_and(|value| self.is_taken_for(exit, value))
    }

    /// Whether one test guards the command, and lets it run when its subject is `value`.
    fn is_taken_for(&self, command: &Command, value: &str) -> bool {
        let tested = self.tested_before(command);
        tested.len() == 1
            && self.script.tests_of(tested.start).any(|test| holds_for(test, value) == Some(true))
            && matches!(command.frames.first(), Some(Frame::Branch { on_success: true, .. }))
    }

    /// The next `exit` fails, always or unless a flag was set on the way out.
    fn fails_after(&self) -> bool {
        let mut later = self.script.hints.commands.iter().skip(self.repeated.commands.end);
        let next = later.find(|it| it.runs_any(&["exit", "return"]));
        next.filter(|exit| self.ends_script(exit))
            .is_some_and(|exit| exit.frames.is_empty() || self.is_for_unset_flag(exit))
    }

    fn is_for_unset_flag(&self, exit: &Command) -> bool {
        let (hints, tested) = (&self.script.hints, self.tested_before(exit));
        let flag = self.script.tests_of(tested.start).find_map(|test| test.variables.first());
        let settings = hints.assignments().filter(|(_, it)| Some(&it.name) == flag);
        let (before, inside): (Vec<_>, Vec<_>) = settings
            .filter(|(command, _)| command.id < tested.start)
            .partition(|(command, _)| command.id < self.repeated.commands.start);
        let leaves_too = |setter: &Command| {
            matches!(setter.frames.first(), Some(Frame::Branch { .. }))
                && !self.is_on_budget(setter)
                && self.body().any(|it| it.runs_any(&["break"]) && it.frames == setter.frames)
        };
        let first_value = before.last().and_then(|(_, it)| it.value.literal.as_deref());
        tested.start == self.repeated.commands.end
            && inside.iter().all(|(setter, _)| leaves_too(setter))
            && first_value.is_some_and(|value| self.is_taken_for(exit, value))
    }
}
