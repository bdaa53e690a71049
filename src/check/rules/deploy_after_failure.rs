//! A deploy that goes ahead although what it waited for has failed.

use super::swallowed::gravest;
use crate::check::finding::Level;
use crate::check::graph::{Ending, Graph, Source, Spot, has_word, is_status, reads_results};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::Run;
use crate::trace::Scenario;
use crate::workflow::Job;

pub const RULE: Rule = Rule {
    name: "deploy-after-failure",
    summary: "A deploy or a release runs after a failure",
    why: "`always()` and `!cancelled()`, often added to get past a skipped job, also get past a failed one. \
          `!= 'failure'` lets a cancelled one through, and `workflow_run` fires for every conclusion. It is a warning, \
          or a note where the condition picks the results that matter or the job that failed is a matrix of builds, of \
          which the rest may be wanted.",
    fix: "require `!failure() && !cancelled()`, or in a listener `github.event.workflow_run.conclusion == 'success'`",
    examples: examples!("deploy-after-failure"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let has_aftermath =
        graph.spots().any(|it| it.is_aftermath() || Spot::job(it.job).is_aftermath());
    if !has_aftermath && graph.listens_to().is_none() {
        return Vec::new();
    }
    // A job's later deploys may be there to undo or to tidy up after its first.
    let of_job = |job| {
        gravest(graph.deploys(job).iter().take(1).flat_map(|it| drill(graph, it.spot, &it.name)))
    };
    graph.workflow.jobs.iter().flat_map(of_job).collect()
}

/// A finding for each failure that the deploy gets past.
fn drill<'a>(graph: &Graph<'a>, deploy: Spot<'a>, name: &str) -> Vec<(Level, Draft)> {
    let job = Spot::job(deploy.job);
    // A script that is stood in for may look at the ending and stop.
    let looks_at = |is_sign: fn(&str) -> bool| {
        let jobs = graph.ancestors(job.job).into_iter().chain([job.job]).flat_map(Spot::all_in);
        jobs.map(|it| graph.text(it)).any(is_sign)
    };
    let step =
        deploy.earlier().find(|it| deploy.is_aftermath() && graph.is_work(*it) && !it.may_fail());
    let is_open = job.is_aftermath() && !looks_at(reads_results);
    let above = graph.needs(job.job).map(Spot::job).chain(graph.further_up(job.job));
    let needs = above.filter(|it| is_open && !it.may_fail());
    // A listener that no workflow starts has another fault. A file that is alone may have been copied out.
    let is_started =
        || graph.others().next().is_none() || graph.others().any(|it| graph.watches(&it));
    let watched = graph
        .listens_to()
        .filter(|_| !looks_at(|text| text.contains("conclusion")) && is_started())
        .map(|_| Source::Run);
    let sources: Vec<_> = step.into_iter().chain(needs).map(Source::Here).chain(watched).collect();
    if sources.is_empty() {
        return Vec::new();
    }
    let worlds: Vec<_> = graph.healthy(&[deploy]).take(4).collect();
    let gets_past = |source: Source<'a>, ending| {
        let after = |world: &Scenario| {
            // What has failed may not have written its outputs.
            let mut world = world.clone();
            let id = source.spot().and_then(Spot::id);
            world
                .set
                .retain(|(path, _)| !path.contains(".outputs.") || path.split('.').nth(1) != id);
            graph.end(deploy, source, ending, &world)
        };
        let runs: Vec<_> = worlds.iter().filter_map(after).collect();
        let run = runs.first().filter(|_| runs.iter().all(|run| deploy.ran(run)))?;
        Some(judged(graph, deploy, name, source, ending, run))
    };
    let endings = [Ending::Failure, Ending::Cancelled];
    sources
        .into_iter()
        .filter_map(|it| endings.into_iter().find_map(|ending| gets_past(it, ending)))
        .collect()
}

fn judged<'a>(
    graph: &Graph<'a>,
    deploy: Spot<'a>,
    name: &str,
    source: Source<'a>,
    ending: Ending,
    run: &Run,
) -> (Level, Draft) {
    let job = Spot::job(deploy.job);
    let decider = if source.spot().is_some_and(|it| it.step.is_some()) { deploy } else { job };
    // A condition that accepts a skip has not chosen the failure that causes it.
    let is_knocked_out =
        |it: &Job| !decider.reads_of(Spot::job(it)).is_empty() && !Spot::job(it).ran(run);
    let is_read = source.spot().is_some_and(|it| !decider.reads_of(it).is_empty());
    let failed_job = source.spot().filter(|it| it.step.is_none());
    // Nor has one that only had to get past a build or a test which may be skipped.
    let is_optional = failed_job.is_some_and(|it| {
        it.condition().is_some() && has_word(&it.names(), "build* test* e2e migrat*")
    });
    let picks_results = decider.reads().iter().any(|path| is_status(path))
        && (is_read || !is_optional && !graph.needs(job.job).any(is_knocked_out));
    let is_partial = failed_job
        .is_some_and(|it| it.job.strategy.is_some() && !has_word(&it.names(), "test tests e2e"));
    let (is_chosen, event) = match ending {
        Ending::Failure => {
            (picks_results || is_partial, format!("`{}` fails", graph.title(source)))
        }
        _ => (
            decider.mentions("cancelled"),
            format!("the run is cancelled during `{}`", graph.title(source)),
        ),
    };
    let level = if is_chosen { Level::Note } else { Level::Warning };
    let draft = decider
        .draft(level, &graph.file, format!("`{name}` still runs when {event}"))
        .related(deploy.first_line(), "this deploys")
        .injected(event)
        .promised("only what has passed is deployed")
        .happened(format!("`{}` ran", deploy.title()));
    (level, draft.proved_by(run))
}
