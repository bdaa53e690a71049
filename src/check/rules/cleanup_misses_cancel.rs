//! Clean-up of remote resources that a cancellation skips or cuts short.

use std::time::Duration;

use crate::check::finding::Level;
use crate::check::graph::{CLEANING, Deed, Ending, Graph, Source, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::sweep::Run;
use crate::trace::{Conclusion, StandIn, format_duration};

pub const RULE: Rule = Rule {
    name: "cleanup-misses-cancel",
    summary: "A cancellation skips the clean-up of remote resources, or cuts it short",
    why: "What a job creates in a cloud outlives the runner, and costs money until it is removed. Clean-up that a \
          cancellation or a timeout skips is a warning, also where it is the second half of one script. A cancelled \
          job has five minutes left, so clean-up that is allowed longer is a note.",
    fix: "use `if: always()`, and move slow clean-up to a job of its own",
    examples: examples!("cleanup-misses-cancel"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let cleanups: Vec<_> =
        graph.spots().filter_map(|it| Some((it, graph.tears_down(it)?))).collect();
    cleanups
        .iter()
        .filter_map(|(spot, call)| {
            drill(graph, *spot, call, &cleanups)
                .or_else(|| within_work(graph, *spot, call, &cleanups))
        })
        .collect()
}

fn creates(deed: &Deed) -> bool {
    matches!(deed.profile.effect, Effect::Deploys | Effect::Creates)
        || has_word(&deed.name(), "create")
}

fn drill<'a>(
    graph: &Graph<'a>,
    cleanup: Spot<'a>,
    call: &str,
    all: &[(Spot<'a>, String)],
) -> Option<Draft> {
    // A spelt-out `success()` keeps the resources of a bad run for a look.
    if cleanup
        .step?
        .condition
        .as_ref()
        .is_some_and(|it| it.condition.written().to_string() == "success()")
    {
        return None;
    }
    let job = Spot::job(cleanup.job);
    let creates = |spot: Spot| {
        spot.uses().is_some_and(|(uses, _)| uses.name == call) && graph.tears_down(spot).is_none()
            || graph.deeds(spot).iter().any(|it| call.starts_with(it.program()) && creates(it))
    };
    let is_named = |spot: Spot| has_word(&spot.names(), CLEANING);
    let is_work = |it: &Spot| graph.tears_down(*it).is_none() && graph.is_work(*it);
    // Create, use, remove it all: nothing is made again afterwards. A smaller removal may be of an older version.
    let ends_a_use = |work: Spot| {
        has_word(call, "destroy cluster")
            && !creates(work)
            && !Spot::all_in(job.job).any(|it| it.number() > work.number() && creates(it))
    };
    let (work, decider) = match cleanup.earlier().any(creates)
        || cleanup.is_aftermath() && !is_named(job)
    {
        true => (
            cleanup
                .earlier()
                .find(is_work)
                .filter(|work| is_named(cleanup) || cleanup.is_aftermath() || ends_a_use(*work))?,
            cleanup,
        ),
        false => {
            let is_made_here = job.is_aftermath()
                || graph.ancestors(job.job).into_iter().flat_map(Spot::all_in).any(creates);
            (Spot::job(graph.needs(job.job).last().filter(|_| is_made_here && is_named(job))?), job)
        }
    };
    let source = Source::Here(work);
    let worlds = graph.worlds(&[cleanup]);
    let runs_after = |spot: Spot, ending, world| {
        graph.end(spot, source, ending, world).is_some_and(|run| spot.ran(&run))
    };
    let world = worlds.iter().find(|world| {
        runs_after(cleanup, Ending::Success, *world) || runs_after(cleanup, Ending::Failure, *world)
    })?;
    let run = graph.end(cleanup, source, Ending::Cancelled, world)?;
    if cleanup.ran(&run) {
        return cut_short(graph, cleanup, call, &run);
    }
    let stands_in = |(other, _): &(Spot<'a>, String)| {
        let source =
            if other.job.id == work.job.id { source } else { Source::Here(Spot::job(work.job)) };
        let is_later = other.job.id == cleanup.job.id
            || graph.ancestors(other.job).iter().any(|it| it.id == work.job.id);
        is_later
            && other.number() != work.number()
            && graph.end(*other, source, Ending::Cancelled, world).is_some_and(|run| {
                other.ran(&run) && (other.is_aftermath() || other.job.id != work.job.id)
            })
    };
    if all.iter().any(stands_in) {
        return None;
    }
    let draft = decider
        .draft(
            Level::Warning,
            &graph.file,
            format!(
                "`{call}` is skipped when the run is cancelled, so what it removes is left behind"
            ),
        )
        .injected(format!("the run is cancelled during `{}`", work.title()))
        .promised("what the run creates is removed")
        .happened(format!("`{}` was skipped", cleanup.title()));
    Some(draft.cause(&cleanup.job.id).proved_by(&run))
}

/// One script creates and removes, so a cancellation in between ends it before the second half.
fn within_work<'a>(
    graph: &Graph<'a>,
    spot: Spot<'a>,
    call: &str,
    all: &[(Spot<'a>, String)],
) -> Option<Draft> {
    let deeds = graph.deeds(spot);
    let mut own = deeds.iter().filter(|it| call.starts_with(it.program()));
    let creation = own.find(|it| creates(it))?;
    let removes_the_same = |it: &&Deed| {
        let words = it.argv.iter().filter(|word| !word.starts_with('-'));
        let mut operands = words.skip(call.split(' ').count());
        it.name() == call && operands.all(|word| creation.argv.contains(word))
    };
    own.find(removes_the_same).filter(|_| !has_word(graph.text(spot), "trap"))?;
    let world = graph.healthy(&[spot]).next()?;
    let is_elsewhere = |(other, _): &(Spot<'a>, String)| {
        *other != spot && (other.is_aftermath() || other.job.id != spot.job.id)
    };
    let run = graph
        .end(spot, Source::Here(spot), Ending::Cancelled, &world)
        .filter(|_| !all.iter().any(is_elsewhere))?;
    let message =
        format!("a cancellation ends this step before `{call}`, so what it removes is left behind");
    let draft = Draft::new(Level::Warning, &graph.file, creation.line, message)
        .within(spot)
        .injected(format!("the run is cancelled during `{}`", creation.name()))
        .promised("what the run creates is removed")
        .happened("the step was stopped, and no later one cleans up")
        .fix(format!("run `{call}` in a step of its own, with `if: always()`"));
    Some(draft.cause(&spot.job.id).proved_by(&run))
}

fn cut_short(graph: &Graph, cleanup: Spot, call: &str, cancelled: &Run) -> Option<Draft> {
    let allowed = cleanup.trace(cancelled)?.timeout.filter(|it| *it > Duration::from_mins(5))?;
    let slow = StandIn::Success(allowed.saturating_sub(Duration::from_secs(1)));
    let run = graph
        .play(cleanup, cleanup.replaced(slow, &cleanup.restored(cancelled.scenario.clone())))?;
    let step = cleanup.trace(&run).filter(|it| it.outcome == Conclusion::Cancelled)?;
    let (allowed, left) = (format_duration(allowed), format_duration(step.took));
    let draft = cleanup
        .draft(
            Level::Note,
            &graph.file,
            format!("`{call}` is allowed {allowed}, but gets only {left} after a cancellation"),
        )
        .injected("the run is cancelled, and the clean-up is slow")
        .promised(format!("up to {allowed} for the clean-up"))
        .happened(format!("it was killed after {left}"));
    Some(draft.proved_by(&run))
}
