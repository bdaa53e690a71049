//! An alert that waits for an output which a dying step never writes.

use crate::check::finding::Level;
use crate::check::graph::{Alert, Deed, Ending, Graph, Source, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, described, examples};
use crate::sweep::Run;
use crate::trace::{self, Conclusion, Fault, Match, Scenario};

pub const RULE: Rule = Rule {
    name: "alert-needs-dead-output",
    summary: "An alert depends on an output of the step that died",
    why: "The alert is meant to run after a failure, but only if an output says so. A step that dies early or times \
          out has written no output, so the worst failures are the silent ones. The same holds for a scheduled monitor \
          whose probe dies before its verdict. It is a warning.",
    fix: "alert unless the output says that all is well, or also test the step's `outcome`",
    examples: examples!("alert-needs-dead-output"),
    examine: Examine::Workflow(examine),
};

const BAD_NEWS: &str = "fail* broken error* down unhealthy red bad status state result";

const TROUBLE: &str = "fail* broken down unhealthy unreachable stale outage";
/// Each of these starts a shell.
const MOST_CALLS: usize = 3;

/// An output on its way from a script to an alert.
struct Link<'a> {
    writer: Spot<'a>,
    /// Its name in the writer's step.
    name: String,
    /// The alert, or its job.
    reader: Spot<'a>,
}

fn examine(graph: &Graph) -> Vec<Draft> {
    let first = |alert| {
        links(graph, alert).into_iter().find_map(|link| {
            let world =
                after_failure(graph, alert, &link).or_else(|| in_monitor(graph, alert, &link))?;
            drill(graph, alert, &link, &without_outputs(link.writer, &world))
        })
    };
    graph.alerts().iter().filter_map(first).collect()
}

/// The names that follow `CONTEXT.ID.outputs.` in a text.
fn outputs_in<'t>(text: &'t str, owner: Spot) -> Vec<&'t str> {
    let prefix = outputs_of(owner);
    let name =
        |rest: &'t str| rest.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it)).next();
    prefix.iter().flat_map(|prefix| text.split(prefix).skip(1)).filter_map(name).collect()
}

fn outputs_of(owner: Spot) -> Option<String> {
    let context = if owner.step.is_some() { "steps" } else { "needs" };
    Some(format!("{context}.{}.outputs.", owner.id()?))
}

fn links<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Vec<Link<'a>> {
    let from = |writer: Spot<'a>, text: &str, reader: Spot<'a>| {
        let names = outputs_in(text, writer).into_iter();
        let names = names.filter(|_| writer.script().is_some() && !writer.may_fail());
        names.map(|name| Link { writer, name: name.into(), reader }).collect::<Vec<_>>()
    };
    let (spot, job) = (alert.spot, Spot::job(alert.spot.job));
    let mut links: Vec<_> =
        spot.earlier().flat_map(|it| from(it, graph.text(spot), spot)).collect();
    for need in graph.needs(job.job).filter(|it| !Spot::job(it).may_fail()) {
        let read = outputs_in(job.condition().map_or("", |it| &it.raw), Spot::job(need));
        let outputs = need.as_steps().into_iter().flat_map(|it| &it.outputs);
        let values =
            outputs.filter(|it| read.contains(&&*it.name)).filter_map(|it| it.value.as_ref());
        links
            .extend(values.flat_map(|value| {
                Spot::all_in(need).flat_map(move |it| from(it, &value.raw, job))
            }));
    }
    links
}

/// The world in which the alert, told by the output, runs after the writer's failure.
fn after_failure(graph: &Graph, alert: &Alert, link: &Link) -> Option<Scenario> {
    let Link { writer, reader, .. } = *link;
    let source = source_for(alert, writer);
    let (_, world) = alert.heard.iter().find(|(it, _)| *it == source)?;
    let is_bad_news = has_word(&link.name, BAD_NEWS)
        || ["fail", "broken", "error"].iter().any(|it| reader.mentions(it));
    let before = Spot::all_in(writer.job).take_while(|it| *it != alert.spot);
    let is_main_work = before.filter(|it| graph.is_work(*it)).last() == Some(writer);
    let is_asked = reader.reads_of(source.spot()?).iter().any(|path| path.len() == 4);
    (is_asked && reader.is_aftermath() && (is_bad_news || is_main_work && reader.awaits_failure()))
        .then(|| world.clone())
}

