//! A `workflow_run` entry that names no workflow.

use crate::check::finding::Level;
use crate::check::graph::{Graph, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::queue::names_workflow;
use crate::suggest::did_you_mean;
use crate::sweep::Run;

pub const RULE: Rule = Rule {
    name: "listener-watches-nothing",
    summary: "A `workflows:` entry matches no workflow's name",
    why: "`workflow_run` goes by the other workflow's `name:`, not by its file. After a rename the listener is never \
          started again, and nothing says so. It is a warning, since the workflow may live on another branch, \
          or a note for a leftover among entries that work.",
    fix: "write the `name:` of the watched workflow",
    examples: examples!("listener-watches-nothing"),
    examine: Examine::Workflow(examine),
};

/// GitHub runs these without a file in the repository.
const BUILT_IN: &str = "pages dependabot codeql copilot dependency";

fn is_file(pattern: &str) -> bool {
    pattern.ends_with(".yml") || pattern.ends_with(".yaml")
}

/// Its jobs belong to the runs of its callers.
fn is_only_called(graph: &Graph) -> bool {
    graph.workflow.on.iter().all(|event| event.name == "workflow_call")
}

fn examine(graph: &Graph) -> Vec<Draft> {
    let Some(event) = graph.workflow.event("workflow_run").filter(|_| graph.setting.is_complete)
    else {
        return Vec::new();
    };
    if event.workflows.is_empty() {
        return unnamed(graph).into_iter().collect();
    }
    let others: Vec<_> = graph.others().collect();
    let exists = |pattern: &str| {
        others
            .iter()
            .chain([graph])
            .filter(|it| !is_only_called(it))
            .any(|it| names_workflow(pattern, it.name()) || pattern == it.file)
    };
    let idle = event.workflows.iter().filter(|(it, _)| {
        !it.starts_with('!') && (is_file(it) || !has_word(it, BUILT_IN)) && !exists(it)
    });
    let draft = |(pattern, line): &(String, u32)| {
        let by_file = others.iter().find(|it| {
            it.file
                .rsplit('/')
                .next()
                .is_some_and(|file| file == pattern || file.split('.').next() == Some(pattern))
        });
        let is_called = others.iter().any(|it| it.name() == pattern);
        let near = match by_file {
            _ if is_called => "; that workflow is only called, so watch its caller".into(),
            Some(it) => format!("; that file's workflow is `{}`", it.name()),
            None => did_you_mean(pattern, others.iter().map(Graph::name)),
        };
        let run = started(graph)?;
        // A file that is alone has most likely been copied out of its repository.
        let is_lone = others.is_empty() && !is_file(pattern);
        // Beside entries that work, one that is like no name is left over from a workflow that was removed.
        let is_leftover = near.is_empty() && event.workflows.iter().any(|(it, _)| exists(it));
        let level = if is_lone || is_leftover { Level::Note } else { Level::Warning };
        let draft = Draft::new(
            level,
            &graph.file,
            *line,
            format!("no {} is named `{pattern}`{near}", if is_called { "run" } else { "workflow" }),
        )
        .promised(format!("this workflow starts after each run of `{pattern}`"))
        .happened("no run in the repository has such a name, so that event never comes");
        Some(draft.cause(pattern).proved_by(&run))
    };
    idle.filter_map(draft).collect()
}

fn unnamed(graph: &Graph) -> Option<Draft> {
    let is_trigger =
        |line: &str| line.split('#').next().is_some_and(|it| it.contains("workflow_run"));
    let (_, line) = graph.workflow.source.text.lines().zip(1..).find(|(it, _)| is_trigger(it))?;
    let draft = Draft::new(Level::Warning, &graph.file, line, "`workflow_run` names no workflow")
        .promised("this workflow starts after the runs of others")
        .happened("there is no `workflows:`, so that event never comes")
        .fix("list the `name:` of each watched workflow under `workflows:`");
    Some(draft.proved_by(&started(graph)?))
}

/// The run that never comes.
fn started(graph: &Graph) -> Option<Run> {
    graph.play(Spot::job(graph.workflow.jobs.first()?), graph.started_by("workflow_run"))
}
