//! A retry whose last attempt works, and is reported as a failure all the same.

use super::attempts::{FEW_ATTEMPTS, exhausted, recovering};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::Command;
use crate::sweep::{Guard, Retry, Run, Shape, Site, Stop, Study, is_failing_exit};
use crate::trace::ExitCause;

pub const RULE: Rule = Rule {
    name: "retry-fails-on-last-success",
    summary: "Success on the last attempt is reported as failure",
    why: "The script tells exhaustion by the counter, which has the same value whether the last attempt worked or not, \
          or it keeps the status of an earlier attempt. The work is done and the step is red. It is an error for a \
          retry of up to ten attempts. In a longer wait one poll hardly matters, and it is not reported.",
    fix: "record success in a flag, or `exit 0` on success, in place of testing the counter",
    examples: examples!("retry-fails-on-last-success"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    // A bound that is an argument of the script shows only in a run.
    let may_be_few = |retry: &&Retry| {
        let is_unknown = retry.facts().is_some_and(|facts| facts.intended_bound.is_none());
        retry.is_few_attempts()
            || is_unknown
                && retry.speaks_of_attempts
                && !retry.has_no_bound()
                && !retry.watches_clock()
    };
    let of_retry = |retry: &Retry| {
        let site = retry.probes.last()?;
        let healthy = study.baseline(site);
        (healthy.is_green() && study.calls_of(site, healthy).len() == 1).then_some(())?;
        by_stale_status(study, retry, site)
            .or_else(|| retry.facts().and_then(|_| by_counter(study, retry, site)))
    };
    let loops =
        retries.iter().filter(|retry| matches!(retry.shape, Shape::Loop(..) | Shape::Recursion));
    // A hunt for flaky tests means to fail after a late success.
    let wants_success = |retry: &&Retry| !retry.script.text.to_lowercase().contains("flak");
    loops.filter(wants_success).filter(may_be_few).filter_map(of_retry).collect()
}

/// What a failed attempt has noted is still there when the next one works.
fn by_stale_status(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let (script, is_recursion) = (retry.script, matches!(retry.shape, Shape::Recursion));
    // A function gives its verdict itself, and the script then stops at its caller.
    let verdicts_from = retry.commands.last()? + usize::from(!is_recursion);
    let is_on_failure = |it: &&Command| {
        script
            .guards(it)
            .any(|guard| matches!(guard, Guard::Status { of, .. } if of.contains(&site.through.unwrap_or(site.command))))
    };
    let setters = retry.commands.iter().map(|&id| script.command(id)).filter(is_on_failure);
    let noted: Vec<_> = setters.flat_map(Command::written).collect();
    let reads_note = |it: &Command| it.variables().any(|name| noted.iter().any(|it| it == name));
    let verdict = script.hints.commands.iter().skip(verdicts_from).find(|it| {
        let mut tests = script.guards(it).map(|guard| script.tested_by(&guard));
        is_failing_exit(it)
            && (reads_note(it)
                || tests.any(|ids| script.hints.commands_in(&ids).iter().any(reads_note)))
    })?;
    let fails_anyway = |run: &Run| {
        let statuses: Vec<_> = study.calls_of(site, run).iter().map(|it| it.exit_code).collect();
        let failures = run.step().calls.iter().filter(|call| call.exit_code != Some(0));
        run.is_red()
            && matches!(statuses[..], [_, Some(0)])
            && failures.count() == 1
            && (is_recursion
                || run.stop_in(script).is_none_or(|stop| stop.command.id == verdict.id))
    };
    let run = study.prove(study.harmed(site, &recovering(site, 1)), fails_anyway)?;
    let draft = Draft::new(
        Level::Error,
        &script.file,
        script.line_of(verdict),
        "attempt 2 succeeds, and the step fails",
    )
    .related(retry.line, "this tries again")
    .injected(format!("`{}` fails once", site.name()))
    .promised("any of the attempts can succeed")
    .happened("the second did, and the failure of the first still counted here")
    .fix("clear the saved status when an attempt succeeds");
    Some(draft.proved_by(&run))
}

fn by_counter(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let exhaustion = exhausted(study, retry, site).filter(|run| run.is_red())?;
    let attempts = study.calls_of(site, &exhaustion).len();
    let Stop { cause: ExitCause::Exit, command: giving_up } = exhaustion
        .stop_in(retry.script)
        .filter(|_| (2..=FEW_ATTEMPTS).contains(&(attempts as u64)))?
    else {
        return None;
    };
    // Only an `exit` that some test guards can be reached both ways.
    retry.script.guards(giving_up).next()?;
    let gives_up = |run: &Run| {
        let calls = study.calls_of(site, run);
        let is_same_exit =
            run.stop_in(retry.script).is_some_and(|stop| stop.command.id == giving_up.id);
        run.is_red()
            && is_same_exit
            && calls.len() == attempts
            && calls.last().is_some_and(|call| call.exit_code == Some(0))
    };
    let run = study.prove(study.harmed(site, &recovering(site, attempts - 1)), gives_up)?;
    // One attempt earlier the same answer must do, or it is the answer that is at fault.
    study
        .drill(study.harmed(site, &recovering(site, attempts - 2)))
        .filter(|run| run.is_green())?;
    let message = format!("attempt {attempts} succeeds, and the step fails");
    let draft =
        Draft::new(Level::Error, &retry.script.file, retry.script.line_of(giving_up), message)
            .related(retry.line, format!("this makes {attempts} attempts"))
            .injected(format!("`{}` fails until the last attempt", site.name()))
            .promised("any of the attempts can succeed")
            .happened("the last one did, and the script gave up here");
    Some(draft.proved_by(&run))
}
