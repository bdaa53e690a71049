//! A step or a job that tests whether an earlier one failed, in a way that cannot be true.

use crate::check::finding::Level;
use crate::check::graph::{Ending, Graph, Source, Spot, has_word, is_status};
use crate::check::rule::{Draft, Examine, Rule, examples};

pub const RULE: Rule = Rule {
    name: "check-misses-failure",
    summary: "A step or a job that tests for an earlier failure cannot see it",
    why: "After `continue-on-error`, only `outcome` shows the failure: `conclusion` is `success` and `failure()` is \
          false. That is an error where the step can never run. It is a warning where the condition lacks a status \
          function, or reads an output that the script does not write.",
    fix: "test `steps.ID.outcome == 'failure'`, after `!cancelled() &&` unless that step has `continue-on-error`",
    examples: examples!("check-misses-failure"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let checks = graph.spots().filter(|it| it.awaits_failure() && it.repeated().is_none());
    let steps = checks.filter_map(|check| drill(graph, check, tested_by(graph, check)?));
    steps
        .chain(graph.workflow.jobs.iter().filter_map(|job| dead_job(graph, Spot::job(job))))
        .collect()
}

/// A job, such as a rollback, that waits for a result with which it can never start.
fn dead_job<'a>(graph: &Graph<'a>, job: Spot<'a>) -> Option<Draft> {
    let is_result = |path: &Vec<String>| (path[0] == "needs") == is_status(path);
    if !job.awaits_failure()
        || job.is_aftermath()
        || !job.reads().iter().all(is_result)
        || Spot::all_in(job.job).any(|it| graph.notifies(it))
    {
        return None;
    }
    let reads_all =
        job.reads().iter().any(|path| path[0] == "needs" && path.get(1).is_none_or(|it| it == "*"));
    let tested = graph
        .needs(job.job)
        .map(Spot::job)
        .find(|it| reads_all || !job.reads_of(*it).is_empty())?;
    let worlds = graph.worlds(&[job]);
    let after = |ending| {
        worlds.iter().filter_map(move |it| graph.end(job, Source::Here(tested), ending, it))
    };
    let run = after(Ending::Failure).next()?;
    if [Ending::Failure, Ending::Success].into_iter().flat_map(after).any(|run| job.ran(&run)) {
        return None;
    }
    let message = format!(
        "this job never runs, not even when `{}` fails: the condition has no status function",
        tested.title()
    );
    let draft = job
        .draft(Level::Warning, &graph.file, message)
        .injected(format!("`{}` fails", tested.title()))
        .promised("the failure is noticed and handled")
        .happened(format!("`{}` was skipped", job.title()))
        .fix("start the condition with `!cancelled() &&`");
    Some(draft.proved_by(&run))
}

/// The one step that its `if:` names. A bare `failure()` is about the last work, where no other work can fail the job.
fn tested_by<'a>(graph: &Graph<'a>, check: Spot<'a>) -> Option<Spot<'a>> {
    let named: Vec<_> = check.earlier().filter(|it| !check.reads_of(*it).is_empty()).collect();
    match named[..] {
        // The rules about alerts ask the same of the steps that an alert names.
        [tested] => (!graph.notifies(check)).then_some(tested),
        [] if check.reads().is_empty() => {
            graph.tolerated_work(&check.earlier().collect::<Vec<_>>())
        }
        _ => None,
    }
}

fn drill<'a>(graph: &Graph<'a>, check: Spot<'a>, tested: Spot<'a>) -> Option<Draft> {
    let reads = check.reads_of(tested);
    let is_unwritten = |path: &Vec<String>| {
        let is_silent =
            |script: &str| !script.contains("GITHUB_OUTPUT") && !script.contains("set-output");
        let runs_own_code = graph
            .deeds(tested)
            .iter()
            .any(|it| it.argv.iter().take(2).any(|word| word.contains(['/', '.'])));
        path.get(3).is_some_and(|name| has_word(name, "result outcome conclusion status"))
            && tested.script().is_some_and(is_silent)
            && !runs_own_code
    };
    let by_output = reads.iter().any(is_unwritten);
    if !check.reads().iter().all(|path| {
        is_status(path) && path[0] == "steps" || reads.contains(path) && is_unwritten(path)
    }) {
        return None;
    }
    let mut world = graph.worlds(&[tested]).into_iter().next()?;
    world.set.retain(|(path, _)| !reads.iter().any(|it| it.join(".") == *path));
    let after = |ending| graph.end(check, Source::Here(tested), ending, &world);
    let run = after(Ending::Failure).filter(|run| !check.ran(run))?;
    if !by_output
        && [Ending::Success, Ending::Skipped]
            .into_iter()
            .filter_map(after)
            .any(|run| check.ran(&run))
    {
        return None;
    }
    // One that runs when another step fails has left this one out on purpose.
    let other = check
        .earlier()
        .filter(|it| it.number() != tested.number() && !it.may_fail())
        .find(|it| it.number() > tested.number());
    let for_other =
        other.and_then(|other| graph.end(check, Source::Here(other), Ending::Failure, &world));
    if !by_output && for_other.is_some_and(|run| check.ran(&run)) {
        return None;
    }
    let is_handled = |other: Spot| {
        other.number() != check.number() && !other.reads_of(tested).is_empty() && other.ran(&run)
    };
    if check.is_aftermath() && Spot::all_in(check.job).any(is_handled) {
        return None;
    }
    let why = match (by_output, tested.may_fail()) {
        (true, _) => "nothing in its script writes that output",
        (false, true) => "`continue-on-error` hides it from all but `outcome`",
        // It could see this failure, so it is waiting for that of another step.
        (false, false) if check.is_aftermath() => return None,
        (false, false) => "the condition has no status function",
    };
    let is_dead = !by_output && !check.is_aftermath();
    let message = format!("this step does not run when `{}` fails: {why}", tested.title());
    let draft = check
        .draft(
            if is_dead && tested.may_fail() { Level::Error } else { Level::Warning },
            &graph.file,
            message,
        )
        .related(tested.first_line(), "the step that it tests")
        .injected(format!("`{}` fails", tested.title()))
        .promised("the failure is noticed and handled")
        .happened(format!(
            "`{}` was skipped, and the job ended as {}",
            check.title(),
            check.result(&run).as_str()
        ));
    Some(draft.proved_by(&run))
}
