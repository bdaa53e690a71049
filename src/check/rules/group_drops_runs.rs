//! A concurrency group that cancels runs whose work no later run does.

use crate::check::finding::Level;
use crate::check::graph::{Deed, Ending, Graph, Lock, Reach, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::workflow::Node;

pub const RULE: Rule = Rule {
    name: "group-drops-runs",
    summary: "A concurrency group drops runs that no later run replaces",
    why: "Even without `cancel-in-progress`, a group keeps only one waiting run and cancels the one before it. That is \
          right where the newest run does the work of all, and loses work where each is about its own commit, release, \
          issue or pull request. It is a warning, or a note where pull requests or releases only queue for something shared.",
    fix: "put the commit or the number in the group's name, or set `queue: max`",
    examples: examples!("group-drops-runs"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let first = |lock| graph.workflow.on.iter().find_map(|event| drill(graph, lock, &event.name));
    graph.locks().filter_map(first).collect()
}

/// What a step handles that belongs to this one event.
fn subject<'a>(
    graph: &Graph<'a>,
    spot: Spot<'a>,
    event: &str,
    lock: Lock<'a>,
) -> Option<&'static str> {
    let text = graph.text(spot);
    let reads = |path: &str| {
        let mut variables = graph.env_maps(spot).into_iter().flat_map(Node::entries);
        text.contains(path)
            || variables.any(|(name, value)| {
                value.as_text().is_some_and(|it| it.raw.contains(path)) && text.contains(&name.raw)
            })
    };
    // What builds, tests or deploys a commit is done again for the next one.
    let hands_on_commit = |deed: &Deed| {
        let takes_commit = deed.mentions("GITHUB_SHA") || deed.mentions("github.sha");
        takes_commit
            && has_word(
                &deed.argv.iter().take(2).cloned().collect::<Vec<_>>().join(" "),
                "sync* mirror* backport* replicate* record* index* announce* notify* import* process*",
            )
    };
    let releases =
        || graph.deploys(spot.job).iter().any(|it| it.spot == spot && it.reach == Reach::Releases);
    match event {
        "issues" | "issue_comment" if reads("event.issue.number") || reads("context.issue") => {
            Some("issue")
        }
        "pull_request" | "pull_request_target" if graph.is_work(spot) => Some("pull request"),
        "release" if reads("event.release.") => Some("release"),
        "workflow_run" if reads("event.workflow_run.id") && mixes_pull_requests(graph, lock) => {
            Some("pull request")
        }
        "push" if graph.is_only_for_tags(event) && releases() => Some("release"),
        "push" if graph.deeds(spot).iter().any(hands_on_commit) => Some("commit"),
        "push" if reads("event.before") && wants_each_push(graph, lock) => Some("push"),
        _ => None,
    }
}

/// A check that also serves pull requests may want only the newest push, unless it cancels those and spares pushes.
fn wants_each_push<'a>(graph: &Graph<'a>, lock: Lock<'a>) -> bool {
    let cancels = |event| {
        graph.group(lock, &graph.started_by(event), 1).is_some_and(|it| it.cancel_in_progress)
    };
    graph.workflow.event("pull_request").is_none() || cancels("pull_request") && !cancels("push")
}

/// Whether it listens to the runs of every pull request, with a group that does not tell them apart.
fn mixes_pull_requests(graph: &Graph, lock: Lock) -> bool {
    !lock.concurrency.group.raw.contains("workflow_run.")
        && graph.workflow.event("workflow_run").is_some_and(|it| it.branches.is_empty())
        && graph
            .others()
            .any(|it| graph.watches(&it) && it.workflow.event("pull_request").is_some())
}

fn drill<'a>(graph: &Graph<'a>, lock: Lock<'a>, event: &str) -> Option<Draft> {
    let plain = graph.started_by(event);
    graph.clash(lock, &plain, &plain).filter(|it| it.drops)?;
    let (spot, subject) = graph
        .spots()
        .filter(|it| lock.covers(*it))
        .find_map(|it| Some((it, subject(graph, it, event, lock)?)))?;
    let world = graph.healthy(&[spot]).find(|it| graph.event_of(it) == event)?;
    let clash = graph.clash(lock, &world, &world).filter(|it| it.drops)?;
    let job = Spot::job(spot.job);
    let run = graph.play(job, job.ending(Ending::Cancelled, &world))?;
    let is_shared_lock = !clash.interrupts && matches!(subject, "pull request" | "release");
    let victim = if clash.interrupts { "the one under way" } else { "the one that waits" };
    let message = format!(
        "a run for another {subject} cancels {victim}, whose {subject} is then never handled"
    );
    let draft = Draft::new(
        if is_shared_lock { Level::Note } else { Level::Warning },
        &graph.file,
        lock.concurrency.group.line,
        message,
    )
    .within(job)
    .related(spot.first_line(), format!("this handles one {subject}"))
    .injected(format!("three `{event}` events come close together"))
    .promised(format!("each {subject} is handled"))
    .happened(format!(
        "all three were in the group `{}`, which keeps only the newest waiting",
        clash.group
    ));
    Some(draft.proved_by(&run).simulated(&[(event, "0s,1m,2m")], &world, &[]))
}
