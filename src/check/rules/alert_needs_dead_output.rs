//! An alert that waits for an output which a dying step never writes.

use crate::check::finding::Level;
use crate::check::graph::{Alert, Ending, Graph, Source, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::Run;
use crate::trace::{self, Fault, Match, Scenario};

pub const RULE: Rule = Rule {
    name: "alert-needs-dead-output",
    summary: "An alert depends on an output of the step that died",
    why: "The alert is meant to run after a failure, but only if an output says so. A step that dies early has written \
          no output, so the worst failures are the silent ones. It is a warning.",
    fix: "alert unless the output says that all is well, or also test the step's `outcome`",
    examples: examples!("alert-needs-dead-output"),
    examine: Examine::Workflow(examine),
};

const BAD_NEWS: &str = "fail* broken error* down unhealthy red bad status state result";

fn examine(graph: &Graph) -> Vec<Draft> {
    let first = |alert: &Alert| {
        alert.heard.iter().find_map(|(source, world)| drill(graph, alert, source.spot()?, world))
    };
    graph.alerts().iter().filter_map(first).collect()
}

fn drill(graph: &Graph, alert: &Alert, writer: Spot, world: &Scenario) -> Option<Draft> {
    let (spot, source) = (alert.spot, Source::Here(writer));
    let output = spot
        .reads_of(writer)
        .into_iter()
        .find(|path| path.len() == 4 && writer.script().is_some())?;
    let is_bad_news = has_word(&output[3], BAD_NEWS)
        || ["fail", "broken", "error"].iter().any(|it| spot.mentions(it));
    let is_main_work = spot.earlier().find(|it| graph.is_work(*it)) == Some(writer);
    if !spot.is_aftermath()
        || writer.may_fail()
        || !(is_bad_news || is_main_work && spot.awaits_failure())
    {
        return None;
    }
    let prefix = output[..3].join(".") + ".";
    let mut world = writer.alone(world);
    world.set.retain(|(path, _)| !path.starts_with(&prefix));
    let is_heard_by = |other: &Alert| {
        let is_later = other.spot.job.id == spot.job.id;
        match is_later {
            true => graph
                .end(other.spot, source, Ending::Failure, &world)
                .is_some_and(|run| other.spot.ran(&run)),
            false => other.heard.iter().any(|(it, _)| *it == Source::Here(Spot::job(spot.job))),
        }
    };
    if graph.alerts().iter().any(is_heard_by) {
        return None;
    }
    let (call, run) =
        graph.deeds(writer).iter().filter(|it| it.profile.can_fail).take(3).find_map(|deed| {
            let target = Match {
                program: deed.program().into(),
                place: Some(trace::Place::Step(output[1].clone())),
                words: Vec::new(),
            };
            let mut scenario = Scenario { assume_files: true, ..world.clone() };
            scenario.fail.push(trace::Rule {
                target,
                sequence: vec![Fault::Exit(deed.profile.failure_status)],
            });
            let run = graph
                .play_for_real(spot, scenario, &|step| Some(step.number) == writer.number())?;
            let died = |run: &Run| {
                writer.trace(run).is_some_and(|it| {
                    it.outcome == trace::Conclusion::Failure && !it.outputs.contains_key(&output[3])
                })
            };
            (died(&run) && run.trace.unmatched.is_empty() && !spot.ran(&run))
                .then(|| (deed.name(), run))
        })?;
    let message =
        format!("if `{}` dies before it writes `{}`, nobody hears", writer.title(), output[3]);
    let draft = spot
        .draft(Level::Warning, &graph.file, message)
        .related(writer.first_line(), "this writes the output")
        .injected(format!("`{call}` fails"))
        .promised("the alert runs even after a failure")
        .happened(format!("`{}` was empty, and `{}` was skipped", output.join("."), spot.title()));
    Some(draft.proved_by(&run))
}
