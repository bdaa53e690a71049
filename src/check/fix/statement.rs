//! The layout of a script around a command, for patches that look as if its author wrote them.

use std::ops::Range;

use super::edit::{Edit, indent_at, line_around};
use crate::shell::{Command, CommandKind, Frame, Host, Ids};
use crate::sweep::{Runs, Script};

/// A pipeline or a lone command that `||` can follow without changing anything else.
pub struct Statement<'s> {
    pub script: &'s Script,
    pub first: &'s Command,
    /// With the commands that are substituted into it.
    pub ids: Ids,
    pub bytes: Range<usize>,
}

impl<'s> Statement<'s> {
    pub fn around(script: &'s Script, command: &'s Command) -> Option<Self> {
        let host = command.frames.iter().rev().find_map(|frame| match frame {
            Frame::Substitution(Host::Assignment { command, .. }) => Some(script.command(*command)),
            _ => None,
        });
        let command = host.unwrap_or(command);
        let (first, last, outer) = match command.frames.split_first() {
            Some((Frame::Pipeline { left, right, .. }, outer)) => {
                let members = || {
                    let ids = left.clone().chain([command.id]).chain(right.clone());
                    ids.map(|id| script.command(id))
                };
                let is_member = |it: &&Command| it.frames.len() == command.frames.len();
                let is_substituted =
                    |it: &Command| matches!(it.frames.first(), Some(Frame::Substitution(_)));
                members().all(|it| is_member(&it) || is_substituted(it)).then_some(())?;
                (members().find(is_member)?, members().rfind(is_member)?, outer)
            }
            _ => (command, command, &command.frames[..]),
        };
        let mut bytes = first.span.bytes.start..last.span.bytes.end;
        let (before, after) = (script.text.get(..bytes.start)?, script.text.get(bytes.end..)?);
        let (before, rest) = (before.trim_end(), after.trim_start());
        if outer.first() == Some(&Frame::Subshell) && before.ends_with('(') && rest.starts_with(')')
        {
            bytes = before.len() - 1..script.text.len() - rest.len() + 1;
        }
        let inside = |it: &&Command| bytes.contains(&it.span.bytes.start);
        let ids = first.id..script.hints.commands.iter().rfind(inside)?.id + 1;
        // After `f ||`, bash ignores `-e` all through `f`.
        let calls_function = [first, last].iter().any(|it| script.runs(it) == Runs::Function);
        let is_linked = matches!(outer.first(), Some(Frame::AndOr { .. } | Frame::Negation));
        (!calls_function && !is_linked && !command.is_nested()).then_some(Self {
            script,
            first,
            ids,
            bytes,
        })
    }

    /// The variable, if this is `NAME=$(…)` and no more.
    pub fn assigned(&self) -> Option<&'s str> {
        match (self.first.kind, &self.first.assignments[..]) {
            (CommandKind::Assignment, [one]) if !one.is_partial && one.elements.is_none() => {
                Some(&one.name)
            }
            _ => None,
        }
    }

    pub fn or_else(&self, fallback: &str) -> Edit {
        Edit::insert(self.bytes.end, format!(" || {fallback}"))
    }
}

impl Script {
    pub(super) fn starts_line(&self, byte: usize) -> bool {
        line_around(&self.text, byte).0.trim().is_empty()
    }

    /// Puts lines before the statement that starts at a byte, or one command if that is in mid-line.
    pub(super) fn put_before(&self, byte: usize, lines: &str) -> Edit {
        match self.starts_line(byte) {
            true => Edit::insert(byte, self.indented_like(byte, &format!("{lines}\n"))),
            false => Edit::insert(byte, format!("{lines}; ")),
        }
    }

    /// Puts lines below a statement. `None` unless it has its last line to itself, but for a comment.
    pub(super) fn put_below(&self, statement: &Range<usize>, lines: &str) -> Option<Edit> {
        let rest = line_around(&self.text, statement.end).1.trim_end();
        let text = self.indented_like(statement.start, &format!("\n{lines}"));
        (rest.is_empty() || rest.trim_start().starts_with('#'))
            .then(|| Edit::insert(statement.end + rest.len(), text))
    }

    fn indented_like(&self, byte: usize, lines: &str) -> String {
        lines.replace('\n', &format!("\n{}", indent_at(&self.text, byte)))
    }

    /// A name for a new variable, in the case that most of the script's have.
    pub(super) fn fresh_name(&self, stem: &str) -> String {
        let names = self.hints.assignments().map(|(_, it)| &it.name);
        let (lower, upper): (Vec<_>, Vec<_>) =
            names.partition(|name| name.contains(char::is_lowercase));
        let stem = if upper.len() > lower.len() { stem.to_uppercase() } else { stem.into() };
        let is_taken = |name: &String| {
            self.environment.contains_key(name)
                || ["$", "${"].iter().any(|sign| self.text.contains(&format!("{sign}{name}")))
                || self.hints.commands.iter().any(|it| it.written().contains(name))
        };
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|it| format!("{stem}_{it}")));
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }
}
