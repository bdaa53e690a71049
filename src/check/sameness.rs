//! Repositories repeat their steps. One that is just like a step with nothing wrong is not drilled again.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use super::finding::StepStatus;
use super::step::{Checked, check_step};
use crate::Result;
use crate::sweep::Subject;
use crate::trace::Scenario;
use crate::workflow::{Job, Node, NodeKind};

#[derive(Default)]
pub struct CleanSteps(Mutex<HashSet<Vec<String>>>);

impl CleanSteps {
    pub fn check(&self, subject: Subject, base: &Scenario) -> Result<Checked> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = likeness(&subject);
        if key.as_ref().is_some_and(|key| known().contains(key)) {
            return Ok(Checked::CLEAN);
        }
        let checked = check_step(subject, base)?;
        if checked.findings.is_empty() && checked.status == StepStatus::Drilled {
            known().extend(key);
        }
        Ok(checked)
    }
}

/// The text of all that a step's result depends on. `None` where that may include its place in its job.
fn likeness(subject: &Subject) -> Option<Vec<String>> {
    let (run, job) = (subject.step.as_run()?, subject.job.and_then(Job::as_steps)?);
    let source = &subject.document.source().text;
    let written = |node: &Node| match &node.kind {
        NodeKind::Text(text) => text.raw.clone(),
        _ => source.get(node.place.span.clone()).unwrap_or_default().to_owned(),
    };
    let mut key = vec![run.script.raw.clone()];
    let mentioned = |name: &str| {
        run.script.raw.contains(name) || name.starts_with("GH_") || name == "GITHUB_TOKEN"
    };
    let entries = subject
        .env_maps()
        .flat_map(Node::entries)
        .filter(|(name, _)| mentioned(&name.raw) || run.script.raw.contains('/'));
    key.extend(entries.map(|(name, value)| format!("{}={}", name.raw, written(value))));
    // Earlier steps, inputs and matrices decide what an expression or a variable holds.
    if key[0].contains(['$', '`']) || run.script.raw.contains("if ") {
        return None;
    }
    let texts = [subject.shell(), subject.directory()];
    key.extend(texts.map(|text| text.map(|text| text.raw.clone()).unwrap_or_default()));
    key.extend(
        [Some(&job.runs_on), job.container.as_ref()]
            .map(|node| node.map(written).unwrap_or_default()),
    );
    key.push(format!(
        "{} {} {}",
        subject.may_fail(),
        subject.has_timeout(),
        subject.is_aftermath()
    ));
    if written(&job.runs_on).contains("${{") {
        key.push(format!("{} {}", subject.file(), subject.job?.id));
    }
    Some(key)
}
