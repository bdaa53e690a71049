//! An alert that does not run after a failure that it was written for.

use crate::check::finding::Level;
use crate::check::graph::{Alert, Ending, Graph, Source, Spot, is_status};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::trace::Scenario;

pub const RULE: Rule = Rule {
    name: "alert-misses-failure",
    summary: "An alert stays silent when what it watches fails",
    why: "An `if:` without a status function has a hidden `success() &&`, and a job is skipped, not failed, when a job \
          that it needs fails. It is an error where no failure at all starts the alert, and a warning where nobody \
          hears of the failure of one job in its `needs`, or of a later one that is missing there. That is a note for \
          a report that is also sent on success.",
    fix: "start the condition with `always() &&`, and test the result of every job in `needs`",
    examples: examples!("alert-misses-failure"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let drill = |alert| {
        never(graph, alert).or_else(|| partly(graph, alert)).or_else(|| left_out(graph, alert))
    };
    graph.alerts().iter().filter_map(drill).collect()
}

fn never(graph: &Graph, alert: &Alert) -> Option<Draft> {
    let deciders = [alert.spot, Spot::job(alert.spot.job)];
    let reads: Vec<_> = deciders.iter().flat_map(|it| it.reads()).collect();
    // With any other value in a condition, the silence might come from what was tried for it.
    let is_certain =
        reads.iter().all(|path| is_status(path) || path.join(".") == "github.event_name");
    let is_blocked =
        !deciders.iter().any(|it| it.is_aftermath()) && reads.iter().any(|path| is_status(path));
    let decider = deciders.into_iter().find(|it| it.awaits_failure())?;
    if !alert.heard.is_empty() || !(is_certain || is_blocked) {
        return None;
    }
    let is_named =
        |source: &&Source| source.spot().is_some_and(|it| !decider.reads_of(it).is_empty());
    let source = *alert.sources.iter().find(is_named).or(alert.sources.first())?;
    let is_tolerated = source.spot().is_none_or(Spot::may_fail);
    let is_called = graph.workflow.event("workflow_call").is_some()
        && !reads.iter().all(|path| is_status(path));
    if !is_certain && is_tolerated
        || is_called && !is_blocked
        || graph.hears(alert, source, Ending::Success)
    {
        return None;
    }
    let named: Vec<_> = alert.sources.iter().filter(is_named).filter_map(|it| it.spot()).collect();
    let when_all_fail = |world: &Scenario| {
        let scenario =
            named.iter().fold(world.clone(), |world, it| it.ending(Ending::Failure, &world));
        graph.play(alert.spot, scenario).is_some_and(|run| alert.spot.ran(&run))
    };
    if named.len() > 1 && alert.worlds.iter().any(when_all_fail) {
        return None;
    }
    let message = format!("this alert never fires, not even when `{}` fails", graph.title(source));
    silent(graph, alert, source, decider.draft(Level::Error, &graph.file, message))
}

fn partly<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Option<Draft> {
    let is_heard = |source: &Source| alert.heard.iter().any(|(heard, _)| heard == source);
    let (first, world) =
        alert.heard.iter().find(|(it, _)| it.spot().is_some_and(|it| it.step.is_none()))?;
    let decider = alert.decider(*first);
    let needed = graph
        .needs(alert.spot.job)
        .map(Spot::job)
        .filter(|it| !it.may_fail() && decider.awaits_failure());
    // A job that is skipped for it shows that the failure has stopped the work which the alert does watch.
    let stops_work = |source: &Source| {
        let run = graph.end(alert.spot, *source, Ending::Failure, world);
        run.is_some_and(|run| {
            alert
                .heard
                .iter()
                .filter_map(|(it, _)| it.spot())
                .all(|it| it.step.is_some() || !it.ran(&run))
        })
    };
    let mut missed =
        needed.map(Source::Here).filter(|it| alert.sources.contains(it) && !is_heard(it));
    let source = missed.find(|it| stops_work(it) && !graph.anyone_hears(*it, Ending::Failure))?;
    let message = format!(
        "nobody hears when `{}` fails: `{}` is then skipped, and so is this alert",
        graph.title(source),
        graph.title(*first)
    );
    // What is also sent when all is well is a report on that work, and has nothing to tell without it.
    let is_report = graph.hears(alert, *first, Ending::Success);
    let level = if is_report { Level::Note } else { Level::Warning };
    silent(graph, alert, source, decider.draft(level, &graph.file, message))
}

/// A job that reports on a whole pipeline, whose last job is missing from its `needs`.
fn left_out<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Option<Draft> {
    let own = Spot::job(alert.spot.job);
    let is_general = own.awaits_failure()
        && own.job.needs.len() > 1
        && own
            .reads()
            .iter()
            .all(|path| path[0] != "needs" || path.get(1).is_none_or(|it| it == "*"));
    let (_, world) = alert.heard.first().filter(|_| is_general)?;
    let watched = graph.ancestors(own.job);
    let is_last = |job: &Spot| {
        job.job.id != own.job.id
            && job.condition().is_none()
            && !job.may_fail()
            && Spot::all_in(job.job).any(|it| graph.is_work(it))
            && watched.iter().all(|it| it.id != job.job.id)
            && own.job.needs.iter().all(|id| job.job.needs.contains(id))
    };
    let job = graph.workflow.jobs.iter().map(Spot::job).find(is_last)?;
    let source = Source::Here(job);
    let run = graph.end(alert.spot, source, Ending::Failure, world)?;
    if alert.spot.ran(&run) || graph.anyone_hears(source, Ending::Failure) {
        return None;
    }
    let message =
        format!("nobody hears when `{}` fails: this alert does not wait for it", job.title());
    let draft = own
        .draft(Level::Warning, &graph.file, message)
        .injected(format!("`{}` fails", job.title()))
        .promised("someone is told of a failure")
        .happened(format!("`{}` was skipped", alert.spot.title()))
        .fix(format!("add `{}` to `needs`", job.job.id));
    Some(draft.proved_by(&run))
}

fn silent(graph: &Graph, alert: &Alert, source: Source, draft: Draft) -> Option<Draft> {
    let run = alert
        .worlds
        .iter()
        .find_map(|world| graph.end(alert.spot, source, Ending::Failure, world))?;
    let draft = draft
        .injected(format!("`{}` fails", graph.title(source)))
        .promised("someone is told of a failure")
        .happened(format!("`{}` was skipped", alert.spot.title()));
    Some(draft.endings(graph.table(alert)).proved_by(&run))
}