/// The scheduled world in which a monitor tells of the trouble that the writer has found.
fn in_monitor<'a>(graph: &Graph<'a>, alert: &Alert<'a>, link: &Link<'a>) -> Option<Scenario> {
    let tells_trouble =
        graph.is_monitor(link.writer.job) && has_word(graph.text(alert.spot), TROUBLE);
    (tells_trouble && !link.reader.is_aftermath()).then_some(())?;
    graph.healthy(&[alert.spot]).find(|it| graph.event_of(it) == "schedule")
}

/// The writer as an alert sees it: a step of its own job, or else a whole job.
fn source_for<'a>(alert: &Alert, writer: Spot<'a>) -> Source<'a> {
    Source::Here(if alert.spot.job.id == writer.job.id { writer } else { Spot::job(writer.job) })
}

fn without_outputs(writer: Spot, world: &Scenario) -> Scenario {
    let prefixes = [writer, Spot::job(writer.job)].map(outputs_of);
    let mut world = world.clone();
    world.set.retain(|(path, _)| !prefixes.iter().flatten().any(|it| path.starts_with(it)));
    world
}

fn is_heard_otherwise(graph: &Graph, alert: &Alert, writer: Spot, ending: Ending) -> bool {
    let hears = |other: &Alert| {
        other.worlds.iter().any(|world| {
            let run = graph.end(
                other.spot,
                source_for(other, writer),
                ending,
                &without_outputs(writer, world),
            );
            run.is_some_and(|run| other.spot.ran(&run))
        })
    };
    let is_later = |other: &&Alert| match other.spot.job.id == writer.job.id {
        true => other.spot.number() > writer.number(),
        false => other.sources.contains(&source_for(other, writer)),
    };
    let others = graph.alerts().iter().filter(|other| other.spot != alert.spot);
    others.filter(is_later).any(hears) || graph.is_heard_outside(ending)
}

fn drill(graph: &Graph, alert: &Alert, link: &Link, world: &Scenario) -> Option<Draft> {
    let Link { writer, ref name, reader } = *link;
    let world = if reader.step.is_some() { &writer.alone(world) } else { world };
    let dies = |deed: &Deed, fault| {
        let place = Some(trace::Place::Step(writer.id()?.into()));
        let target = Match { program: deed.program().into(), place, words: Vec::new() };
        let mut scenario = Scenario { assume_files: true, ..world.clone() };
        scenario.fail.push(trace::Rule { target, sequence: vec![fault] });
        let run =
            graph.play_for_real(writer, scenario, &|step| Some(step.number) == writer.number())?;
        let has_died = |run: &Run| {
            writer.trace(run).is_some_and(|it| {
                it.outcome != Conclusion::Success && !it.outputs.contains_key(name)
            })
        };
        (has_died(&run) && run.trace.unmatched.is_empty() && !reader.ran(&run))
            .then(|| (format!("`{}` {}", deed.name(), described(fault)), run))
    };
    let deeds = graph.deeds(writer);
    let fallible = || deeds.iter().filter(|it| it.profile.can_fail).take(MOST_CALLS);
    let is_silent = |ending| !is_heard_otherwise(graph, alert, writer, ending);
    // A hang counts only where the author has set a limit that it can meet.
    let has_limit = graph.subject(writer)?.has_timeout();
    let by_hang = || {
        let hung = fallible()
            .filter(|it| has_limit && !it.is_limited)
            .find_map(|it| dies(it, Fault::Hang));
        hung.filter(|_| is_silent(Ending::Timeout))
    };
    let failed = fallible().find_map(|it| dies(it, Fault::Exit(it.profile.failure_status)));
    let (injected, run) = failed.filter(|_| is_silent(Ending::Failure)).or_else(by_hang)?;
    let message = format!("if `{}` dies before it writes `{name}`, nobody hears", writer.title());
    let draft = reader
        .draft(Level::Warning, &graph.file, message)
        .related(writer.first_line(), "this writes the output")
        .injected(injected)
        .promised("someone is told when the step goes wrong")
        .happened(format!("`{name}` was not written, and `{}` was skipped", alert.spot.title()));
    let draft = match reader.is_aftermath() {
        true => draft,
        false => draft.fix("start the condition with `always() &&`, and alert unless the output says that all is well"),
    };
    Some(draft.proved_by(&run))
}
