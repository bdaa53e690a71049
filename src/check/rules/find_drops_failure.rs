//! A command that fails under `find -exec … \;`.

use super::swallowed::{Suspect, gravest, level_of, required};
use super::syntax::is_plain;
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::{Retry, Study};

pub const RULE: Rule = Rule {
    name: "find-drops-failure",
    summary: "A command fails under `find -exec … \\;`, and `find` succeeds",
    why: "With `\\;` the command's status is only a test for `find`, which exits 0 whatever it is. It is a warning, or \
          a note where later work would fail instead.",
    fix: "end with `{} +`, or pipe `-print0` into `xargs -0 -n1`",
    examples: examples!("find-drops-failure"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let is_under_find = |it: &Suspect| {
        // With an action after it, the status is used as a test.
        it.command.runs_any(&["find"])
            && it.command.words.last().is_some_and(|word| word.is(";"))
            && is_plain(it.command)
    };
    gravest(
        required(study, retries).filter(is_under_find).filter(Suspect::does_work).filter_map(drill),
    )
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let run = it.lost()?;
    let level = level_of(it.study, !it.is_built_upon(it.command.id + 1));
    let message = format!("`{}` fails, and `find` hides it", it.site.name());
    Some((level, it.draft(level, message, &run)))
}
