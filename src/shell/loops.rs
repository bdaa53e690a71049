//! Loops, and what their text says about how they end.

use std::collections::BTreeSet;

use super::wrappers::base_name;
use super::{
    Command, CommandKind, Environment, Frame, Hints, Host, Ids, Keyword, Link, Span, Word,
};

/// Programs that do none of a loop's real work.
const BOOKKEEPING: &[&str] = &[
    "echo", "printf", "sleep", "break", "continue", "exit", "return", "true", "false", ":", "set",
    "date", "expr", "seq",
];
/// The variables in which the shell keeps the time.
pub const CLOCKS: &[&str] = &["SECONDS", "EPOCHSECONDS", "EPOCHREALTIME"];

/// A loop.
#[derive(Debug, Clone, Default)]
pub struct Loop {
    /// Its index in [`Hints::loops`].
    pub index: usize,
    pub kind: LoopKind,
    pub span: Span,
    /// The variable of a `for`.
    pub variable: Option<String>,
    /// The words after `in`.
    pub items: Vec<Word>,
    pub condition: Ids,
    pub body: Ids,
    /// All that runs in each pass: the condition, the body, and the last clause of `for (( ))`.
    pub commands: Ids,
}

/// The kinds of loop.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LoopKind {
    #[default]
    For,
    /// `for (( ))`.
    Arithmetic,
    While,
    Until,
    Select,
}

/// What a loop's text says, with that of the functions that it calls.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoopFacts {
    /// The most passes that it is written to make.
    pub bound: Option<u64>,
    /// The same, or the bound that it would have if its forgotten counter went up by one.
    pub intended_bound: Option<u64>,
    /// The variables that it works out from their own old value.
    pub counters: BTreeSet<String>,
    /// The variables read by its condition, and by the tests that lead to `break`, `exit` or
    /// `return`, with those that the loop works them out from.
    pub exit_reads: BTreeSet<String>,
    /// One of those tests depends on `SECONDS` or `date`.
    pub is_bounded_by_clock: bool,
    /// It is in a script that `timeout` runs.
    pub is_under_timeout: bool,
    pub sleeps: bool,
    /// It works on its variable, or on lines that it reads: a loop over items, not a retry.
    pub is_over_items: bool,
}

/// Commands whose status can end a loop.
pub(super) struct Exit {
    pub tested: Ids,
    /// The status that ends it.
    pub on_success: bool,
}

impl Command {
    /// Whether it is more than a message, a wait, a test, an assignment or a jump.
    pub fn is_work(&self) -> bool {
        self.kind == CommandKind::Simple && !self.words.is_empty() && !self.runs_any(BOOKKEEPING)
    }
}

impl Hints {
    /// The loops that repeat this command, innermost first.
    pub fn loops_around(&self, command: &Command) -> impl Iterator<Item = &Loop> {
        let id = command.id;
        self.loops.iter().rev().filter(move |it| it.commands.contains(&id))
    }

    /// Works out the facts of one of this script's loops.
    pub fn loop_facts(&self, of: &Loop, environment: &Environment) -> LoopFacts {
        let reached = self.reached_from(&of.commands);
        let exits = self.exits(of);
        let tests: Vec<_> = exits.iter().flat_map(|exit| self.reached_from(&exit.tested)).collect();
        let mut exit_reads: BTreeSet<_> = tests.iter().flat_map(|it| it.variables()).collect();
        for frame in self.jumps(of).flat_map(|jump| frames_within(jump, of)) {
            if let Frame::CaseArm { case, .. } = frame {
                exit_reads.extend(self.cases[*case].word.variables.iter().map(String::as_str));
            }
        }
        // Follows `elapsed=$((now - start))` back to `now=$(date +%s)`, through sums only.
        let mut sources = tests;
        for command in reached.iter().rev().chain(reached.iter().rev()) {
            for assignment in &command.assignments {
                let inner = self.commands_in(&assignment.value.commands);
                if exit_reads.contains(assignment.name.as_str())
                    && !inner.iter().any(Command::is_work)
                {
                    exit_reads.extend(self.variables_under(&assignment.value));
                    sources.extend(inner);
                }
            }
        }
        let is_clock_test = |it: &&Command| {
            let is_argument_of_work = |frame: &Frame| matches!(frame, Frame::Substitution(Host::Argument(id)) if self.commands[*id].kind == CommandKind::Simple);
            it.runs_any(&["date"]) && !it.frames.first().is_some_and(is_argument_of_work)
        };
        let bound = self.bound(of, &exits, environment, false);
        let is_timed = |shell: &Command| {
            shell.script.contains(&of.commands.start)
                && shell.words[..shell.program_at]
                    .iter()
                    .any(|word| base_name(word) == Some("timeout"))
        };
        LoopFacts {
            bound,
            intended_bound: bound.or_else(|| self.bound(of, &exits, environment, true)),
            is_under_timeout: self.commands.iter().any(is_timed),
            counters: reached.iter().flat_map(|command| self.counted_by(command)).collect(),
            is_bounded_by_clock: CLOCKS.iter().any(|clock| exit_reads.contains(clock))
                || sources.iter().any(is_clock_test),
            exit_reads: exit_reads.into_iter().map(str::to_owned).collect(),
            sleeps: reached.iter().any(|command| command.runs_any(&["sleep"])),
            is_over_items: self.is_over_items(of),
        }
    }

