//! A background job that fails, and a `wait` that does not say so.

use super::swallowed::{Suspect, gravest, level_of, required};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::shell::{Command, Frame};
use crate::sweep::{Retry, Study};
use crate::trace::Fault;

pub const RULE: Rule = Rule {
    name: "wait-drops-failure",
    summary: "A background job fails, and `wait` succeeds",
    why: "`wait` with no arguments always exits 0, and with several it gives the status of the last. Work that was put \
          in the background to save time can then fail unseen. It is a warning, and a note for an install or where the \
          script goes on to check the results.",
    fix: "keep each job's `$!`, and `wait` for each on its own",
    examples: examples!("wait-drops-failure"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    gravest(required(study, retries).filter(Suspect::does_work).filter_map(drill))
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let mut starters = std::iter::once(it.command).chain(it.script.callers_of(it.command));
    let starter = starters.find(|command| command.frames.contains(&Frame::Background))?;
    let later = &it.script.hints.commands[starter.id..];
    let wait = later
        .iter()
        .find(|command| command.runs_any(&["wait", "kill"]))
        .filter(|command| command.runs_any(&["wait"]))?;
    let takes_many = |wait: &Command| {
        wait.arguments().len() != 1
            || wait
                .arguments()
                .iter()
                .any(|word| word.text.contains("[@]") || !word.commands.is_empty())
    };
    if !takes_many(wait)
        || it.script.is_optional(wait)
        || it.script.fallback_of(it.command).is_some()
        || it.is_examined()
    {
        return None;
    }
    // Of the jobs that one loop starts, only the first fails.
    let scenario = it.study.harmed(it.site, &[it.site.usual_failure(), Fault::Ok]);
    let run = it.study.prove(scenario, |run| run.is_green() && it.has_failed_in(run))?;
    // A failed fetch shows when its result is used, and the script may check the results itself.
    let is_checked_later = it.script.fails_in(&(wait.id..it.script.hints.commands.len()));
    let level = level_of(it.study, it.site.profile.effect != Effect::Installs && !is_checked_later);
    let draft = it.draft(
        level,
        format!("`{}` fails in the background, and `wait` drops its status", it.site.name()),
        &run,
    );
    Some((level, draft.related(it.script.line_of(wait), "this succeeds all the same")))
}
