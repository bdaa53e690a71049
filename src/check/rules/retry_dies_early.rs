//! A retry that `-e` ends before its attempts are used.

use super::attempts::{first_passes, is_counting};
use super::syntax::is_tested;
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::shell::{Command, Frame, prints_http_status};
use crate::sweep::{Retry, Run, Shape, Site, Study};
use crate::trace::{counted, format_duration};

pub const RULE: Rule = Rule {
    name: "retry-dies-early",
    summary: "A retry loop dies before it has made its attempts",
    why: "Steps run under `bash -e`, so a failing command in a loop's body ends the whole step, even inside \
          `X=$(…)`. The loop looks sound and has never gone round. It is an error where the loop is written to survive \
          that failure, and a warning where it only polls for an answer.",
    fix: "catch the failure, as in `if X=$(cmd); then …` or `X=$(cmd) || X=`",
    examples: examples!("retry-dies-early"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let loops =
        retries.iter().filter(|retry| !matches!(retry.shape, Shape::Action | Shape::Chain(_)));
    loops
        .filter_map(|retry| {
            retry
                .probes
                .iter()
                .find_map(|site| when_failing(study, retry, site))
                .or_else(|| when_not_ready(study, retry))
        })
        .collect()
}

fn is_cut_short<'r>(
    study: &Study,
    retry: &'r Retry,
    site: &Site,
    run: &Run,
) -> Option<&'r Command> {
    let made = study.calls_of(site, run).len() as u64;
    let has_more =
        retry.advertised(run).map_or(made == 1, |advertised| made < advertised && made <= 2);
    let killer = retry.killed_at(run).filter(|_| made > 0 && has_more && !run.timed_out())?;
    may_kill(killer).then_some(killer)
}

/// `return 1`, `false` and a bare test are how an author gives up on purpose.
fn may_kill(command: &Command) -> bool {
    !command.runs_any(&["return", "false", "exit", "[", "test"])
}

fn when_failing(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let flow = retry.script.flow(site.command, true);
    let is_its_doing = |it: &Command| {
        flow.commands.contains(&it.id) || site.through == Some(it.id) || is_counting(it)
    };
    let line = retry.script.line_of(study.command_of(site));
    // No drill is needed where all that the failure can reach is tested, or cannot fail.
    let never_fails = |it: &Command| it.runs_any(&["break", "continue", "sleep", "echo"]);
    let commands = retry.commands.iter().map(|&id| retry.script.command(id));
    commands
        .filter(|it| may_kill(it) && !is_tested(it) && !never_fails(it))
        .find(|it| is_its_doing(it) || retry.script.line_of(it) == line)?;

    let scenario = study.failing(site);
    let look = study.drill(first_passes(study, retry, site, scenario.clone()))?;
    is_cut_short(study, retry, site, &look)?;
    let run = study.prove(scenario, |run| is_cut_short(study, retry, site, run).is_some())?;
    let killer = is_cut_short(study, retry, site, &run)?;
    // A command on the way to the next attempt, such as a dump of logs, may fail for reasons of ours.
    if !is_its_doing(killer)
        && study
            .calls_of(site, &run)
            .last()
            .is_none_or(|call| call.line != Some(retry.script.line_of(killer)))
    {
        return None;
    }
    let level = if is_counting(killer) || expects_failure(study, retry, site) {
        Level::Error
    } else {
        Level::Warning
    };
    let draft = draft(study, retry, site, &run, killer, level);
    let wait = retry.longest_pause().filter(|_| level == Level::Warning);
    let draft = match wait.filter(|wait| !wait.is_zero()) {
        Some(wait) => {
            draft.promised(format!("{}, over {}", retry.promise(&run), format_duration(wait)))
        }
        None => draft,
    };
    Some(draft.injected_at(site, site.usual_failure()))
}

/// The loop may survive a failing call, and die when the call answers with nothing.
fn when_not_ready(study: &Study, retry: &Retry) -> Option<Draft> {
    let is_captured = |site: &&&Site| {
        study.command_of(site).frames.iter().any(|frame| matches!(frame, Frame::Substitution(_)))
    };
    retry.probes.iter().filter(is_captured).find_map(|site| {
        let dies = |run: &Run| {
            is_cut_short(study, retry, site, run)
                .filter(|killer| is_counting(killer) || ends_in_grep(retry, killer))
        };
        let scenario = study.answering(site, "");
        retry
            .commands
            .iter()
            .map(|&id| retry.script.command(id))
            .find(|it| is_counting(it) || ends_in_grep(retry, it))?;
        dies(&*study.drill(first_passes(study, retry, site, scenario.clone()))?)?;
        let run = study.prove(scenario, |run| dies(run).is_some())?;
        let draft = draft(study, retry, site, &run, dies(&run)?, Level::Error);
        Some(draft.injected(format!("`{}` succeeds, but has nothing to report yet", site.name())))
    })
}

fn ends_in_grep(retry: &Retry, command: &Command) -> bool {
    command
        .assignments
        .iter()
        .flat_map(|it| retry.script.hints.commands_in(&it.value.commands))
        .any(|it| it.runs_any(&["grep"]))
}

/// Whether the author was thinking of a call that fails, and not only of an answer that is not there yet.
fn expects_failure(study: &Study, retry: &Retry, site: &Site) -> bool {
    let command = study.command_of(site);
    let reads_status = retry
        .script
        .hints
        .status_reads
        .iter()
        .any(|read| read.follows.contains(&site.through.unwrap_or(command.id)));
    let hides_errors =
        command.redirects.iter().any(|it| it.descriptor == Some(2) || it.operator == "&>");
    let reads_http_status = prints_http_status(site.words());
    reads_status
        || reads_http_status
        || retry.speaks_of_attempts
            && (hides_errors
                || site.program() == "curl" && !site.is_local()
                || retry.is_few_attempts() && site.profile.effect != Effect::Reads)
}

fn draft(
    study: &Study,
    retry: &Retry,
    site: &Site,
    run: &Run,
    killer: &Command,
    level: Level,
) -> Draft {
    let (made, promise) = (study.calls_of(site, run).len(), retry.promise(run));
    let message = match retry.advertised(run) {
        Some(count) => format!("the loop dies on attempt {made} of {count}"),
        None => format!("the loop dies on attempt {made}"),
    };
    let draft = Draft::new(level, &retry.script.file, retry.script.line_of(killer), message)
        .related(retry.line, format!("this promises {promise}"))
        .promised(promise)
        .happened(format!(
            "{}, then `-e` ended the script here with status {}",
            counted(made, "attempt"),
            run.step().exit_code.unwrap_or(1)
        ))
        .proved_by(run);
    match killer.written().first().filter(|_| is_counting(killer)) {
        Some(name) => draft.fix(format!(
            "write `{name}=$(({name} + 1))`: arithmetic whose value is 0 has status 1"
        )),
        None => draft,
    }
}
