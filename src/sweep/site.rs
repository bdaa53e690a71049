//! A place in a script from which a faked program has been seen to be called.

use super::Script;
use super::script::Runs;
use super::tweaks::Spot;
use crate::fakes::{self, Profile};
use crate::shell::{Command, CommandId};
use crate::trace::{Call, Fault, Match};

#[derive(Clone)]
pub struct Site {
    /// The index of its script in the study.
    pub script: usize,
    pub command: CommandId,
    /// The `"$@"` that makes the call, where the command hands it to a function of the script.
    pub through: Option<CommandId>,
    pub target: Match,
    /// The first call seen.
    pub call: Call,
    pub profile: Profile,
    /// The index of the world in which it is best reached.
    pub(super) world: usize,
}

pub fn program_of(call: &Call) -> &str {
    let mut names = call.argv.iter().map(|word| word.rsplit('/').next().unwrap_or(word));
    let first = names.next().unwrap_or_default();
    // A shell is only faked when its script is.
    if ["bash", "sh"].contains(&first) {
        names.find(|word| !word.starts_with('-')).unwrap_or(first)
    } else {
        first
    }
}

/// The command that made a call.
pub fn spot_of(scripts: &[Script], call: &Call) -> Option<Spot> {
    let (index, script, line) = scripts
        .iter()
        .enumerate()
        .rev()
        .find_map(|(index, it)| Some((index, it, it.line_of_call(call)?)))?;
    let program = program_of(call);
    let names = |command: &Command| {
        command
            .words
            .iter()
            .any(|word| word.text.trim_end_matches(['"', '\'']).rsplit('/').next() == Some(program))
    };
    let fit = |command: &&Command| {
        let rank = match script.runs(command) {
            _ if command.program() == Some(program) => 4,
            Runs::Function | Runs::RealTool | Runs::Fake if names(command) => 3,
            Runs::Unknown => 2,
            Runs::Shell if command.runs_any(&["eval", "source", ".", "exec"]) => 1,
            Runs::Shell => 0,
            _ => 1,
        };
        (
            rank,
            command
                .literal_words()
                .filter(|word| call.argv.iter().any(|argument| argument == word))
                .count(),
        )
    };
    let on_line = script.commands_at(line).rev().max_by_key(fit);
    // In a script of the repository, bash's line is not snapped, and can be a little late.
    let nearby = || {
        (line.saturating_sub(12)..line)
            .rev()
            .flat_map(|line| script.commands_at(line))
            .find(|it| it.program() == Some(program))
    };
    let command = on_line.filter(|command| fit(command).0 > 1).or_else(nearby).or(on_line)?;
    Some((index, command.id))
}

impl Site {
    pub(super) fn new(script: &Script, (index, id): Spot, call: &Call, world: usize) -> Self {
        let command = script.command(id);
        let body = script
            .hints
            .function_called(command)
            .map(|function| script.hints.reached_from(&function.body));
        let passes_on = |it: &&Command| script.runs(it) == Runs::Unknown || it.runs_any(&["eval"]);
        let mut target = script.target(command, program_of(call));
        target.words.retain(|word| call.argv.contains(word));
        Self {
            script: index,
            command: id,
            through: body.and_then(|body| body.into_iter().find(passes_on)).map(|it| it.id),
            target,
            profile: fakes::profile(&call.argv),
            call: call.clone(),
            world,
        }
    }

    /// How the tool usually fails.
    pub fn usual_failure(&self) -> Fault {
        Fault::Exit(self.profile.failure_status)
    }

    pub fn spot(&self) -> Spot {
        (self.script, self.command)
    }

    /// The words of its first call.
    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.call.argv.iter().map(String::as_str)
    }

    pub fn program(&self) -> &str {
        program_of(&self.call)
    }

    /// The program and its subcommands, as a person would name the call: `git push`.
    pub fn name(&self) -> String {
        let is_subcommand = |word: &&String| {
            word.starts_with(|c: char| c.is_ascii_lowercase())
                && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        };
        let rest = self.call.argv.iter().skip_while(|word| !word.ends_with(self.program())).skip(1);
        let words = rest
            .take_while(is_subcommand)
            .take(if self.program() == "git" { 1 } else { 2 })
            .map(String::as_str);
        std::iter::once(self.program()).chain(words).collect::<Vec<_>>().join(" ")
    }

    /// Whether it talks to this machine, as a wait for a service that the job started does.
    pub fn is_local(&self) -> bool {
        self.call.argv.iter().any(|word| {
            ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"].iter().any(|host| word.contains(host))
        })
    }
}
