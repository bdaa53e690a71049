//! What the text says about the fate of a command's status. It picks candidates, and never gives a verdict.

use crate::shell::{Command, Frame, Host, Ids, Link, Word, has_letter};
use crate::sweep::{Script, Study, Subject};

/// The state of one of the shell's options at a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    On,
    NeverOn,
    /// By a `set +…` of the author's.
    TurnedOff,
}

/// The frames of a command that are in its own shell and function, each with its depth.
pub fn own_frames(command: &Command) -> impl Iterator<Item = (&Frame, usize)> {
    let frames = command.frames.iter().zip((1..=command.frames.len()).rev());
    frames.take_while(|(frame, _)| !matches!(frame, Frame::Function(_) | Frame::Nested(_)))
}

/// Whether a frame looks at the status of what it holds, which turns `-e` off there.
pub fn tests_status(frame: &Frame) -> bool {
    matches!(frame, Frame::Condition { .. } | Frame::Negation | Frame::AndOr { after: Some(_), .. })
}

pub fn is_tested(command: &Command) -> bool {
    own_frames(command).any(|(frame, _)| tests_status(frame))
}

/// Whether nothing around a command tests its status, captures its output or puts it in the background.
pub fn is_plain(command: &Command) -> bool {
    !is_tested(command) && !is_output_read(command) && !command.frames.contains(&Frame::Background)
}

/// Whether a substitution or a pipe takes a command's output.
pub fn is_output_read(command: &Command) -> bool {
    substitution_of(command).is_some() || readers_of(command).is_some()
}

/// Where the innermost substitution around a command stands.
pub fn substitution_of(command: &Command) -> Option<&Host> {
    own_frames(command).find_map(|(frame, _)| match frame {
        Frame::Substitution(host) | Frame::ProcessSubstitution(host) => Some(host),
        _ => None,
    })
}

/// The commands that a command's output is piped into.
pub fn readers_of(command: &Command) -> Option<&Ids> {
    let mut inside = own_frames(command).take_while(|(frame, _)| {
        !matches!(frame, Frame::Substitution(_) | Frame::ProcessSubstitution(_))
    });
    inside.find_map(|(frame, _)| match frame {
        Frame::Pipeline { right, .. } if !right.is_empty() => Some(right),
        _ => None,
    })
}

/// Whether a command throws its error messages away.
pub fn is_silenced(command: &Command) -> bool {
    let to_null = |descriptor| {
        command.redirects.iter().any(|it| {
            it.target.is("/dev/null") && (it.descriptor == descriptor || it.operator == "&>")
        })
    };
    to_null(Some(2))
        || to_null(None)
            && command.redirects.iter().any(|it| it.descriptor == Some(2) && it.operator == ">&")
}

/// Whether a command's output goes to `GITHUB_OUTPUT` or `GITHUB_ENV`.
pub fn writes_for_later_steps(command: &Command) -> bool {
    let around = command.frames.iter().flat_map(|frame| match frame {
        Frame::Redirected(redirects) => &redirects[..],
        _ => &[],
    });
    let is_command_file = |word: &Word| word.reads("GITHUB_OUTPUT") || word.reads("GITHUB_ENV");
    command.all_words().chain(around.map(|it| &it.target)).any(is_command_file)
}

impl Script {
    /// What runs after the `||` that follows a command, directly or further along its list.
    pub fn fallback_of(&self, command: &Command) -> Option<Ids> {
        own_frames(command).find_map(|(frame, depth)| {
            let Frame::AndOr { right, .. } = frame else { return None };
            let follows_or = |later: &&Command| {
                own_frames(later).any(|(frame, at)| {
                    at == depth && matches!(frame, Frame::AndOr { before: Some(Link::Or), .. })
                })
            };
            Some(self.hints.commands_in(right).iter().find(follows_or)?.id..right.end)
        })
    }

    /// Whether an `||` after a command carries on.
    pub fn is_optional(&self, command: &Command) -> bool {
        self.fallback_of(command).is_some_and(|fallback| !self.fails_in(&fallback))
    }

    /// Whether `$?` or `PIPESTATUS` is read after a command.
    pub fn is_status_read(&self, command: &Command) -> bool {
        self.hints.status_reads.iter().any(|read| read.follows.contains(&command.id))
    }

    /// The commands that a command's output is piped into, if any.
    pub fn readers(&self, command: &Command) -> &[Command] {
        readers_of(command).map(|ids| self.hints.commands_in(ids)).unwrap_or_default()
    }

    /// The last command of a command's pipeline, which prints its value.
    pub fn printer_of<'a>(&'a self, command: &'a Command) -> &'a Command {
        self.readers(command)
            .iter()
            .rfind(|it| substitution_of(it) == substitution_of(command))
            .unwrap_or(command)
    }
}

impl Study<'_> {
    pub fn errexit(&self, script: &Script, command: &Command) -> Setting {
        self.setting(script, command, "errexit")
    }

    pub fn pipefail(&self, script: &Script, command: &Command) -> Setting {
        self.setting(script, command, "pipefail")
    }

    fn setting(&self, script: &Script, command: &Command, option: &str) -> Setting {
        let shell = own_shell(script, command);
        let applies = |id| {
            let setter = script.command(id);
            (id < command.id || command.function().is_some() && setter.function().is_none())
                && own_shell(script, setter).map(|it| it.id) == shell.map(|it| it.id)
        };
        let changes = script.hints.option_changes();
        match changes.iter().rfind(|change| change.name == option && applies(change.command)) {
            Some(change) if change.is_on => return Setting::On,
            Some(_) => return Setting::TurnedOff,
            None => {}
        }
        let is_on = match shell {
            Some(shell) => {
                let words = shell.literal_words().take_while(|word| !word.contains(' '));
                turns_on(&words.collect::<Vec<_>>().join(" "), option)
            }
            None if script.is_step() || script.is_sourced => {
                starts_with_option(&self.subject, option)
            }
            None => {
                let shebang = script.text.lines().next().filter(|line| line.starts_with("#!"));
                shebang.is_some_and(|line| turns_on(line, option))
            }
        };
        if is_on { Setting::On } else { Setting::NeverOn }
    }
}

/// Whether the step's own shell is started with an option on.
fn starts_with_option(subject: &Subject, option: &str) -> bool {
    let line = match subject.shell().map(|text| text.raw.trim()) {
        Some("bash") => "-e pipefail",
        None | Some("sh") => "-e",
        Some(line) => line,
    };
    turns_on(line, option)
}

fn turns_on(command_line: &str, option: &str) -> bool {
    command_line.contains(option) || option == "errexit" && has_letter(command_line.split(' '), 'e')
}

/// The `bash -c` whose script holds a command.
pub fn own_shell<'a>(script: &'a Script, command: &Command) -> Option<&'a Command> {
    command.frames.iter().find_map(|frame| match frame {
        Frame::Nested(id) => Some(script.command(*id)).filter(|it| !it.runs_any(&["eval", "trap"])),
        _ => None,
    })
}
