//! A step that repeats an earlier one after its failure, to no avail.

use crate::check::finding::Level;
use crate::check::graph::{Ending, Graph, Source, Spot, is_status};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::trace::Conclusion;

pub const RULE: Rule = Rule {
    name: "second-try-is-useless",
    summary: "A second try never runs, or cannot turn the job green",
    why: "A failed step fails its job for good unless it has `continue-on-error`, and with that, `failure()` is false. \
          Only the two together with a test of `outcome` make a retry. It is an error.",
    fix: "give the first try `continue-on-error: true` and an `id`, and the second `if: steps.ID.outcome == 'failure'`",
    examples: examples!("second-try-is-useless"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    graph.spots().filter_map(|second| drill(graph, second.repeated()?, second)).collect()
}

fn drill<'a>(graph: &Graph<'a>, first: Spot<'a>, second: Spot<'a>) -> Option<Draft> {
    // A third try needs the second to have failed too.
    let tries: Vec<_> = std::iter::successors(Some(first), |it| it.repeated()).collect();
    let is_between = |it: &Spot| it.number() > first.number() && it.repeated().is_some();
    if tries.len() > 1 || second.earlier().any(|it| is_between(&it)) {
        return None;
    }
    let after_failure = |world| graph.end(second, Source::Here(first), Ending::Failure, &world);
    let runs: Vec<_> =
        graph.worlds(&[second, first]).into_iter().filter_map(after_failure).collect();
    let (message, happened, run) = match runs.iter().find(|run| second.ran(run)) {
        Some(run)
            if second.result(run) == Conclusion::Failure && !Spot::job(second.job).may_fail() =>
        {
            (
                "the job fails even when this second try succeeds",
                "the second try succeeded, and the job failed",
                run,
            )
        }
        None if second.reads().iter().all(|path| is_status(path)) => (
            "this second try does not run when the first fails",
            "the second try was skipped",
            runs.first()?,
        ),
        _ => return None,
    };
    let draft = second
        .draft(Level::Error, &graph.file, message)
        .related(first.first_line(), "the first try")
        .injected(format!("`{}` fails", first.title()))
        .promised("one failure is forgiven")
        .happened(happened);
    Some(draft.proved_by(run))
}
