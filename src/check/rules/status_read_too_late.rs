//! A `$?` that is read after `if`, `!` or `|| true` has replaced the status.

use super::attempts::is_excused;
use super::swallowed::{Suspect, gravest, level_of, suspects};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::{Command, Frame, Link};
use crate::sweep::{Retry, Study};

pub const RULE: Rule = Rule {
    name: "status-read-too-late",
    summary: "`$?` is 0 after `if ! cmd; then` and after `fi`, so a failure is passed on as success",
    why: "In the branch of `if ! cmd`, `$?` is the status that `!` has turned round. After an `if` none of whose \
          branches ran, and after `|| true`, it is 0. It is a warning where the script exits or returns with that \
          value.",
    fix: "catch the status first, as in `rc=0; cmd || rc=$?`, and then test `$rc`",
    examples: examples!("status-read-too-late"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    gravest(suspects(study, retries).filter(|_| !study.subject.may_fail()).filter_map(drill))
}

/// The command that runs next when the call fails, if `$?` is 0 there.
fn next_on_failure<'s>(it: &Suspect<'s>) -> Option<&'s Command> {
    let call = it.script.command(it.site.through.unwrap_or(it.command.id));
    let id = match &call.frames[..] {
        [Frame::Negation, Frame::Condition { on_success, .. }, ..] => on_success.start,
        [Frame::Condition { on_success, on_failure, .. }, ..] if on_failure.is_empty() => {
            on_success.end
        }
        [Frame::AndOr { after: Some(Link::Or), right, .. }, ..]
            if is_excused(it.study, it.site) =>
        {
            right.end
        }
        _ => return None,
    };
    it.script.hints.commands.get(id)
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let reader = next_on_failure(&it).filter(|next| next.variables().any(|name| name == "?"))?;
    let mut users = it.script.flow(reader.id, false).commands.into_iter();
    users.find(|&id| it.script.command(id).runs_any(&["exit", "return"]))?;
    let run = it.lost()?;
    let level = level_of(it.study, true);
    let message = format!("`{}` fails, and the `$?` that is passed on is 0", it.site.name());
    let draft = it.draft(level, message, &run);
    Some((level, draft.related(it.script.line_of(reader), "this is no longer its status")))
}
