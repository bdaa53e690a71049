//! What a script has ready for a bad status or an empty value, going by the text.

use std::rc::Rc;

use super::swallowed::speaks_of_carrying_on;
use super::syntax::{Setting, is_tested, substitution_of, writes_for_later_steps};
use crate::shell::{Command, Frame, Host, Operator, Test, TestKind};
use crate::sweep::{Guard, Run, Runs, Script, Study, briefly, is_failing_exit};
use crate::trace::{ExitCause, Scenario};

/// What a script would have done, from the least to the most that is lost when it cannot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handling {
    /// It fails, as `-e` does.
    Fails,
    /// It says what went wrong.
    Explains,
    /// It makes calls, such as for logs, and then fails.
    Collects,
    /// It carries on, recovers or tells later steps.
    Acts,
}

/// Whether a test holds when its subject is `value`. `None` if the text does not say.
pub fn holds_for(test: &Test, value: &str) -> Option<bool> {
    let holds = match &test.kind {
        TestKind::Empty => value.is_empty(),
        TestKind::NotEmpty => !value.is_empty(),
        TestKind::Compare { operator, against, .. } => {
            let against = against.literal.as_deref()?;
            match (value.parse(), against.parse(), operator) {
                (Ok(left), Ok(right), _) => operator.holds(left, right),
                (.., Operator::Equal) if against.is_empty() => value.is_empty(),
                (.., Operator::NotEqual) if against.is_empty() => !value.is_empty(),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(holds != test.is_negated)
}

impl Script {
    /// The first test of the variable that an assignment sets, unless it is set again before that.
    pub fn test_after(&self, assignment: &Command, value: &str) -> Option<&Test> {
        let name = &assignment.assignments.first()?.name;
        let later = self
            .hints
            .commands
            .iter()
            .skip(assignment.id + 1)
            .take_while(|it| !it.written().contains(name));
        let is_of_it =
            |test: &&Test| test.variables == [name.as_str()] && holds_for(test, value).is_some();
        later.flat_map(|it| self.tests_of(it.id)).find(is_of_it)
    }

    /// Whether a test succeeds for `value`, with any `!` before it.
    fn succeeds_for(&self, test: &Test, value: &str) -> Option<bool> {
        let is_negated = self.command(test.command?).frames.contains(&Frame::Negation);
        Some(holds_for(test, value)? != is_negated)
    }

    /// Whether a guard lets its command run because a test was given `value`.
    fn is_opened_by(&self, guard: &Guard, test: &Test, value: &str) -> bool {
        matches!(guard, Guard::Status { of, success, .. }
            if test.command.is_some_and(|id| of.contains(&id)) && Some(*success) == self.succeeds_for(test, value))
    }

    /// The commands that run only once a test has been given `value`.
    pub fn branch_for(&self, test: &Test, value: &str) -> Vec<&Command> {
        let is_in_it =
            |it: &&Command| self.guards(it).any(|guard| self.is_opened_by(&guard, test, value));
        self.hints.commands.iter().filter(is_in_it).collect()
    }

    /// Whether a faked program is called only once a test has been given `value`.
    pub fn calls_after(&self, test: &Test, value: &str) -> bool {
        self.branch_for(test, value).iter().any(|it| self.runs(it) == Runs::Fake)
    }

    /// What the script does once a test has been given `value`.
    pub fn handling(&self, test: &Test, value: &str) -> Option<Handling> {
        let (id, holds) = (test.command?, self.succeeds_for(test, value)?);
        let is_taken = |guard: Guard| self.is_opened_by(&guard, test, value);
        let branch = self.branch_for(test, value);
        let fails = branch.iter().any(|it| self.fails_in(&(it.id..it.id + 1)))
            || !holds && !is_tested(self.command(id));
        let always_fails = branch.iter().any(|it| {
            self.fails_in(&(it.id..it.id + 1)) && self.guards(it).next().is_some_and(is_taken)
        });
        let recovers = !always_fails && branch.iter().any(|it| self.runs(it) == Runs::Fake);
        let prints = |it: &&Command| {
            it.runs_any(&["echo", "printf", "cat", "tail"]) || self.runs(it) == Runs::Function
        };
        let only_complains = || {
            branch.iter().all(|it| {
                prints(it)
                    && ["error", "fail", "❌"]
                        .iter()
                        .any(|word| self.source(it).to_lowercase().contains(word))
                    && !speaks_of_carrying_on(self.source(it))
            })
        };
        let fails_later = || {
            branch.iter().flat_map(|it| self.flow(it.id, false).commands).any(|id| {
                self.hints.commands.iter().any(|exit| {
                    is_failing_exit(exit)
                        && (exit.id == id
                            || self.guards(exit).any(|guard| self.tested_by(&guard).contains(&id)))
                })
            })
        };
        Some(match () {
            () if recovers || branch.iter().any(|it| writes_for_later_steps(it)) => Handling::Acts,
            () if fails && branch.iter().all(|it| is_failing_exit(it)) => Handling::Fails,
            () if fails || !branch.is_empty() && (only_complains() || fails_later()) => {
                Handling::Explains
            }
            () => Handling::Acts,
        })
    }

    /// The bare assignment whose status is that of a command substituted into it.
    pub fn assignment_of(&self, command: &Command) -> Option<&Command> {
        match substitution_of(command)? {
            Host::Assignment { command: host, .. } if !is_tested(command) => {
                Some(self.command(*host))
            }
            _ => None,
        }
    }
}

impl Study<'_> {
    /// Whether `-e` should end the script when a command fails.
    pub fn is_fatal(&self, script: &Script, command: &Command) -> bool {
        if !self.can_run(script, command) {
            return false;
        }
        let is_hidden = super::syntax::readers_of(command).is_some()
            && self.pipefail(script, command) != Setting::On;
        !is_tested(command)
            && !is_hidden
            && !self.subject.is_retry_action()
            && self.errexit(script, command) == Setting::On
    }

    /// The proof that `-e` ends a script at a statement.
    pub fn dies_at(
        &self,
        script: &Script,
        is_it: impl Fn(&Command) -> bool,
        scenario: Scenario,
    ) -> Option<Rc<Run>> {
        // A script that survives it may go on to wait for ever.
        self.drill(briefly(scenario.clone())).filter(|run| run.is_red())?;
        self.prove(scenario, |run| {
            run.is_red()
                && run
                    .stop_in(script)
                    .is_some_and(|stop| stop.cause == ExitCause::Errexit && is_it(stop.command))
        })
    }
}
