//! Repositories repeat their steps. One that is just like another is not drilled if it could add nothing.

use super::rules::harmless_status_fails_step::commits_blindly;
use super::rules::missing_tool_passes_guard::absent_tools;
use super::rules::output_lacks_newline::may_print_file_in_block;
use super::rules::watch_ignores_result::results_asked_for;
use crate::sweep::{Given, Run, Subject};
use crate::workflow::{Job, Node, NodeKind};

/// The text of all that a step's result depends on. `None` for a step that is always drilled.
pub fn likeness(subject: &Subject, rehearsal: &Run) -> Option<Vec<String>> {
    let (run, job) = (subject.step.as_run()?, subject.job.and_then(Job::as_steps));
    let (source, script) = (&subject.document.source().text, &run.script.raw);
    // The key does not hold the event's payload.
    if script.contains("GITHUB_EVENT") {
        return None;
    }
    let written = |node: &Node| match &node.kind {
        NodeKind::Text(text) => text.raw.clone(),
        _ => source.get(node.place.span.clone()).unwrap_or_default().to_owned(),
    };
    // A script of the repository may read any variable that the file sets.
    let matters = |name: &str| {
        script.contains(name)
            || script.contains('/')
            || name.starts_with("GH_")
            || name == "GITHUB_TOKEN"
    };
    let own = subject.env_maps().flat_map(Node::entries).filter(|(name, _)| matters(&name.raw));
    let mut key = vec![script.clone()];
    key.extend(own.map(|(name, value)| format!("{}={}", name.raw, written(value))));
    let given = Given::in_rehearsal(rehearsal, &[script]);
    key.extend(given.env.into_iter().map(|(name, value)| format!("{name}={value}")));
    key.push(given.script);

    let texts = [subject.shell(), subject.directory()];
    key.extend(texts.map(|text| text.map(|text| text.raw.clone()).unwrap_or_default()));
    key.push(subject.step.timeout_minutes.as_ref().map(written).unwrap_or_default());
    key.push(context(subject));
    // An action's step has no job.
    if let Some(job) = job {
        let nodes = [Some(&job.runs_on), job.container.as_ref(), job.timeout_minutes.as_ref()];
        key.extend(nodes.map(|node| node.map(written).unwrap_or_default()));
        if written(&job.runs_on).contains("${{") {
            key.push(format!("{} {}", subject.file(), subject.job?.id));
        }
    }
    Some(key)
}

/// What the rules read around a step to decide whether it has a finding. A step with a note excuses no other, so
/// what only sets a level need not be here.
fn context(subject: &Subject) -> String {
    let role = (
        subject.may_fail(),
        subject.is_aftermath(),
        subject.is_sideline(),
        subject.follows_failure(),
    );
    let place = (subject.neighbours().1.is_empty(), subject.has_whole_history());
    let file = may_print_file_in_block(subject).then(|| subject.file());
    let switches: Vec<_> =
        subject.switches().iter().map(|it| (subject.file(), it.condition.place.line)).collect();
    format!(
        "{:?}",
        (
            role,
            place,
            file,
            switches,
            absent_tools(subject),
            commits_blindly(subject),
            results_asked_for(subject)
        )
    )
}
