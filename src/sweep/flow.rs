//! Where a command's output and status can go, going by the text.

use std::collections::BTreeSet;

use super::{Guard, Script};
use crate::shell::{Command, CommandId, Frame, Host, Word};

/// What may depend on a command.
#[derive(Default)]
pub struct Flow {
    /// The command itself, and those that see its output or something made from it.
    pub commands: BTreeSet<CommandId>,
    pub variables: BTreeSet<String>,
}

fn unquoted(word: &Word) -> String {
    word.text.replace(['"', '\'', '{', '}'], "")
}

/// The files that a command writes, as they are spelt.
pub fn files_written(command: &Command) -> Vec<String> {
    let redirected = command
        .redirects
        .iter()
        .filter(|it| it.operator.contains('>') && it.descriptor != Some(2) && it.operator != ">&");
    let arguments = command.arguments();
    let named = arguments.windows(2).filter(|pair| {
        pair[0].is_any(&["-o", "--output", "-O"]) && command.runs_any(&["curl", "wget"])
    });
    let teed =
        arguments.iter().filter(|word| command.runs_any(&["tee"]) && !word.text.starts_with('-'));
    let files =
        redirected.map(|it| &it.target).chain(named.map(|pair| &pair[1])).chain(teed).map(unquoted);
    files.filter(|file| !file.starts_with("/dev/") && !file.contains("GITHUB_")).collect()
}

/// Whether it is the `read` of a loop that ends in `done <<< "$name"`.
fn is_fed_from(command: &Command, name: &str) -> bool {
    let feeds = |frame: &Frame| matches!(frame, Frame::Redirected(all) if all.iter().any(|it| it.feed().is_some() && it.target.reads(name)));
    command.runs_any(&["read"]) && command.frames.iter().any(feeds)
}

pub fn names_file(word: &Word, file: &str) -> bool {
    unquoted(word) == file
}

impl Script {
    /// With `status`, the commands that read `$?` after it count too.
    pub fn flow(&self, from: CommandId, status: bool) -> Flow {
        let mut flow = Flow::default();
        let mut pending = vec![from];
        if status {
            let reads = self.hints.status_reads.iter().filter(|read| read.follows.contains(&from));
            pending.extend(
                reads
                    .filter_map(|read| self.holder_of(read.span.bytes.start))
                    .map(|command| command.id),
            );
        }
        while let Some(id) = pending.pop() {
            if !flow.commands.insert(id) {
                continue;
            }
            let command = self.command(id);
            let comes_after = |other: &&Command| {
                other.id > id
                    || other.function() != command.function()
                    || self.hints.loops_around(command).any(|it| it.commands.contains(&other.id))
            };
            let later = self.hints.commands.iter().filter(comes_after);
            for name in command.written() {
                pending.extend(
                    later
                        .clone()
                        .filter(|other| {
                            other.variables().any(|read| read == name) || is_fed_from(other, &name)
                        })
                        .map(|other| other.id),
                );
                flow.variables.insert(name);
            }
            for file in files_written(command) {
                pending.extend(
                    later
                        .clone()
                        .filter(|other| other.all_words().any(|word| names_file(word, &file)))
                        .map(|other| other.id),
                );
            }
            pending.extend(self.receivers(command));
        }
        flow
    }

    /// The innermost command that holds a byte of the script.
    pub fn holder_of(&self, byte: usize) -> Option<&Command> {
        self.hints.commands.iter().rfind(|command| command.span.bytes.contains(&byte))
    }

    /// The commands that get this one's standard output directly.
    fn receivers(&self, command: &Command) -> Vec<CommandId> {
        for frame in &command.frames {
            match frame {
                Frame::Pipeline { right, .. } if !right.is_empty() => {
                    return right.clone().collect();
                }
                Frame::Substitution(host) | Frame::ProcessSubstitution(host) => {
                    return match host {
                        Host::Assignment { command, .. }
                        | Host::Declaration { command, .. }
                        | Host::Argument(command) => vec![*command],
                        _ => self
                            .hints
                            .commands
                            .iter()
                            .filter(|it| {
                                it.all_words().any(|word| word.commands.contains(&command.id))
                            })
                            .map(|it| it.id)
                            .collect(),
                    };
                }
                Frame::Function(_) => {
                    return self.callers_of(command).into_iter().map(|caller| caller.id).collect();
                }
                _ => {}
            }
        }
        Vec::new()
    }

    /// Whether something in the flow decides if a command runs.
    pub fn depends_on(&self, command: &Command, flow: &Flow) -> bool {
        self.guards(command).any(|guard| self.feeds(flow, &guard))
    }

    /// Whether a guard looks at something that depends on the flow's command.
    pub fn feeds(&self, flow: &Flow, guard: &Guard) -> bool {
        let reads = |case: usize| {
            self.hints.cases[case].word.variables.iter().any(|name| flow.variables.contains(name))
        };
        self.tested_by(guard).any(|id| flow.commands.contains(&id))
            || matches!(guard, Guard::Arm { case, .. } if reads(*case))
    }
}
