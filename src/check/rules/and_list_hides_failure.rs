//! A command that fails before `&&` in the middle of a script.

use super::swallowed::{Suspect, gravest, level_of, required};
use super::syntax::{Setting, own_frames, readers_of, substitution_of};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::shell::{Frame, Link};
use crate::sweep::{Retry, Runs, Study};

pub const RULE: Rule = Rule {
    name: "and-list-hides-failure",
    summary: "A command fails before `&&`, and the script carries on",
    why: "`-e` ignores every command of an `&&` list but the last. Unless the list ends the script, a failure only \
          skips the rest of its line. It is a warning where a build, a test or a write is lost, and a note for an \
          install or where later work in the step would fail instead.",
    fix: "put each command on a line of its own",
    examples: examples!("and-list-hides-failure"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    gravest(required(study, retries).filter(Suspect::does_work).filter_map(drill))
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let Some(Frame::AndOr { after: Some(Link::And), right, .. }) = it.command.frames.first() else {
        return None;
    };
    let is_asked = own_frames(it.command).any(|(frame, _)| {
        matches!(frame, Frame::Condition { .. } | Frame::Negation | Frame::Background)
    });
    let rest = it.script.hints.commands_in(right);
    // `cmd && break` and `cmd && ok=1` are an `if`.
    let is_branch = rest.iter().any(|next| {
        next.runs_any(&["break", "continue", "exit", "return"]) || !next.written().is_empty()
    });
    let is_last = right.end == it.script.hints.commands.len()
        && it.script.hints.loops_around(it.command).next().is_none();
    let is_elsewhere = substitution_of(it.command).is_some()
        || readers_of(it.command).is_some()
        || it.script.fallback_of(it.command).is_some();
    if is_asked
        || is_branch
        || is_last
        || is_elsewhere
        || it.study.errexit(it.script, it.command) != Setting::On
    {
        return None;
    }
    let run = it.lost()?;
    // `git commit && git push` is how scripts skip a push when there is nothing to commit.
    let is_expected = it.site.program() == "git" && !it.site.profile.network;
    let skips_work =
        rest.iter().any(|next| !matches!(it.script.runs(next), Runs::Shell | Runs::RealTool));
    let level = level_of(
        it.study,
        skips_work
            && !is_expected
            && it.site.profile.effect != Effect::Installs
            && !it.is_built_upon(right.end),
    );
    let draft = it.draft(
        level,
        format!("`{}` fails before `&&`, and the script carries on", it.site.name()),
        &run,
    );
    Some((
        level,
        draft
            .cause(it.script.source(it.command))
            .happened("the rest of the list was skipped, and the step exited 0"),
    ))
}
