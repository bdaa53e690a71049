//! A message whose JSON is spoilt by a quote in the text that is pasted into it.

use crate::check::finding::Level;
use crate::check::graph::{Alert, Graph, Spot};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes;
use crate::sweep::Run;
use crate::trace::{self, Match, Scenario};

pub const RULE: Rule = Rule {
    name: "alert-breaks-on-quote",
    summary: "A quote in a commit message or a title spoils an alert's JSON",
    why: "Text that is pasted between quotes is only JSON until it holds a quote itself, as the subject of every \
          `git revert` does. The service then rejects the message. It is a warning.",
    fix: "build the body with `jq -n --arg`, or insert the value with `toJSON()`",
    examples: examples!("alert-breaks-on-quote"),
    examine: Examine::Workflow(examine),
};

const PLAIN: &str = "Revert tidying";
const QUOTED: &str = "Revert \"tidying\"";
/// The text that people write, under `github.event`.
const FREE_TEXT: [&str; 11] = [
    "head_commit.message",
    "pull_request.title",
    "pull_request.body",
    "issue.title",
    "issue.body",
    "comment.body",
    "discussion.title",
    "release.name",
    "release.body",
    "workflow_run.display_title",
    "workflow_run.head_commit.message",
];

fn examine(graph: &Graph) -> Vec<Draft> {
    graph.alerts().iter().filter_map(|alert| drill(graph, alert)).collect()
}

fn drill(graph: &Graph, alert: &Alert) -> Option<Draft> {
    let spot = alert.spot;
    let text = graph.text(Spot::job(spot.job));
    let paths: Vec<_> = FREE_TEXT
        .iter()
        .map(|it| format!("github.event.{it}"))
        .filter(|it| text.contains(it))
        .collect();
    let deeds = graph.deeds(spot);
    let prints_subject = |word: &String| ["%s", "%B", "oneline"].iter().any(|it| word.contains(it));
    let logs =
        deeds.iter().filter(|it| it.program() == "git" && it.argv.iter().any(prints_subject));
    let logs: Vec<_> = logs
        .map(|it| Match {
            program: "git".into(),
            place: Some(trace::Place::Line(it.line)),
            words: Vec::new(),
        })
        .collect();
    if paths.is_empty() && logs.is_empty() {
        return None;
    }
    let world = alert.heard.first().map(|(_, world)| world).or(alert.worlds.first())?;
    let with = |subject: &str| {
        let mut scenario: Scenario = world.clone();
        scenario.set.extend(paths.iter().map(|path| (path.clone(), subject.into())));
        scenario.reply.extend(
            logs.iter()
                .map(|it| trace::Rule { target: it.clone(), sequence: vec![subject.into()] }),
        );
        graph.play_step(spot, &scenario)
    };
    let run = with(QUOTED)?;
    let line =
        spoilt(&run).filter(|_| with(PLAIN).is_some_and(|plain| spoilt(&plain).is_none()))?;
    let draft = Draft::new(
        Level::Warning,
        &graph.file,
        line,
        "a quote in the text spoils this message's JSON",
    )
    .within(spot)
    .injected(format!(
        "{} is `{QUOTED}`",
        paths.first().map_or("the commit's subject".into(), |it| format!("`{it}`"))
    ))
    .promised("the message is delivered")
    .happened("its body was not valid JSON");
    Some(draft.proved_by(&run))
}

/// The line that sends broken JSON.
fn spoilt(run: &Run) -> Option<u32> {
    let step = run.step();
    let is_broken = |call: &&trace::Call| {
        fakes::request(&call.argv, call.stdin.as_deref()).is_some_and(|it| it.has_broken_json())
    };
    let is_broken_input = |(name, value): (&String, &String)| {
        name.contains("payload")
            && value.trim_start().starts_with('{')
            && json5::from_str::<serde::de::IgnoredAny>(value).is_err()
    };
    step.calls.iter().find(is_broken).and_then(|call| call.line).or(step
        .with
        .iter()
        .any(is_broken_input)
        .then_some(step.line))
}
