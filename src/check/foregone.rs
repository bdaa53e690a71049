//! Most steps are a list of commands, any of whose failures ends the step. No drill could show more, so none is run.

use std::path::{Path, PathBuf};

use super::rules::output_spans_lines::prose_in;
use super::rules::syntax::{has_letter, is_silenced, starts_with_option, writes_for_later_steps};
use crate::fakes::{self, Treatment};
use crate::shell::{Command, CommandKind, Frame, Link, Word};
use crate::sweep::{Runs, Script, Subject};
use crate::trace::Scenario;
use crate::workflow::Node;

/// They start no program and catch no failure.
const QUIET_BUILTINS: [&str; 10] =
    ["echo", "printf", "cd", "pushd", "popd", "pwd", "true", ":", "unset", "shopt"];
/// Real tools that start other programs, or whose status is an answer.
const STEERING_TOOLS: [&str; 7] = ["bash", "sh", "dash", "find", "grep", "egrep", "diff"];
/// A call with one of these words can exit 0 when its work has failed.
const UNTELLING_WORDS: [&str; 3] = ["ssh", "watch", "wait"];
/// They change which programs run, or how the shell starts.
const STEERING_VARIABLES: [&str; 3] = ["PATH", "BASH_ENV", "SHELLOPTS"];

/// Whether the step's outcome is certain under every fault. `filled` is its script with its expressions filled in.
pub fn is_foregone(subject: &Subject, filled: &str, base: &Scenario) -> bool {
    let script = &subject.parse();
    let mut variables = subject.env_maps().flat_map(Node::entries).map(|(name, _)| &name.raw);
    let adds_programs = !(base.file.is_empty() && base.stub.is_empty() && base.real.is_empty());
    let is_straight = |script: &Script| Reading { subject, script }.is_straight();
    let stays_straight = || {
        filled == script.text
            || is_straight(&Script::new(String::new(), filled.into(), None, [].into()))
    };
    starts_with_option(subject, "errexit")
        && !adds_programs
        && is_straight(script)
        && !variables.any(|name| STEERING_VARIABLES.contains(&name.as_str()))
        && prose_in(subject, script).is_none()
        && stays_straight()
}

/// The step's script, as written or with its expressions filled in.
struct Reading<'a> {
    subject: &'a Subject<'a>,
    script: &'a Script,
}

impl Reading<'_> {
    fn is_straight(&self) -> bool {
        let hints = &self.script.hints;
        !hints.has_errors
            && hints.functions.is_empty()
            && hints.loops.is_empty()
            && hints.status_reads.is_empty()
            && hints.assignments().all(|(_, it)| !STEERING_VARIABLES.contains(&it.name.as_str()))
            && hints.commands.iter().all(|command| self.is_plain(command))
    }

    fn is_plain(&self, command: &Command) -> bool {
        let script = self.script;
        let is_inert = command.frames.iter().all(|frame| {
            let only_carries = matches!(
                frame,
                Frame::Pipeline { .. }
                    | Frame::Substitution(_)
                    | Frame::Group
                    | Frame::Redirected(_)
                    | Frame::Branch { .. }
                    | Frame::CaseArm { .. }
            );
            only_carries || self.passes_status_on(frame)
        });
        match (command.kind, script.runs(command)) {
            (CommandKind::Assignment | CommandKind::Declaration, _) => is_inert,
            (CommandKind::Test | CommandKind::Conditional, _) => {
                command.frames.iter().any(|frame| matches!(frame, Frame::Condition { .. }))
            }
            (CommandKind::Simple, Runs::Shell) if command.runs_any(&["set"]) => {
                command.arguments().iter().all(|it| !it.text.starts_with('+') || it.is("+x"))
            }
            (CommandKind::Simple, Runs::Shell) if command.runs_any(&["exit"]) => {
                let mut rest = script.hints.commands[command.id..].iter();
                is_inert && rest.all(|later| script.runs(later) != Runs::Fake)
            }
            (CommandKind::Simple, Runs::Shell) => is_inert && command.runs_any(&QUIET_BUILTINS),
            (CommandKind::Simple, Runs::RealTool) => {
                is_inert
                    && !command.runs_any(&STEERING_TOOLS)
                    && !is_silenced(command)
                    && !self.may_be_script(command)
            }
            (CommandKind::Simple, Runs::Fake) => {
                command.frames.iter().all(|frame| self.passes_status_on(frame))
                    && !writes_for_later_steps(command)
                    && self.tells_its_result(command)
                    && !self.may_be_script(command)
            }
            _ => false,
        }
    }

    /// The end of a pipeline, an `&&` list that ends the script, or a list whose failure is waived with `|| true`.
    fn passes_status_on(&self, frame: &Frame) -> bool {
        let hints = &self.script.hints;
        let is_waiver = |it: &Command| it.runs_any(&["true", ":", "echo"]);
        match frame {
            Frame::Pipeline { right, .. } => right.is_empty(),
            Frame::AndOr { after: Some(Link::And), right, .. } => right.end == hints.commands.len(),
            Frame::AndOr { after: Some(Link::Or), right, .. } => {
                hints.commands_in(right).iter().all(is_waiver)
            }
            Frame::AndOr { after: None, .. } => true,
            _ => false,
        }
    }

    fn tells_its_result(&self, call: &Command) -> bool {
        // A download that is waived can still hang.
        let is_required = self.script.fallback_of(call).is_none();
        match call.program() {
            Some("curl") => is_required && has_letter(call.literal_words(), 'f'),
            Some("wget") => is_required,
            _ => !call.argv().iter().take(3).any(|word| word.is_any(&UNTELLING_WORDS)),
        }
    }

    /// Whether a command may start a script, which has failure paths of its own: one of the repository's, or one
    /// that the step writes.
    fn may_be_script(&self, command: &Command) -> bool {
        let (Some(word), Some(name)) = (command.argv().first(), command.program()) else {
            return true;
        };
        if !word.text.contains('/') || fakes::treatment(name) == Treatment::ToolWrapper {
            return false;
        }
        let prepares = |other: &Command| {
            let names_it = |word: &Word| word.text.contains(name);
            other.runs_any(&["cd", "pushd", "cp", "mv", "ln"])
                || other.program() != Some(name)
                    && !other.runs_any(&["chmod"])
                    && other.all_words().any(names_it)
        };
        let directory = self.subject.directory().map_or(Some(""), |it| it.template.as_literal());
        let (Some(directory), Some(path)) = (directory, &word.literal) else { return true };
        // The repository may be checked out into any of the folders on the way.
        let path = Path::new(directory).join(path);
        let parts: Vec<_> = path.iter().collect();
        let is_there = |from| {
            let rest: PathBuf = parts[from..].iter().collect();
            self.subject.repository.root().join(rest).exists()
        };
        self.script.hints.commands.iter().any(prepares)
            || path.is_absolute()
            || parts.iter().any(|part| *part == ".." || part.to_string_lossy().contains(['*', '~']))
            || (0..parts.len()).any(is_there)
    }
}
