//! A job that stands for others as a required check, and is not red when one of them is.

use crate::check::finding::Level;
use crate::check::graph::{Ending, Graph, Spot, has_word, is_pull_request, reads_results};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::Run;
use crate::trace::{Conclusion, Scenario};
use crate::workflow::Job;

pub const RULE: Rule = Rule {
    name: "gate-passes",
    summary: "A gate passes, or is skipped, when a job that it stands for did not succeed",
    why: "Branch protection counts a skipped check as passed, and a job that times out is `cancelled`, not `failure`. \
          Either way the pull request can be merged. It is a warning, since the files do not say which checks are \
          required, and a note where the gate names that job or ending as one that it lets through, unless that skips \
          the work that it judges.",
    fix: "give the gate `if: always()`, and fail it unless every result is `success` or `skipped`",
    examples: examples!("gate-passes"),
    examine: Examine::Workflow(examine),
};

const GATE_NAMES: &str = "gate gatekeeper required green alls mergeable";
const VERDICT_NAMES: &str =
    "all ok pass* success* succeeded done complete* conclusion status result* check* final* ci";
/// Each of these may start a shell.
const MOST_NEEDS: usize = 12;

fn examine(graph: &Graph) -> Vec<Draft> {
    graph
        .workflow
        .jobs
        .iter()
        .filter(|job| is_gate(graph, job))
        .filter_map(|job| drill(graph, job))
        .collect()
}

/// It does no work but to judge results, and nothing waits for it unless it is named as a gate.
fn is_gate(graph: &Graph, job: &Job) -> bool {
    let is_named = has_word(&Spot::job(job).names(), GATE_NAMES);
    let awaits_approval = job.as_steps().is_some_and(|job| job.environment.is_some());
    let only_judges = |spot: Spot| {
        is_plain(graph, spot)
            || spot.uses().is_some_and(|(uses, _)| has_word(&uses.name, "alls"))
            || is_named && reads_results(graph.text(spot))
    };
    graph.workflow.on.iter().any(|event| is_pull_request(&event.name))
        && !job.needs.is_empty()
        && job.as_steps().is_some_and(|job| job.outputs.is_empty())
        && (is_named && !awaits_approval
            || !graph.workflow.jobs.iter().any(|other| other.needs.contains(&job.id)))
        && Spot::all_in(job).all(only_judges)
}

/// Whether a play shows all that a step would decide.
fn is_plain(graph: &Graph, spot: Spot) -> bool {
    match spot.uses() {
        Some((uses, _)) => has_word(&uses.name, "checkout harden") || only_fails(spot),
        None => graph.deeds(spot).is_empty(),
    }
}

/// `actions/github-script` in place of `exit 1`.
fn only_fails(spot: Spot) -> bool {
    spot.javascript().is_some_and(|it| it.trim_start().starts_with("core.setFailed("))
}

fn drill<'a>(graph: &Graph<'a>, job: &'a Job) -> Option<Draft> {
    let (gate, open) = (Spot::job(job), Spot::all_in(job).next()?);
    let play = |world: Scenario| {
        let failing = Spot::all_in(job).filter(|it| only_fails(*it));
        let scenario = failing.fold(world, |world, it| it.ending(Ending::Failure, &world));
        graph.play_for_real(open, scenario, &|step| step.as_run().is_some())
    };
    let passes = |run: &Run| matches!(gate.result(run), Conclusion::Success | Conclusion::Skipped);
    let worlds = graph.worlds(&[gate]).into_iter().filter(|it| is_pull_request(graph.event_of(it)));
    let mut worlds =
        worlds.filter_map(|it| Some(gate.first_leg(&graph.play(gate, it.clone())?, &it)));
    let world = worlds.find(|it| {
        play(it.clone())
            .is_some_and(|run| passes(&run) && (gate.ran(&run) || gate.awaits_failure()))
    })?;
    let after = |need: Spot<'a>, ending| {
        Some((need, play(need.ending(ending, &world)).filter(|run| need.ran(run))?))
    };
    let needs = graph.needs(job).map(Spot::job).filter(|it| !it.may_fail()).take(MOST_NEEDS);
    let needs = needs.collect::<Vec<_>>().into_iter().rev();
    let (missed, caught): (Vec<_>, Vec<_>) =
        needs.filter_map(|it| after(it, Ending::Failure)).partition(|(_, run)| passes(run));

    // A failure further up is in no result that the gate reads: it only skips the jobs that it does.
    let upstream = graph.further_up(job).into_iter().filter_map(|it| after(it, Ending::Failure));
    let skips_judged_work = |run: &Run| caught.iter().any(|(judged, _)| !judged.ran(run));
    let missed =
        missed.into_iter().chain(upstream.filter(|(_, run)| passes(run) && skips_judged_work(run)));

    let (names, text) = (gate.names(), graph.text(gate));
    let is_named = has_word(&names, GATE_NAMES) || has_word(text, "alls");
    let is_summary =
        has_word(&names, "summar* report* notif*") || text.contains("GITHUB_STEP_SUMMARY");
    // A job that joins several and does nothing has no other use, unless it keeps the place of work to come.
    let is_join = job.needs.len() > 1 && !has_word(&names, "deploy* publish* release clean*");
    let is_gate = is_named
        || !caught.is_empty()
        || (is_join || has_word(&names, VERDICT_NAMES)) && !is_summary;
    // An action or a program that judges is only stood in for, so its success shows nothing.
    let is_faithful = Spot::all_in(job).all(|it| is_plain(graph, it));
    let is_shown = |(_, run): &(Spot, Run)| is_gate && (is_faithful || !gate.ran(run));
    let timed_out = caught.iter().take(3).filter_map(|(need, _)| after(*need, Ending::Timeout));
    let missed_timeout =
        || timed_out.filter(|(_, run)| passes(run)).find(is_shown).map(|it| (it, Ending::Timeout));
    let is_overlooked = |(need, _): &(Spot, Run)| {
        caught.is_empty() || !text.contains(&format!("needs.{}.", need.job.id))
    };
    let missed_failure =
        missed.filter(is_overlooked).find(is_shown).map(|it| (it, Ending::Failure));
    let ((need, run), ending) = match caught.is_empty() {
        true => missed_failure?,
        false => missed_timeout().or(missed_failure)?,
    };
    let is_chosen = ending == Ending::Timeout && text.contains("cancelled\"")
        || ending == Ending::Failure && !caught.is_empty() && !is_named && !skips_judged_work(&run);
    let verdict = if gate.ran(&run) { "passes" } else { "is skipped, which counts as a pass," };
    let event = format!("`{}` {}", need.title(), ending.described());
    let draft = gate
        .draft(
            if is_chosen { Level::Note } else { Level::Warning },
            &graph.file,
            format!("`{}` {verdict} when {event}", job.id),
        )
        .injected(event)
        .promised("the gate is red unless the jobs that it needs have succeeded")
        .happened(format!(
            "`{}` ended as {}, and the gate as {}",
            need.title(),
            need.result(&run).as_str(),
            gate.result(&run).as_str()
        ));
    Some(draft.proved_by(&run))
}
