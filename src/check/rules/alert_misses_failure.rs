//! An alert that does not run after a failure that it was written for.

use crate::check::finding::Level;
use crate::check::graph::{
    Alert, Ending, Graph, Source, Spot, has_word, is_pull_request, is_status,
};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::trace::Scenario;

pub const RULE: Rule = Rule {
    name: "alert-misses-failure",
    summary: "An alert stays silent when what it watches fails",
    why: "An `if:` without a status function has a hidden `success() &&`, and a job is skipped, not failed, when a job \
          that it needs fails. It is an error where no failure at all starts the alert. It is a warning where nobody \
          hears of the failure of a job in its `needs`, of one that is missing there or of work with \
          `continue-on-error`, and where a message that tells the result, or that a handler turns on, is \
          skipped after a failure. A report that is also sent on success and misses one job is a note.",
    fix: "start the condition with `always() &&`, and test the result of every job in `needs`",
    examples: examples!("alert-misses-failure"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let drill = |alert| {
        never(graph, alert)
            .or_else(|| after_handler(graph, alert))
            .or_else(|| only_good_news(graph, alert))
            .or_else(|| partly(graph, alert))
            .or_else(|| left_out(graph, alert))
            .or_else(|| skipped_with_job(graph, alert))
            .or_else(|| tolerated(graph, alert))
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

/// An alert with no status function that waits for the output of a step which handles a failure.
fn after_handler<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Option<Draft> {
    let spot = Some(alert.spot).filter(|it| !it.is_aftermath())?;
    let is_handler = |it: &Spot| it.is_aftermath() && it.awaits_failure();
    let handler = spot.earlier().filter(is_handler).find(|it| !spot.reads_of(*it).is_empty())?;
    let is_watched = |it: &Spot| !handler.reads_of(*it).is_empty();
    let work = handler
        .earlier()
        .find(is_watched)
        .or_else(|| handler.earlier().find(|it| graph.is_work(*it)));
    let work = work.filter(|it| !it.may_fail())?;
    let failing = |world| graph.end(spot, Source::Here(work), Ending::Failure, world);
    let run =
        alert.worlds.iter().filter_map(failing).find(|run| handler.ran(run) && !spot.ran(run))?;
    let message = format!(
        "this alert is skipped when `{}` fails, although `{}` runs",
        work.title(),
        handler.title()
    );
    let draft = spot
        .draft(Level::Warning, &graph.file, message)
        .fix("start the condition with `always() &&`");
    Some(unheard(alert, &work.title(), draft).proved_by(&run))
}

/// A message that is given the ending to tell, or is named for failures, and has no status function.
fn only_good_news<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Option<Draft> {
    let (spot, job) = (alert.spot, Spot::job(alert.spot.job));
    let names = format!("{} {}", spot.names(), job.names());
    let is_chosen = [spot, job]
        .iter()
        .any(|it| it.is_aftermath() || it.reads().iter().any(|path| path[0] != "github"));
    if !alert.heard.is_empty() || is_chosen || has_word(&names, "success*") {
        return None;
    }
    let is_told = |source: &&Source| match source.spot() {
        Some(it) if it.step.is_some() => graph.text(spot).contains("job.status"),
        Some(it) => graph.text(spot).contains(&format!("needs.{}.result", it.job.id)),
        None => false,
    };
    let is_named = has_word(&names, "failure")
        && !has_word(&names, "report* digest summar*")
        && graph.listens_to().is_none();
    let by_name = || {
        alert.sources.iter().find(|it| is_named && it.spot().is_some_and(|it| it.step.is_none()))
    };
    let source = *alert.sources.iter().find(is_told).or_else(by_name)?;
    if !graph.hears(alert, source, Ending::Success) || graph.anyone_hears(source, Ending::Failure) {
        return None;
    }
    let decider = if source.spot()?.step.is_some() { spot } else { job };
    let message = format!(
        "this message is sent only after a success, so nobody hears when `{}` fails",
        graph.title(source)
    );
    let draft = decider.draft(Level::Warning, &graph.file, message).fix("add `if: always()`");
    silent(graph, alert, source, draft)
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
    // One of which nothing is read can be in `needs` only to be watched.
    let is_unread = |source: &Source| {
        let text = graph.text(Spot::job(alert.spot.job));
        graph.alerts().len() == 1
            && !text.contains(&format!("needs.{}.", graph.title(*source)))
            && graph.end(alert.spot, *source, Ending::Failure, world).is_some()
    };
    let mut missed =
        needed.map(Source::Here).filter(|it| alert.sources.contains(it) && !is_heard(it));
    let source = missed.find(|it| {
        (is_unread(it) || stops_work(it)) && !graph.anyone_hears(*it, Ending::Failure)
    })?;
    let why = match stops_work(&source) {
        true => format!("`{}` is then skipped, and so is this alert", graph.title(*first)),
        false => "this alert waits for it, but does not test its result".into(),
    };
    let message = format!("nobody hears when `{}` fails: {why}", graph.title(source));
    // What is also sent when all is well is a report on that work, and has nothing to tell without it.
    let is_report = graph.hears(alert, *first, Ending::Success);
    let level = if is_report { Level::Note } else { Level::Warning };
    silent(graph, alert, source, decider.draft(level, &graph.file, message))
}

/// A job that reports on a whole pipeline, whose `needs` lacks the last job or just one.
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
    let is_unwatched = |job: &Spot| {
        job.job.id != own.job.id
            && watched.iter().all(|it| it.id != job.job.id)
            && Spot::all_in(job.job).any(|it| graph.is_work(it))
    };
    let unwatched: Vec<_> =
        graph.workflow.jobs.iter().map(Spot::job).filter(is_unwatched).collect();
    let is_forgotten = |job: &Spot| {
        let is_last = own.job.needs.iter().all(|id| job.job.needs.contains(id));
        job.condition().is_none() && !job.may_fail() && (is_last || unwatched.len() == 1)
    };
    let job = unwatched.iter().copied().find(is_forgotten)?;
    let source = Source::Here(job);
    let run = graph.end(alert.spot, source, Ending::Failure, world)?;
    if alert.spot.ran(&run) || graph.anyone_hears(source, Ending::Failure) {
        return None;
    }
    let message =
        format!("nobody hears when `{}` fails: this alert does not wait for it", job.title());
    let draft = own
        .draft(Level::Warning, &graph.file, message)
        .fix(format!("add `{}` to `needs`", job.job.id));
    Some(unheard(alert, &job.title(), draft).proved_by(&run))
}

/// A step that tells of its job's failure, in a job that an earlier failure skips.
fn skipped_with_job<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Option<Draft> {
    let own = Spot::job(alert.spot.job);
    let is_general =
        alert.spot.awaits_failure() && !alert.spot.reads().iter().any(|path| path[0] == "steps");
    let (_, world) = alert.heard.first().filter(|_| is_general && !own.is_aftermath())?;
    let own_words = own.job.id.to_lowercase().replace(['-', '_'], " ");
    // "Tell of a failed deploy" has promised no more.
    if is_pull_request(graph.event_of(world)) || has_word(&alert.spot.names(), &own_words) {
        return None;
    }
    let builds_or_tests =
        |it: &Spot| has_word(&it.names(), "build test tests validat* verif*") && !it.may_fail();
    let mut needs = graph.needs(own.job).map(Spot::job).filter(builds_or_tests).map(Source::Here);
    let source = needs.find(|it| !graph.anyone_hears(*it, Ending::Failure))?;
    let message = format!(
        "nobody hears when `{}` fails: `{}` is then skipped, and this alert with it",
        graph.title(source),
        own.title()
    );
    let draft = alert.spot.draft(Level::Warning, &graph.file, message).cause(graph.title(source));
    let draft = draft.fix("move the alert to a job of its own that needs both");
    silent(graph, alert, source, draft)
}

/// A job that is watched for its failure, and whose work has `continue-on-error`.
fn tolerated<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Option<Draft> {
    let own = Spot::job(alert.spot.job);
    let is_only_need =
        |source: &Source| source.spot().is_some_and(|it| own.job.needs == [&*it.job.id]);
    let (source, world) =
        alert.heard.iter().find(|(it, _)| own.awaits_failure() && is_only_need(it))?;
    let mut steps: Vec<_> = Spot::all_in(source.spot()?.job).collect();
    steps.reverse();
    let work = graph.tolerated_work(&steps)?;
    let run = graph
        .play(work, work.ending(Ending::Failure, world))
        .filter(|run| work.ran(run) && !own.ran(run))?;
    let message = format!(
        "nobody hears when `{}` fails: `continue-on-error` keeps its job green",
        work.title()
    );
    let draft = own
        .draft(Level::Warning, &graph.file, message)
        .related(work.first_line(), "this may fail")
        .fix("remove `continue-on-error`, or pass the step's `outcome` on as an output of the job");
    Some(unheard(alert, &work.title(), draft).proved_by(&run))
}

fn unheard(alert: &Alert, failed: &str, draft: Draft) -> Draft {
    draft
        .injected(format!("`{failed}` fails"))
        .promised("someone is told of a failure")
        .happened(format!("`{}` was skipped", alert.spot.title()))
}

fn silent(graph: &Graph, alert: &Alert, source: Source, draft: Draft) -> Option<Draft> {
    let run = alert
        .worlds
        .iter()
        .find_map(|world| graph.end(alert.spot, source, Ending::Failure, world))?;
    Some(unheard(alert, &graph.title(source), draft).endings(graph.table(alert)).proved_by(&run))
}
