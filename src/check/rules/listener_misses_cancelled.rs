//! A `workflow_run` alert that knows only one way for a run to go wrong.

use crate::check::finding::Level;
use crate::check::graph::{Alert, Ending, Graph, Source};
use crate::check::rule::{Draft, Examine, Rule, examples};

pub const RULE: Rule = Rule {
    name: "listener-misses-cancelled",
    summary: "A `workflow_run` alert hears of failed runs, but not of cancelled ones",
    why: "A run concludes `cancelled` when a job times out, when no runner takes it in a day, and when a later run \
          evicts it from its concurrency group. It is a warning, or a note where the condition names `cancelled` or \
          the watched workflows cancel their own stale runs.",
    fix: "alert unless the conclusion is `success` or `skipped`",
    examples: examples!("listener-misses-cancelled"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    graph.alerts().iter().find_map(|alert| drill(graph, alert)).into_iter().collect()
}

fn drill(graph: &Graph, alert: &Alert) -> Option<Draft> {
    let (source, world) = alert.heard.iter().find(|(source, _)| *source == Source::Run)?;
    if graph.anyone_hears(*source, Ending::Cancelled) {
        return None;
    }
    let run = graph.end(alert.spot, *source, Ending::Cancelled, world)?;
    let decider = alert.decider(*source);
    let is_routine = graph.watches_superseded_runs();
    let level =
        if is_routine || decider.mentions("cancelled") { Level::Note } else { Level::Warning };
    let draft = decider
        .draft(level, &graph.file, "nobody hears of a watched run that times out or is cancelled")
        .injected("the watched run concludes `cancelled`, as it does after a job's timeout")
        .promised("someone is told when a watched run goes wrong")
        .happened(format!("`{}` was skipped", alert.spot.title()));
    Some(draft.endings(graph.table(alert)).proved_by(&run))
}