    /// The variables that a word reads, those of its substituted commands included.
    fn variables_under<'a>(&'a self, word: &'a Word) -> impl Iterator<Item = &'a str> {
        let inner = self.commands_in(&word.commands).iter().flat_map(Command::variables);
        word.variables.iter().map(String::as_str).chain(inner)
    }

    /// The variables that a command works out from their own old value.
    pub(super) fn counted_by(&self, command: &Command) -> Vec<String> {
        let mut names = command.written();
        names.retain(|name| match command.assignments.iter().rfind(|it| it.name == *name) {
            Some(it) => it.is_partial || self.variables_under(&it.value).any(|read| read == name),
            None => command.arithmetic().next().is_some(),
        });
        names
    }

    /// Each `break`, `exit` and `return` that leaves the loop.
    fn jumps<'a>(&'a self, of: &'a Loop) -> impl Iterator<Item = &'a Command> {
        self.commands_in(&of.body).iter().filter(move |command| match command.program() {
            Some("exit" | "return") => !frames_within(command, of).any(|frame| {
                matches!(
                    frame,
                    Frame::Subshell
                        | Frame::Substitution(_)
                        | Frame::Nested(_)
                        | Frame::Function(_)
                )
            }),
            Some("break") => {
                let levels =
                    command.arguments().first().and_then(|it| it.literal.as_ref()?.parse().ok());
                self.loops_around(command).take(levels.unwrap_or(1)).any(|it| it.index == of.index)
            }
            _ => false,
        })
    }

    /// The condition comes first.
    fn exits(&self, of: &Loop) -> Vec<Exit> {
        let mut exits =
            vec![Exit { tested: of.condition.clone(), on_success: of.kind == LoopKind::Until }];
        for frame in self.jumps(of).flat_map(|jump| frames_within(jump, of)) {
            exits.push(match frame {
                Frame::Branch { condition, on_success } => {
                    Exit { tested: condition.clone(), on_success: *on_success }
                }
                Frame::AndOr { before: Some(link), left, .. } => {
                    Exit { tested: left.clone(), on_success: *link == Link::And }
                }
                _ => continue,
            });
        }
        exits
    }

    fn is_over_items(&self, of: &Loop) -> bool {
        if self.commands_in(&of.condition).iter().any(|it| it.runs_any(&["read", "getopts"])) {
            return true;
        }
        let mut items: BTreeSet<&str> = of.variable.as_deref().into_iter().collect();
        for command in self.commands_in(&of.body) {
            if !command.variables().any(|name| items.contains(name)) {
                continue;
            }
            // A log file named after the attempt does not make it an item.
            let works_on =
                |word: &Word| word.variables.iter().any(|name| items.contains(name.as_str()));
            if command.is_work()
                && !command.runs_any(&["tee"])
                && command.words.iter().any(works_on)
            {
                return true;
            }
            let is_copy = |value: &Word| value.arithmetic().next().is_none() && works_on(value);
            let copies: Vec<_> =
                command.assignments.iter().filter(|it| is_copy(&it.value)).collect();
            items.extend(copies.iter().map(|it| it.name.as_str()));
        }
        false
    }
}

/// The frames of a command of the loop that are inside the loop.
pub(super) fn frames_within<'a>(
    command: &'a Command,
    of: &'a Loop,
) -> impl Iterator<Item = &'a Frame> {
    command.frames.iter().take_while(move |frame| match frame {
        Frame::LoopBody(index) => *index != of.index,
        Frame::Condition { keyword: Keyword::While | Keyword::Until, .. } => {
            !of.condition.contains(&command.id)
        }
        _ => true,
    })
}
