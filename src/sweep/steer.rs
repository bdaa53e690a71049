//! Works backwards from a command to the tweaks that should make it run.
//!
//! These are guesses from the text. The next run shows whether they worked.

use super::samples::{matching_glob, matching_grep, matching_regex};
use super::script::{Runs, is_failing_exit};
use super::tweaks::{Tweaks, Want};
use super::{Guard, Script};
use crate::fakes;
use crate::shell::{CLOCKS, Command, Frame, Ids, Loop, LoopKind, Operator, Test, TestKind, Word};
use crate::trace::{Fault, Match};

/// How many steps back one goal may take. It also ends circular definitions.
const FUEL: u32 = 60;

pub struct Steering<'a> {
    pub script: &'a Script,
    /// The script's index in the study.
    pub index: usize,
    pub tweaks: &'a mut Tweaks,
    /// How often a wanted value has been traced to its source.
    pub supplied: u32,
    fuel: u32,
}

impl<'a> Steering<'a> {
    pub fn new(script: &'a Script, index: usize, tweaks: &'a mut Tweaks) -> Self {
        Self { script, index, tweaks, supplied: 0, fuel: FUEL }
    }

    pub fn is_spent(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel == 0
    }

    pub fn reach(&mut self, command: &Command) {
        if self.is_spent() {
            return;
        }
        let script = self.script;
        if let Some(caller) = script
            .callers_of(command)
            .into_iter()
            .find(|caller| caller.function() != command.function())
        {
            self.reach(caller);
        }
        for repeated in script.hints.loops_around(command) {
            let earlier = script.hints.commands_in(&(repeated.body.start..command.id));
            earlier
                .iter()
                .filter(|it| it.runs_any(&["continue", "break"]))
                .for_each(|jump| self.avoid(jump));
        }
        let leaves_early = |it: &&Command| {
            it.runs_any(&["return"])
                && it.function() == command.function()
                && script.hints.loops_around(it).next().is_none()
        };
        script.hints.commands[..command.id]
            .iter()
            .filter(leaves_early)
            .filter(|it| !is_failing_exit(it))
            .for_each(|jump| self.avoid_if_guarded(jump));
        let guards: Vec<Guard> = script.guards(command).collect();
        guards.iter().rev().for_each(|guard| self.satisfy(guard, command));
    }

    fn avoid_if_guarded(&mut self, command: &Command) {
        if self.script.guards(command).next().is_some() {
            self.avoid(command);
        }
    }

    /// Turns the command's innermost condition against it.
    pub fn avoid(&mut self, command: &Command) {
        let script = self.script;
        match script.guards(command).next() {
            Some(Guard::Status { of, success, depth }) => self.decide(&of, !success, depth),
            Some(Guard::Arm { case, arm }) => {
                let arms = &script.hints.cases[case].arms;
                let others = || (0..arms.len()).filter(|&other| other != arm);
                match others()
                    .find(|&other| !script.fails_in(&arms[other].body))
                    .or(others().next())
                {
                    Some(arm) => self.satisfy(&Guard::Arm { case, arm }, command),
                    None => self.make(&script.hints.cases[case].word, command, &Want::anything()),
                }
            }
            _ => script.callers_of(command).into_iter().for_each(|caller| {
                if !self.is_spent() {
                    self.avoid(caller)
                }
            }),
        }
    }

    /// Has a loop end in the way that its author hopes for, on its first pass.
    pub fn leave(&mut self, repeated: &Loop) {
        let script = self.script;
        let is_way_out = |command: &&Command| {
            command.runs_any(&["break", "exit", "return"])
                && !is_failing_exit(command)
                && script
                    .hints
                    .loops_around(command)
                    .next()
                    .is_some_and(|innermost| innermost.index == repeated.index)
        };
        let before = self.tweaks.clone();
        let ways_out = script.hints.commands_in(&repeated.body).iter().filter(is_way_out);
        // One that only counts passes is the way of giving up.
        let is_earned = |jump: &&Command| {
            let guard = script
                .guards(jump)
                .next()
                .map(|guard| script.tested_by(&guard))
                .unwrap_or_default();
            guard.is_empty()
                || !script.hints.commands_in(&guard).iter().all(|test| self.only_counts(test))
        };
        match ways_out.into_iter().find(is_earned) {
            Some(jump) => self.reach(jump),
            None if *self.tweaks == before && !repeated.condition.is_empty() => {
                let frames = &script.command(repeated.condition.start).frames;
                let outermost = frames
                    .iter()
                    .position(|frame| matches!(frame, Frame::Condition { .. }))
                    .unwrap_or(0);
                self.decide(
                    &repeated.condition,
                    repeated.kind == LoopKind::Until,
                    frames.len() - outermost,
                );
            }
            None => {}
        }
    }

