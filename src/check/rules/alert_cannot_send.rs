//! An alert whose own script fails on the day that it is first needed.

use crate::check::finding::Level;
use crate::check::graph::{Alert, Ending, Graph, Source, Spot};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::Run;
use crate::trace::Scenario;

pub const RULE: Rule = Rule {
    name: "alert-cannot-send",
    summary: "An alert breaks when it is first needed",
    why: "An alert runs so seldom that nobody sees it fail. `gh` needs a token, and a checkout or a named repository: \
          without them it is an error. It also refuses a label that does not exist, which is a note.",
    fix: "set `GH_TOKEN: ${{ github.token }}` and `GH_REPO: ${{ github.repository }}` in the step's `env`",
    examples: examples!("alert-cannot-send"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let uses_gh = |alert: &&Alert| {
        alert.spot.script().is_some()
            && graph.deeds(alert.spot).iter().any(|it| it.program() == "gh")
    };
    graph.alerts().iter().filter(uses_gh).filter_map(|alert| drill(graph, alert)).collect()
}

fn drill(graph: &Graph, alert: &Alert) -> Option<Draft> {
    let spot = alert.spot;
    let (source, world) = alert.heard.first()?;
    let needed = graph.end(spot, *source, Ending::Failure, world)?;
    let scenario = Scenario { assume_files: true, ..spot.restored(needed.scenario) };
    let run = graph.play_for_real(spot, scenario, &|step| Some(step.number) == spot.number())?;
    let draft = refusal(graph, spot, &run).or_else(|| label(graph, spot, &run))?;
    let cause = if *source == Source::Run {
        "the watched run".into()
    } else {
        format!("`{}`", graph.title(*source))
    };
    Some(
        draft
            .within(spot)
            .injected(format!("{cause} fails"))
            .promised("someone is told of the failure")
            .proved_by(&run),
    )
}

fn refusal(graph: &Graph, spot: Spot, run: &Run) -> Option<Draft> {
    let step = spot.trace(run)?;
    let call = step
        .calls
        .iter()
        .rfind(|call| call.argv[0] == "gh")
        .filter(|call| call.exit_code != Some(0))?;
    let said = |text| step.log.iter().find(|line| line.text.contains(text));
    // An earlier step that was stood in for may have provided it.
    let provided = |signs: &[&str]| {
        spot.earlier().any(|it| {
            it.uses().is_some_and(|(uses, _)| uses.name.starts_with('.'))
                || signs.iter().any(|sign| graph.text(it).contains(sign))
        })
    };
    let is_hosted =
        spot.legs(run).flat_map(|leg| &leg.runs_on).all(|label| label.starts_with("ubuntu-"));
    let (lacks, line) = match (said("set the GH_TOKEN"), said("not a git repository")) {
        (Some(line), _) if !provided(&["gh auth", "_TOKEN="]) => ("token", line),
        (_, Some(line)) if !provided(&["clone", "git init", "GH_REPO=", "repository:"]) => {
            ("repository", line)
        }
        _ => return None,
    };
    let level = if is_hosted { Level::Error } else { Level::Warning };
    let message = format!("this alert cannot be sent: `gh` has no {lacks}");
    Some(
        Draft::new(level, &graph.file, call.line?, message)
            .happened(format!("`gh` refused: {}", line.text)),
    )
}

fn label(graph: &Graph, spot: Spot, run: &Run) -> Option<Draft> {
    let call = spot
        .trace(run)?
        .calls
        .iter()
        .find(|call| call.argv.starts_with(&["gh", "issue", "create"].map(String::from)))?;
    let label =
        call.argv.iter().skip_while(|word| !matches!(word.as_str(), "--label" | "-l")).nth(1)?;
    let draft = Draft::new(
        Level::Note,
        &graph.file,
        call.line?,
        format!("no issue is filed unless the label `{label}` exists"),
    )
    .happened("`gh issue create` asked for a label that this workflow does not create")
    .fix("run `gh label create NAME --force` first");
    (!graph.workflow.source.text.contains("label create")).then_some(draft)
}
