//! A deploy that the next run cancels half-way, or runs into.

use crate::check::finding::Level;
use crate::check::graph::{Deploy, Ending, Graph, Lock, Reach, Spot, is_pull_request};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::trace::Conclusion;

pub const RULE: Rule = Rule {
    name: "deploy-cancelled-midway",
    summary: "A later run can cancel a deploy half-way",
    why: "`cancel-in-progress` kills the running deploy wherever it is, which leaves a half-changed system or a held \
          lock. That is a warning, also for a release in several parts. One that goes out in one piece is a note, \
          unless the job's own group asks not to be cancelled. A deploy with no group at all, which can overlap \
          with the next, is a note. Runs for pull requests are not reported.",
    fix: "set `cancel-in-progress: false`, or make it true only for pull requests",
    examples: examples!("deploy-cancelled-midway"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    graph.workflow.jobs.iter().filter_map(|job| drill(graph, &graph.deploys(job))).collect()
}

fn drill<'a>(graph: &Graph<'a>, deploys: &[Deploy<'a>]) -> Option<Draft> {
    let &Deploy { spot: deploy, reach, ref name, .. } = deploys.first()?;
    let spots = [deploy];
    let mut worlds = graph
        .healthy(&spots)
        .filter(|it| !is_pull_request(graph.event_of(it)) && graph.event_of(it) != "workflow_call");
    let locks: Vec<_> = graph.locks().filter(|lock| lock.covers(deploy)).collect();
    if locks.is_empty() {
        let run = graph.play(deploy, (reach == Reach::Rolls).then(|| worlds.next())??)?;
        let draft = Draft::new(
            Level::Note,
            &graph.file,
            deploy.first_line(),
            format!("two runs can be in `{name}` at once"),
        )
        .within(deploy)
        .promised("one deploy at a time")
        .happened("it ran in no concurrency group")
        .fix("give the job a `concurrency` group that names what it changes");
        return Some(draft.cause("no group").proved_by(&run));
    }
    if locks.iter().all(|lock| lock.concurrency.cancel_in_progress.is_none()) {
        return None;
    }
    worlds.find_map(|world| {
        let (lock, clash) = locks.iter().find_map(|lock| {
            Some((lock, graph.clash(*lock, &world, &world).filter(|it| it.interrupts)?))
        })?;
        let run = graph.play(deploy, deploy.ending(Ending::Cancelled, &world))?;
        let is_cut = deploy.result(&run) == Conclusion::Cancelled
            && deploy.legs(&run).all(|leg| !leg.timed_out);
        let line = lock.concurrency.cancel_in_progress.as_ref().filter(|_| is_cut)?.place.line;
        let releases = || deploys.iter().filter(|it| it.reach == Reach::Releases);
        let has_parts = releases().any(|it| it.has_parts)
            || releases().count() > 1
                && graph
                    .play(deploy, world.clone())
                    .is_some_and(|whole| releases().filter(|it| it.spot.ran(&whole)).count() > 1);
        let opts_out = |own: &Lock<'a>| {
            own.job.is_some()
                && own.concurrency.cancel_in_progress.is_some()
                && graph.clash(*own, &world, &world).is_some_and(|it| !it.interrupts)
        };
        let overruled = locks.iter().copied().find(opts_out);
        let is_harmful = reach == Reach::Rolls || has_parts || overruled.is_some();
        let level = if is_harmful { Level::Warning } else { Level::Note };
        let draft =
            Draft::new(level, &graph.file, line, format!("the next run cancels `{name}` half-way"))
                .within(Spot::job(deploy.job))
                .related(deploy.first_line(), "this deploys")
                .injected(format!(
                    "a second `{}` run joins the group `{}` during the deploy",
                    graph.event_of(&world),
                    clash.group
                ))
                .promised("a deploy that has begun is finished")
                .happened(format!("`{}` was cancelled while it ran", deploy.title()));
        let draft = match overruled {
            Some(own) => {
                draft.related(own.concurrency.group.line, "the job's own group does not protect it")
            }
            None => draft,
        };
        let draft = draft.proved_by(&run);
        // The other jobs are made short, so that the second run comes during the deploy.
        let slow = format!("{}/{}=10m", graph.file, deploy.job.id);
        let durations = ["--duration", "default=1s", "--duration", &slow];
        Some(match deploy.job.as_steps() {
            Some(_) => draft.simulated(&[(graph.event_of(&world), "0s,1m")], &world, &durations),
            // A job that calls a workflow has no duration of its own.
            None => draft,
        })
    })
}
