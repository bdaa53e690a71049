//! A script that runs past a failure, because nothing turned `-e` on.

use super::swallowed::{Suspect, gravest, level_of, required};
use super::syntax::{Setting, is_plain, own_shell};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::sweep::{Retry, Study};

pub const RULE: Rule = Rule {
    name: "shell-without-errexit",
    summary: "A shell without `-e` runs past a failure",
    why: "GitHub adds `-e` only to its own shell lines. A custom one such as `bash -l {0}`, a `bash -c` and a script \
          of the repository start without it, so only their last command counts. It is a warning where a build, a test \
          or a write is lost and nothing after it would fail instead, once for each shell line or script.",
    fix: "add `-e` to the shell's options, or start the script with `set -e`",
    examples: examples!("shell-without-errexit"),
    examine: Examine::Step(examine),
};

/// They all have one cause, so a few tries are enough.
const MOST_TRIES: usize = 4;

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let is_open = |it: &Suspect| {
        let is_last =
            it.command.id + 1 == it.script.hints.commands.len() && it.command.frames.is_empty();
        is_plain(it.command)
            && !is_last
            && it.does_work()
            && study.errexit(it.script, it.command) == Setting::NeverOn
            && !it.is_examined()
    };
    let mut open: Vec<Suspect> = required(study, retries).filter(is_open).collect();
    open.sort_by_key(|it| (it.site.script, !matters(it)));
    open.chunk_by(|a, b| a.site.script == b.site.script)
        .flat_map(|script| gravest(script.iter().take(MOST_TRIES).filter_map(drill)))
        .collect()
}

/// A failed install, checkout or build makes the real work fail next, which a fake does not show.
fn matters(it: &Suspect) -> bool {
    let effect = it.site.profile.effect;
    effect != Effect::Installs
        && !it.is_built_upon(it.command.id + 1)
        && (it.site.program() != "git" || effect == Effect::IdempotentWrite)
}

fn drill(it: &Suspect) -> Option<(Level, Draft)> {
    let run = it.lost()?;
    let level = level_of(it.study, matters(it));
    let draft = it.draft(
        level,
        format!("`{}` fails, and a shell without `-e` carries on", it.site.name()),
        &run,
    );
    let draft = match (
        own_shell(it.script, it.command),
        it.study.subject.shell().filter(|_| it.script.is_step()),
    ) {
        (Some(shell), _) => draft
            .related(it.script.line_of(shell), "this shell does not inherit `-e`")
            .fix("write `-ec` in place of `-c`"),
        (None, Some(shell)) => draft
            .related(shell.line, "this has no `-e`")
            .cause(&shell.raw)
            .fix(format!("write `shell: {}`", shell.raw.replace("{0}", "-eo pipefail {0}"))),
        (None, None) => draft
            .cause("the script")
            .fix("start the script with `set -e`: it does not inherit the step's"),
    };
    Some((level, draft))
}
