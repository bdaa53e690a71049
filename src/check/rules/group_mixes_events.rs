//! A concurrency group in which one kind of run cancels another.

use crate::check::finding::Level;
use crate::check::graph::{Ending, Graph, Lock, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::queue::same_group;
use crate::runner::Group;
use crate::trace::Scenario;

pub const RULE: Rule = Rule {
    name: "group-mixes-events",
    summary: "One kind of run cancels another that it does not replace",
    why: "A scheduled run has the default branch's ref, so a group named after the ref lets any push cancel it, and no \
          alert calls that a failure. A comment or a label that no job wants cancels too, and groups are shared \
          between workflows. It is a warning, or a note where the push does all that the scheduled run would and no \
          test job runs unconditionally.",
    fix: "put `github.workflow` and `github.event_name` in the group's name",
    examples: examples!("group-mixes-events"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let cancelling = graph.locks().filter(|lock| lock.concurrency.cancel_in_progress.is_some());
    cancelling
        .filter_map(|lock| {
            ["schedule", "workflow_dispatch"]
                .into_iter()
                .find_map(|event| by_push(graph, lock, event))
                .or_else(|| by_idle_run(graph, lock))
                .or_else(|| by_other_workflow(graph, lock))
        })
        .collect()
}

/// The jobs under the lock that run.
fn running<'a>(graph: &Graph<'a>, lock: Lock<'a>, world: &Scenario) -> Vec<Spot<'a>> {
    let jobs = graph.workflow.jobs.iter().map(Spot::job).filter(|it| lock.covers(*it));
    let run = graph.workflow.jobs.first().and_then(|job| graph.play(Spot::job(job), world.clone()));
    jobs.filter(|job| run.as_ref().is_some_and(|run| job.ran(run))).collect()
}

fn by_push<'a>(graph: &Graph<'a>, lock: Lock<'a>, event: &str) -> Option<Draft> {
    graph.workflow.event(event).and(graph.workflow.event("push"))?;
    let (first, push) = (graph.started_by(event), graph.started_by("push"));
    let clash = graph.clash(lock, &first, &push).filter(|it| it.interrupts)?;
    let (lost, done) = (running(graph, lock, &first), running(graph, lock, &push));
    if lock.job.is_some() && done.is_empty() {
        return None;
    }
    let job = *lost.iter().find(|it| !done.contains(it)).or(lost.first())?;
    let is_scheduled = event == "schedule";
    // Someone who starts by hand what a push does too has lost nothing.
    (is_scheduled || !done.contains(&job)).then_some(())?;
    let differs =
        !done.contains(&job) || lost.iter().any(|it| works_otherwise(graph, *it, &first, &push));
    // Tests that run whatever has changed are a nightly record, in which a cancelled run is a gap.
    let is_record =
        lost.iter().any(|it| it.condition().is_none() && has_word(&it.names(), "test tests e2e"));
    let level = if differs || is_record { Level::Warning } else { Level::Note };
    let words = [
        "a push",
        if is_scheduled { "the scheduled run" } else { "a run started by hand" },
        &clash.group,
    ];
    let draft = cancelled(graph, lock, job, &first, level, words)?;
    Some(draft.simulated(&[(event, "0s"), ("push", "1m")], graph.setting.base, &[]))
}

/// Whether a job's scheduled run has work that a push lacks: a further step, or a value that goes by the event.
fn works_otherwise(graph: &Graph, job: Spot, scheduled: &Scenario, push: &Scenario) -> bool {
    let tells_apart = |text: &str| has_word(text, "schedule") && text.contains("event");
    let steps = || Spot::all_in(job.job);
    let conditions = steps().chain([job]).filter_map(Spot::condition);
    let values = conditions.fold(graph.text(job).to_owned(), |text, it| text.replace(&it.raw, ""));
    let has_other_values = values.lines().any(tells_apart)
        || graph.workflow.env.texts().iter().any(|it| tells_apart(&it.raw));
    if !has_other_values && !steps().any(|it| it.condition().is_some()) {
        return false;
    }
    let play = |world: &Scenario| graph.play(steps().next()?, job.alone(world));
    let Some((long, short)) = play(scheduled).zip(play(push)) else { return false };
    // A job that only picks values does its work through its outputs.
    let has_outputs = job.job.as_steps().is_some_and(|it| !it.outputs.is_empty());
    (has_outputs || steps().any(|it| it.ran(&long) && graph.is_work(it)))
        && (has_other_values || steps().any(|it| it.ran(&long) && !it.ran(&short)))
}

/// A comment or a label starts a run in which every job is skipped, and that run still takes the workflow's group.
fn by_idle_run<'a>(graph: &Graph<'a>, lock: Lock<'a>) -> Option<Draft> {
    let is_passing = |(event, action): &(&str, &str)| {
        event.contains("comment") || event.contains("review") || *action == "labeled"
    };
    let kinds = graph.workflow.on.iter().flat_map(|event| {
        let actions =
            event.types.iter().map(String::as_str).chain(event.types.is_empty().then_some(""));
        actions.map(|action| (event.name.as_str(), action))
    });
    let mut kinds = kinds.filter(is_passing).peekable();
    kinds.peek().filter(|_| lock.job.is_none())?;
    let job = Spot::job(graph.workflow.jobs.first()?);
    let is_about_topic = |world: &Scenario| {
        ["pull_request", "issue"].iter().any(|it| graph.event_of(world).starts_with(it))
    };
    let world = graph.healthy(&[job]).find(is_about_topic)?;
    let own = graph.group(lock, &world, 1)?;
    let (event, _) = kinds.find(|&(event, action)| {
        // Only the comment or the label differs, so no job is skipped for want of a variable.
        let mut idle = graph.started_by(event);
        idle.set.extend(world.set.iter().map(|(path, value)| {
            let is_wording = path.starts_with("github.event.")
                && [".body", ".name"].iter().any(|it| path.ends_with(it));
            (path.clone(), if is_wording { "other".into() } else { value.clone() })
        }));
        idle.set
            .extend((!action.is_empty()).then(|| ("github.event.action".into(), action.into())));
        let cancels = |group: Group| group.cancel_in_progress && same_group(&own, &group);
        graph.group_about(lock, &idle, 2, 1).is_some_and(cancels)
            && running(graph, lock, &idle).is_empty()
    })?;
    let newcomer = format!("a run for `{event}` that skips every job");
    let words = [&newcomer, "the run under way", &own.name];
    let draft = cancelled(graph, lock, job, &world, Level::Warning, words)?;
    Some(draft.fix("move `concurrency` to the job: one that is skipped takes no group"))
}

