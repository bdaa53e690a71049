//! An alert about failure that also fires when nothing has failed.

use crate::check::finding::Level;
use crate::check::graph::{Alert, Ending, Graph, Source, Spot, has_word, is_status, reads_results};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::Run;
use crate::trace::{Conclusion, Scenario};

pub const RULE: Rule = Rule {
    name: "alert-is-noisy",
    summary: "An alert fires after a success, a skip or a superseded run",
    why: "People learn to ignore an alert that cries wolf. `!= 'success'` is also true of what was merely skipped, and \
          of a run that the next push cancelled. It is a warning, or a note where no watched workflow is seen to skip.",
    fix: "leave out both `success` and `skipped` in the condition",
    examples: examples!("alert-is-noisy"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let is_blunt = |alert: &&Alert| {
        // A message that reads the ending, or a script that branches, may say the right thing by itself.
        let condition = |it: Spot| it.condition().map_or(String::new(), |it| it.raw.clone());
        let job = Spot::job(alert.spot.job);
        let body = graph.text(job).replace(&condition(job), "").replace(&condition(alert.spot), "");
        let reads_ending = reads_results(&body)
            || [".conclusion", ".outcome", ".status", ".outputs"]
                .iter()
                .any(|it| body.contains(it));
        let reads_news = [alert.spot, job]
            .iter()
            .flat_map(|it| it.reads())
            .any(|path| !is_status(&path) && path[0] != "github");
        !alert.heard.is_empty()
            && !reads_ending
            && !reads_news
            && !alert.spot.script().is_some_and(|it| has_word(it, "if case"))
    };
    graph
        .alerts()
        .iter()
        .filter(is_blunt)
        .filter_map(|alert| {
            on_success(graph, alert)
                .or_else(|| on_superseded(graph, alert))
                .or_else(|| on_skip(graph, alert))
        })
        .collect()
}

fn on_success(graph: &Graph, alert: &Alert) -> Option<Draft> {
    let (source, world) = alert.heard.first()?;
    let names = format!("{} {}", alert.spot.names(), Spot::job(alert.spot.job).names());
    // A listener has no work of its own that its message could be about.
    let words = if *source == Source::Run {
        format!("{names} {}", graph.text(alert.spot))
    } else {
        names.clone()
    };
    if !has_word(&words, "failure failed")
        || has_word(&words, "success*")
        || has_word(&names, "test*")
    {
        return None;
    }
    let run = graph
        .end(alert.spot, *source, Ending::Success, world)
        .filter(|run| alert.spot.ran(run) && skipped(alert, run).is_none())?;
    Some(noisy(graph, alert, *source, Level::Warning, Ending::Success, &run))
}

fn on_superseded(graph: &Graph, alert: &Alert) -> Option<Draft> {
    let (source, world) = alert.heard.iter().find(|(source, _)| *source == Source::Run)?;
    if alert.decider(*source).mentions("cancelled") || !graph.watches_superseded_runs() {
        return None;
    }
    let fires =
        |ending| graph.end(alert.spot, *source, ending, world).filter(|run| alert.spot.ran(run));
    let run = fires(Ending::Cancelled).filter(|_| fires(Ending::Success).is_none())?;
    let draft = noisy(graph, alert, *source, Level::Warning, Ending::Cancelled, &run)
        .injected("a second push cancels the watched run, and does its work")
        .fix("stop the watched workflow from cancelling runs on this branch, or leave out `cancelled` too");
    Some(draft)
}

fn on_skip(graph: &Graph, alert: &Alert) -> Option<Draft> {
    let (source, world) = alert.heard.first()?;
    let fires =
        |ending| graph.end(alert.spot, *source, ending, world).filter(|run| alert.spot.ran(run));
    if *source == Source::Run {
        let run = fires(Ending::Skipped).filter(|_| fires(Ending::Success).is_none())?;
        let can_skip = |other: Graph| {
            graph.watches(&other)
                && other
                    .workflow
                    .jobs
                    .iter()
                    .all(|job| job.condition.is_some() || !job.needs.is_empty())
        };
        let level = if graph.others().any(can_skip) { Level::Warning } else { Level::Note };
        return Some(noisy(graph, alert, *source, level, Ending::Skipped, &run));
    }
    // The skip must come about by itself, under one of the workflow's events or by a filter on changes.
    let quiet = |world| {
        graph
            .play(alert.spot, Clone::clone(world))
            .is_some_and(|run| !alert.spot.ran(&run) && skipped(alert, &run).is_none())
    };
    let without_changes = |world: &Scenario| {
        let mut unchanged = world.clone();
        let outputs = unchanged
            .set
            .iter_mut()
            .filter(|(path, it)| path.starts_with("needs.") && it == "true");
        outputs.for_each(|(_, value)| *value = "false".into());
        (!alert.worlds.contains(&unchanged)).then_some(unchanged)
    };
    let mut worlds =
        alert.worlds.iter().cloned().chain(alert.worlds.iter().filter_map(without_changes));
    let (job, run) = worlds.find_map(|world| {
        let run = graph
            .play(alert.spot, world)
            .filter(|run| alert.spot.ran(run) && run.trace.conclusion == Conclusion::Success)?;
        Some((skipped(alert, &run)?, run))
    })?;
    let is_routine = |path: &Vec<String>| {
        path.join(".") == "github.event_name" || path[0] == "needs" && !is_status(path)
    };
    let is_by_design = job.reads().iter().all(is_routine) && job.condition().is_some();
    (is_by_design && !alert.decider(*source).mentions("skipped") && alert.worlds.iter().any(quiet))
        .then(|| noisy(graph, alert, Source::Here(job), Level::Warning, Ending::Skipped, &run))
}

fn skipped<'a>(alert: &Alert<'a>, run: &Run) -> Option<Spot<'a>> {
    alert.sources.iter().filter_map(|it| it.spot()).find(|it| it.step.is_none() && !it.ran(run))
}

fn noisy(
    graph: &Graph,
    alert: &Alert,
    source: Source,
    level: Level,
    ending: Ending,
    run: &Run,
) -> Draft {
    let event = format!("`{}` {}", graph.title(source), ending.described());
    (alert.decider(source).draft(level, &graph.file, format!("this alert also fires when {event}")))
        .promised("people are told only of what went wrong")
        .happened(format!("nothing failed, and `{}` ran", alert.spot.title()))
        .endings(graph.table(alert))
        .proved_by(run)
}
