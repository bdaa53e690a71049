//! A job that stands for others as a required check, and is not red when one of them is.

use crate::check::finding::Level;
use crate::check::graph::{Ending, Graph, Spot, has_word, is_pull_request};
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
const MOST_UPSTREAM: usize = 3;

fn examine(graph: &Graph) -> Vec<Draft> {
    graph
        .workflow
        .jobs
        .iter()
        .filter(|job| is_gate(graph, job))
        .filter_map(|job| drill(graph, job))
        .collect()
}

/// It does no work of its own, and nothing waits for it.
fn is_gate(graph: &Graph, job: &Job) -> bool {
    let only_judges = |spot: Spot| match spot.uses() {
        Some((uses, _)) => has_word(&uses.name, "checkout harden alls"),
        None => graph.deeds(spot).is_empty(),
    };
    graph.workflow.on.iter().any(|event| is_pull_request(&event.name))
        && !job.needs.is_empty()
        && job.as_steps().is_some_and(|job| job.outputs.is_empty())
        && !graph.workflow.jobs.iter().any(|other| other.needs.contains(&job.id))
        && Spot::all_in(job).all(only_judges)
}

fn drill<'a>(graph: &Graph<'a>, job: &'a Job) -> Option<Draft> {
    let (gate, open) = (Spot::job(job), Spot::all_in(job).next()?);
    let play =
        |scenario: Scenario| graph.play_for_real(open, scenario, &|step| step.as_run().is_some());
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
    // A job in between that runs after a failure is stood in for, and might have turned red.
    let judges = graph.ancestors(job).into_iter().filter(|it| Spot::job(it).is_aftermath());
    let judged: Vec<_> = judges.flat_map(|it| graph.ancestors(it)).map(|it| &it.id).collect();
    let is_indirect = |it: &Spot| {
        !job.needs.contains(&it.job.id) && !it.may_fail() && !judged.contains(&&it.job.id)
    };
    let upstream =
        graph.ancestors(job).into_iter().map(Spot::job).filter(is_indirect).take(MOST_UPSTREAM);
    let skips_judged_work = |run: &Run| caught.iter().any(|(judged, _)| !judged.ran(run));
    let upstream = upstream.filter_map(|it| after(it, Ending::Failure));
    let missed =
        missed.into_iter().chain(upstream.filter(|(_, run)| passes(run) && skips_judged_work(run)));

    let (names, text) = (gate.names(), graph.text(gate));
    let is_named = has_word(&names, GATE_NAMES) || has_word(text, "alls");
    let is_summary =
        has_word(&names, "summar* report* notif*") || text.contains("GITHUB_STEP_SUMMARY");
    let is_gate = is_named || !caught.is_empty() || has_word(&names, VERDICT_NAMES) && !is_summary;
    // An action that judges is only stood in for, so its success shows nothing.
    let is_shown = |(_, run): &(Spot, Run)| is_gate && (!gate.ran(run) || !has_word(text, "alls"));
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