    fn satisfy(&mut self, guard: &Guard, guarded: &Command) {
        let script = self.script;
        match *guard {
            Guard::Status { ref of, success, depth } => self.decide(of, success, depth),
            Guard::Arm { case, arm } => {
                let case = &script.hints.cases[case];
                let label = case.arms[arm]
                    .patterns
                    .first()
                    .map(|label| matching_glob(&label.text))
                    .unwrap_or_default();
                let is_default = label.is_empty()
                    && case.arms[arm]
                        .patterns
                        .first()
                        .is_some_and(|label| label.text.contains('*'));
                self.make(
                    &case.word,
                    guarded,
                    &Want::exactly(if is_default { "other".into() } else { label }),
                );
            }
            Guard::Pass { index, depth } => {
                let repeated = &script.hints.loops[index];
                match repeated.kind {
                    LoopKind::For
                        if script
                            .hints
                            .loop_facts(repeated, &script.environment)
                            .bound
                            .is_some_and(|passes| passes > 0) => {}
                    LoopKind::For => repeated
                        .items
                        .iter()
                        .for_each(|item| self.make(item, guarded, &Want::anything())),
                    kind => self.decide(&repeated.condition, kind != LoopKind::Until, depth),
                }
            }
        }
    }

    /// Has a list or pipeline succeed, or fail.
    pub fn decide(&mut self, ids: &Ids, success: bool, depth: usize) {
        for (command, is_negated) in self.script.deciding(ids, depth) {
            self.status(command, success != is_negated);
        }
    }

    /// Whether a test looks only at how far a loop has got, which no tweak should change.
    fn only_counts(&self, test: &Command) -> bool {
        let hints = &self.script.hints;
        let is_counter = |name: &str| {
            CLOCKS.contains(&name)
                || hints.loops_around(test).any(|repeated| {
                    let facts = hints.loop_facts(repeated, &self.script.environment);
                    facts.counters.contains(name)
                        || !facts.is_over_items && repeated.variable.as_deref() == Some(name)
                })
        };
        self.script.runs(test) == Runs::Shell && test.variables().any(is_counter)
    }

    pub fn status(&mut self, command: &Command, success: bool) {
        let script = self.script;
        if self.is_spent() || self.only_counts(command) {
            return;
        }
        let spot = (self.index, command.id);
        match (script.runs(command), command.program()) {
            (Runs::Fake, _) if success => self.tweaks.heal(spot),
            (Runs::Fake, Some(program)) => {
                let profile = fakes::profile(&command.known_argv());
                let inject = if profile.status_is_answer && !profile.network {
                    Tweaks::arrange
                } else {
                    Tweaks::fail
                };
                inject(
                    self.tweaks,
                    spot,
                    script.target(command, program),
                    vec![Fault::Exit(profile.failure_status)],
                );
            }
            (Runs::Function, _) => {
                let body = script
                    .hints
                    .function_called(command)
                    .map(|function| script.hints.commands_in(&function.body))
                    .unwrap_or_default();
                let returns =
                    |it: &&Command| it.runs_any(&["return"]) && is_failing_exit(it) != success;
                match (body.iter().find(returns), body.last()) {
                    (Some(jump), _) if script.guards(jump).next().is_some() => self.reach(jump),
                    (_, Some(last)) => self.status(last, success),
                    _ => {}
                }
            }
            (_, Some("read")) if success => self.feed(command, &Want::anything()),
            (runs, _) => {
                let supplied = self.supplied;
                script
                    .tests_of(command.id)
                    .for_each(|test| self.pass(test, command, success != test.is_negated));
                // A tool such as `rm` succeeds by itself, and must be left to do its work.
                let is_question = command.runs_any(&["grep", "egrep", "jq", "diff", "cmp"]);
                let is_settled = self.supplied > supplied;
                if runs == Runs::RealTool
                    && (is_question || !success)
                    && !is_settled
                    && !command.runs_any(&["which", "test", "["])
                {
                    self.force_status(command, success);
                }
            }
        }
    }

    pub fn force_status(&mut self, command: &Command, success: bool) {
        let Some(program) = command.program().filter(|_| command.script.is_empty()) else { return };
        let (spot, target) = ((self.index, command.id), self.script.target(command, program));
        let is_silent = command.frames.iter().all(|frame| !matches!(frame, Frame::Substitution(_)));
        match success {
            true => self.tweaks.force(
                spot,
                target,
                if is_silent { Want::exactly("") } else { Want::anything() },
            ),
            false => self.tweaks.fail(spot, target, vec![Fault::Exit(1)]),
        }
    }