fn by_other_workflow<'a>(graph: &Graph<'a>, lock: Lock<'a>) -> Option<Draft> {
    let written = &lock.concurrency.group.raw;
    // A plain name is shared on purpose, and a called workflow has its caller's.
    if lock.job.is_some() || written.contains("github.workflow") || !written.contains("${{") {
        return None;
    }
    graph.others().find_map(|other| {
        let theirs =
            other.locks().find(|it| it.job.is_none() && it.concurrency.group.raw == *written)?;
        let event = ["push", "pull_request"]
            .into_iter()
            .find(|it| graph.workflow.event(it).and(other.workflow.event(it)).is_some())?;
        let world = graph.started_by(event);
        let (own, rival) =
            (graph.group(lock, &world, 1)?, other.group(theirs, &other.started_by(event), 1)?);
        let is_per_run = written.contains("run_id") && event == "push";
        let job = *running(graph, lock, &world)
            .first()
            .filter(|_| same_group(&own, &rival) && rival.cancel_in_progress && !is_per_run)?;
        cancelled(
            graph,
            lock,
            job,
            &world,
            Level::Warning,
            [&format!("a run of `{}`", other.name()), "this one", &own.name],
        )
    })
}

fn cancelled(
    graph: &Graph,
    lock: Lock,
    job: Spot,
    world: &Scenario,
    level: Level,
    words: [&str; 3],
) -> Option<Draft> {
    let [newcomer, holder, group] = words;
    let run = graph.play(job, job.ending(Ending::Cancelled, world))?;
    let draft = Draft::new(
        level,
        &graph.file,
        lock.concurrency.group.line,
        format!("{newcomer} cancels {holder}"),
    )
    .within(job)
    .injected(format!("{newcomer} comes while `{}` is under way", job.title()))
    .promised("a run is cancelled only by one that replaces it")
    .happened(format!("both were in the group `{group}`, so {holder} was cancelled"));
    Some(draft.proved_by(&run))
}
