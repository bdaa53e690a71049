//! Repositories repeat their steps. One that is just like another is not drilled if it could add nothing.

use std::collections::BTreeMap;

use super::finding::{Finding, Level};
use super::ignores;
use super::rules::harmless_status_fails_step::commits_blindly;
use super::rules::missing_tool_passes_guard::absent_tools;
use super::rules::output_lacks_newline::may_print_file_in_block;
use super::rules::watch_ignores_result::results_asked_for;
use super::step::Checked;
use crate::sweep::{Given, Run, Subject};
use crate::trace::Scenario;
use crate::workflow::{Job, Node, NodeKind};

/// The text of all that a step's result depends on, as far as that is known before it has run. `None` for a step that is always drilled.
pub fn likeness(subject: &Subject, rehearsal: &Run) -> Option<Vec<String>> {
    let (run, job) = (subject.step.as_run()?, subject.job.and_then(Job::as_steps));
    let (source, script) = (&subject.document.source().text, &run.script.raw);
    let texts = [subject.shell(), subject.directory()];
    // The key holds neither the event's payload nor what an expression in these comes to.
    if script.contains("GITHUB_EVENT")
        || texts.iter().flatten().any(|it| it.template.as_literal().is_none())
    {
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

/// A drilled step whose result may stand for others of its likeness.
pub struct Precedent<'a> {
    checked: &'a Checked,
    base: &'a Scenario,
}

impl<'a> Precedent<'a> {
    /// `None` if another step would have findings or a reason of its own. A finding in a repository's script is
    /// reported once, but what is a note here may be a warning among other steps.
    pub fn of(subject: &Subject, checked: &'a Checked, base: &'a Scenario) -> Option<Self> {
        let is_shared = |it: &Finding| it.file != subject.file() && it.level > Level::Note;
        let reads_event = checked.scripts.iter().any(|it| it.contains("GITHUB_EVENT_PATH"));
        let is_general =
            !checked.names_own_line && !reads_event && checked.findings.iter().all(is_shared);
        is_general.then_some(Self { checked, base })
    }

    /// The variables that a step gives to the scripts which this one ran. `None` for a step that needs its own drills.
    pub fn variables(&self, subject: &Subject) -> Option<BTreeMap<String, String>> {
        // An ignore comment silences a script's finding for its own step alone.
        if !self.checked.findings.is_empty()
            && subject.document.source().text.contains(ignores::MARK)
        {
            return None;
        }
        let scripts: Vec<&str> = self.checked.scripts.iter().map(String::as_str).collect();
        if scripts.is_empty() {
            return Some(BTreeMap::new());
        }
        Some(Given::in_rehearsal(&subject.rehearse(subject.aim(self.base))?, &scripts).env)
    }

    /// The result of a step that has the same variables.
    pub fn result(&self) -> Checked {
        Checked {
            status: self.checked.status,
            reason: self.checked.reason.clone(),
            ..Checked::INFERRED
        }
    }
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
