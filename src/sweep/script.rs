//! A step's script, or one of the repository's, with what its text shows.

use std::sync::Arc;

use crate::fakes::{self, Treatment};
use crate::shell::{Command, CommandId, CommandKind, Environment, Hints, Ids, Part, Test};
use crate::trace::{Match, Place};

const BUILTINS: &str = ". : [ [[ alias bg break builtin caller cd command compgen complete continue declare dirs disown \
    echo enable eval exec exit export false fg getopts hash help history jobs kill let local logout mapfile popd printf \
    pushd pwd read readarray readonly return set shift shopt source test time times trap true type typeset ulimit umask \
    unalias unset wait";

pub struct Script {
    /// The file that holds it, relative to the repository.
    pub file: String,
    pub text: String,
    pub hints: Arc<Hints>,
    pub tests: Vec<Test>,
    pub environment: Environment,
    /// Whether it runs in the shell of another script, whose options it then has.
    pub is_sourced: bool,
    /// The file's line for each of its own. `None` for a script that is a whole file.
    lines: Option<Vec<u32>>,
}

/// What starts when a command runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    /// Nothing: a builtin, a test or an assignment.
    Shell,
    Function,
    RealTool,
    Fake,
    /// The program is in a variable.
    Unknown,
}

impl Script {
    pub fn new(
        file: String,
        text: String,
        lines: Option<Vec<u32>>,
        environment: Environment,
    ) -> Self {
        let hints = Hints::recalled(&text);
        Self { file, tests: hints.tests(), hints, text, environment, is_sourced: false, lines }
    }

    pub fn is_step(&self) -> bool {
        self.lines.is_some()
    }

    pub fn command(&self, id: CommandId) -> &Command {
        &self.hints.commands[id]
    }

    pub fn file_line(&self, line: u32) -> u32 {
        let in_step =
            |lines: &Vec<u32>| lines.get(line.saturating_sub(1) as usize).or(lines.last()).copied();
        self.lines.as_ref().and_then(in_step).unwrap_or(line)
    }

    /// The line of the file on which a command starts.
    pub fn line_of(&self, command: &Command) -> u32 {
        self.file_line(command.span.lines.0)
    }

    /// The commands that are on a line of the file.
    pub fn commands_at(&self, line: u32) -> impl DoubleEndedIterator<Item = &Command> + Clone {
        let covers = move |command: &&Command| {
            (self.line_of(command)..=self.file_line(command.span.lines.1)).contains(&line)
        };
        self.hints.commands.iter().filter(covers)
    }

    /// A command as written.
    pub fn source(&self, command: &Command) -> &str {
        self.text.get(command.span.bytes.clone()).unwrap_or_default()
    }

    pub fn runs(&self, command: &Command) -> Runs {
        match command.program() {
            _ if command.kind != CommandKind::Simple || command.argv().is_empty() => Runs::Shell,
            _ if self.hints.function_called(command).is_some() => Runs::Function,
            None => Runs::Unknown,
            Some(name) if BUILTINS.split(' ').any(|builtin| builtin == name) => Runs::Shell,
            Some(name) if name == "sleep" || fakes::treatment(name) == Treatment::Real => {
                Runs::RealTool
            }
            Some(_) => Runs::Fake,
        }
    }

    /// The tests that a command makes.
    pub fn tests_of(&self, id: CommandId) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(move |test| test.command == Some(id))
    }

    /// The commands that call the function which holds this one.
    pub fn callers_of(&self, command: &Command) -> Vec<&Command> {
        let Some(function) = command.function().map(|index| &self.hints.functions[index]) else {
            return Vec::new();
        };
        let calls =
            |caller: &&Command| caller.words.first().is_some_and(|word| word.is(&function.name));
        self.hints.commands.iter().filter(calls).collect()
    }

    /// The commands that name another script's file, and so may start it.
    pub fn starters_of(&self, other: &Script) -> Vec<&Command> {
        let name = other.file.rsplit('/').next().unwrap_or_default();
        // `./test-${{ matrix.os }}.sh` shows only how the name ends.
        let may_end_so = |it: &Command| {
            matches!(it.argv().first().map(|word| &word.parts[..]),
                Some([.., _, Part::Text(end)]) if name.ends_with(end.as_str()))
        };
        let names_it = |it: &&Command| {
            !other.is_step() && (it.texts().any(|text| text.contains(name)) || may_end_so(it))
        };
        self.hints.commands.iter().filter(names_it).collect()
    }

    /// Whether any of these commands, or a function that they call, ends the script with a failure.
    pub fn fails_in(&self, ids: &Ids) -> bool {
        self.hints.reached_from(ids).into_iter().any(is_failing_exit)
    }

    /// The narrowest match for the calls of `program` that a command makes.
    pub fn target(&self, command: &Command, program: &str) -> Match {
        let from = command
            .words
            .iter()
            .position(|word| word.literal.as_deref().is_some_and(|it| it.ends_with(program)));
        let arguments = command.words.iter().skip(from.unwrap_or(command.program_at) + 1);
        let is_plain = |word: &&str| {
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:,+%".contains(c))
        };
        let mut words: Vec<&str> =
            arguments.filter_map(|word| word.literal.as_deref()).filter(is_plain).collect();
        let line = self.line_of(command);
        let has_rival = self
            .commands_at(line)
            .any(|other| other.id != command.id && other.program() == Some(program));
        if self.is_step() && !has_rival {
            // The line settles it. A subcommand only makes the match easier to read.
            let is_subcommand = |word: &&str| {
                command.arguments().first().is_some_and(|first| first.is(word))
                    && word.chars().all(char::is_alphabetic)
            };
            words = words.into_iter().take(1).filter(is_subcommand).collect();
        }
        Match {
            program: program.into(),
            place: self.is_step().then_some(Place::Line(line)),
            words: words.into_iter().map(String::from).collect(),
        }
    }
}

/// `exit` or `return` with a status that is not plainly zero, or `false`.
pub fn is_failing_exit(command: &Command) -> bool {
    command.runs_any(&["exit", "return"])
        && command.arguments().first().is_some_and(|status| !status.is("0"))
        || command.runs_any(&["false"])
            && command
                .frames
                .first()
                .is_none_or(|frame| !matches!(frame, crate::shell::Frame::Condition { .. }))
}
