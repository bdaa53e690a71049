//! What a step's shell would be started with, found without starting it.

use std::collections::BTreeMap;

use super::Subject;
use crate::runner;
use crate::trace::Scenario;

#[derive(PartialEq)]
pub struct Given {
    /// With its expressions filled in.
    pub script: String,
    pub env: BTreeMap<String, String>,
}

impl Given {
    /// `None` unless the scenario, which is aimed at the subject, starts a shell that can be drilled.
    pub fn to(subject: &Subject, scenario: &Scenario) -> Option<Self> {
        subject.step.as_run().filter(|_| scenario.replace_step.is_empty())?;
        let mut trace = runner::rehearse(subject.repository, subject.document, scenario).ok()?;
        let step = trace.jobs.pop()?.steps.pop()?;
        Some(Self { script: step.script?, env: step.env })
    }

    /// Without the variables that none of these scripts names.
    pub fn read_by(mut self, scripts: &[&str]) -> Self {
        let is_named = |name: &str| scripts.iter().any(|script| script.contains(name));
        self.env.retain(|name, _| is_named(name) || self.script.contains(name));
        self
    }
}
