//! A failed call that reads as "nothing to do".

use super::swallowed::{Suspect, gravest, is_check, level_of, required};
use super::syntax::is_output_read;
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::shell::Command;
use crate::sweep::{Retry, Site, Study, is_failing_exit};

pub const RULE: Rule = Rule {
    name: "error-skips-work",
    summary: "A failed call reads as an empty list, and the checks or the deploy are skipped",
    why: "The script asks what there is to do, loses the status, and takes no answer for \"nothing\". A `git diff` \
          between commits fails like this in a shallow clone. It is a warning where a test, a linter or a deploy is \
          skipped.",
    fix: "save the answer on a line of its own, as in `files=$(cmd)`, before filtering or testing it",
    examples: examples!("error-skips-work"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let is_question = |it: &Suspect| {
        is_output_read(it.command)
            && it.is_unreliable()
            && !it.site.profile.status_is_answer
            && !it.ends_script()
    };
    gravest(required(study, retries).filter(is_question).filter_map(drill))
}

/// The first check or deploy that is made only if the call's answer says so.
fn dependent_work<'s>(it: &Suspect<'s>) -> Option<&'s Site> {
    let Suspect { study, site, script, command } = *it;
    let flow = script.flow(command.id, false);
    let depends = |it: &Command| script.guards(it).any(|guard| script.feeds(&flow, &guard));
    let leaves = |it: &Command| it.runs_any(&["exit"]) && !is_failing_exit(it) && depends(it);
    let is_dependent = |work: &&Site| {
        let between = script.hints.commands.get(command.id..work.command).unwrap_or_default();
        !between.is_empty() && (depends(study.command_of(work)) || between.iter().any(leaves))
    };
    let matters = |work: &&Site| {
        let work = Suspect::of(study, work);
        (is_check(&work.site.call.argv) || work.site.profile.effect == Effect::Deploys)
            && work.does_work()
            && !work.is_accepted()
            && !study.is_handler(work.site)
    };
    study.sites.iter().filter(|work| work.script == site.script).filter(matters).find(is_dependent)
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let work = dependent_work(&it)?;
    let run = it.lost().filter(|run| it.study.calls_of(work, run).is_empty())?;
    // A script that does other work instead has fallen back, and has not given up.
    let failed = it.study.calls_of(it.site, &run).last()?.order;
    if run.step().calls.iter().any(|call| call.order > failed && is_check(&call.argv)) {
        return None;
    }
    let level = level_of(it.study, true);
    let message = format!(
        "`{}` fails, and `{}` is skipped as if there were nothing to do",
        it.site.name(),
        work.name()
    );
    let draft = it
        .draft(level, message, &run)
        .related(it.script.line_of(it.study.command_of(work)), "this is skipped")
        .happened(format!("`{}` never ran, and the step exited 0", work.name()));
    Some((level, draft))
}