    pub fn known(&self, word: &Word, at: &Command) -> Option<String> {
        word.literal
            .clone()
            .or_else(|| self.script.hints.value_of(word, at.id, &self.script.environment))
    }

    /// Has one test hold, or not.
    fn pass(&mut self, test: &Test, command: &Command, holds: bool) {
        let unless_unwanted = |sample: Option<String>| {
            if holds { sample.map(Want::exactly) } else { Some(Want::anything()) }
        };
        let want = match &test.kind {
            TestKind::Compare { operator, is_numeric, against } => {
                let other = self.known(against, command).unwrap_or_else(|| {
                    self.make(against, command, &Want::exactly("1"));
                    "1".into()
                });
                Some(compared(*operator, *is_numeric, &other, holds))
            }
            TestKind::Empty | TestKind::NotEmpty
                if holds == matches!(test.kind, TestKind::Empty) =>
            {
                Some(Want::exactly(""))
            }
            TestKind::Empty | TestKind::NotEmpty => Some(Want::anything()),
            TestKind::Regex(pattern) => unless_unwanted(matching_regex(
                &self
                    .known(pattern, command)
                    .filter(|_| pattern.literal.is_none())
                    .unwrap_or(pattern.text.replace(['"', '\''], "")),
            )),
            TestKind::Glob(pattern) | TestKind::CaseLabel(pattern) => {
                unless_unwanted(Some(matching_glob(&pattern.text)))
            }
            TestKind::Grep { .. } | TestKind::Jq(_) if !holds => Some(Want::exactly("")),
            TestKind::Grep { pattern, options } => self
                .known(pattern, command)
                .and_then(|it| matching_grep(&it, options))
                .map(Want::exactly),
            TestKind::Jq(_) => {
                return self.output_of(command, &Want { text: "true".into(), is_loose: true });
            }
            TestKind::File(kind) => {
                return test
                    .subject
                    .iter()
                    .for_each(|path| self.presence(path, command, *kind, holds));
            }
            TestKind::Installed => {
                let spot = (self.index, command.id);
                return match test.subject.as_ref().and_then(|name| self.known(name, command)) {
                    Some(program) if !holds => self.tweaks.arrange(
                        spot,
                        Match { program, place: None, words: Vec::new() },
                        vec![Fault::Missing, Fault::Ok],
                    ),
                    _ => self.tweaks.heal(spot),
                };
            }
        };
        match (want, &test.kind, &test.subject) {
            (None, ..) => {}
            (Some(want), TestKind::Grep { .. } | TestKind::Jq(_), _) => self.feed(command, &want),
            (Some(want), _, Some(subject)) => self.make(subject, command, &want),
            _ => {}
        }
    }

    fn presence(&mut self, path: &Word, command: &Command, kind: char, is_there: bool) {
        let Some(path) = self.path_of(path, command) else { return };
        let path = if kind == 'd' { format!("{}/", path.trim_end_matches('/')) } else { path };
        match is_there {
            true if path.ends_with(".json") => {
                self.tweaks.file(path, Want::anything().with_text("{}".into()))
            }
            true => self.tweaks.file(path, Want::anything()),
            false => self.tweaks.remove_file(&path),
        }
    }
}

/// A value for which `value OPERATOR other` is as `holds` says.
fn compared(operator: Operator, is_numeric: bool, other: &str, holds: bool) -> Want {
    let number: i64 = other.trim().parse().unwrap_or(0);
    let shifted = |by: i64| Want::exactly(number.saturating_add(by).to_string());
    match (operator, holds) {
        (Operator::Equal, true) | (Operator::NotEqual, false) => Want::exactly(other),
        (Operator::Equal | Operator::NotEqual, _) => match other {
            "true" => Want::exactly("false"),
            "false" => Want::exactly("true"),
            "1" => Want::exactly("0"),
            _ if (200..400).contains(&number) => Want::exactly("503"),
            _ if is_numeric && number > 1 && number < 200 => shifted(-1),
            _ => Want::anything(),
        },
        (Operator::GreaterOrEqual | Operator::LessOrEqual, true)
        | (Operator::Greater | Operator::Less, false) => shifted(0),
        // Below 300 or 400 is how scripts ask for 200.
        (Operator::Less, true) | (Operator::GreaterOrEqual, false)
            if (300..=500).contains(&number) =>
        {
            Want::exactly("200")
        }
        (Operator::Less, true) | (Operator::GreaterOrEqual, false) => shifted(-1),
        (Operator::Greater, true) | (Operator::LessOrEqual, false) => shifted(1),
    }
}
