//! Checking one step: explore it, then let each rule drill it.

use super::finding::{Finding, StepReport, StepStatus};
use super::rule::{Examine, Rule};
use super::rules::RULES;
use crate::sweep::{Coverage, Study, Subject};
use crate::trace::Scenario;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub status: StepStatus,
    pub reason: Option<String>,
    pub inferred: bool,
    /// Whether the reason may name a line of the step.
    pub names_own_line: bool,
    /// The text of each of the repository's scripts that it ran.
    pub scripts: Vec<String>,
}

impl Checked {
    pub const INFERRED: Self = Self {
        findings: Vec::new(),
        status: StepStatus::Drilled,
        reason: None,
        inferred: true,
        names_own_line: false,
        scripts: Vec::new(),
    };

    pub fn report(&self, subject: &Subject) -> StepReport {
        StepReport {
            repository: None,
            file: subject.file(),
            job: subject.job.map(|job| job.id.clone()),
            step: subject.step.number,
            line: subject.step.place.line,
            status: self.status,
            reason: self.reason.clone(),
            inferred: self.inferred,
        }
    }
}

/// Whether any rule, on reading a sketch, asks for a run.
pub fn has_suspect(sketch: &Study) -> bool {
    let retries = sketch.retries();
    let asks = |rule: &&Rule| {
        let Examine::Step(examine) = rule.examine else { return false };
        !examine(sketch, &retries).is_empty() || sketch.wants_run()
    };
    // What the retry rules ask for depends on how the unharmed run went.
    !retries.is_empty() || RULES.iter().any(asks)
}

/// Fails only where no step could be drilled, as without a sandbox.
pub fn check_step(subject: Subject, base: &Scenario) -> Result<Checked> {
    let not_drilled = |status, reason| {
        Ok(Checked {
            status,
            reason: Some(reason),
            inferred: false,
            names_own_line: true,
            ..Checked::INFERRED
        })
    };
    let study = match Study::of(subject, base) {
        Ok(study) => study,
        Err(Error::Unsupported(reason)) => return not_drilled(StepStatus::Unsupported, reason),
        Err(error @ Error::Sandbox(_)) => return Err(error),
        Err(error) => return not_drilled(StepStatus::Inconclusive, error.to_string()),
    };
    let (retries, job) = (study.retries(), subject.job.map(|job| job.id.as_str()));
    let mut findings: Vec<Finding> = Vec::new();
    for rule in RULES {
        let Examine::Step(examine) = rule.examine else { continue };
        for draft in examine(&study, &retries) {
            let finding = draft.finish(rule, job, Some(subject.step.number));
            // One line has one cause, and the rules come in the order in which they explain it best.
            if !findings.iter().any(|known| {
                (&known.file, known.line) == (&finding.file, finding.line)
                    && known.level >= finding.level
            }) {
                findings.push(finding);
            }
        }
    }
    let coverage = study.coverage();
    let names_own_line = matches!(coverage, Coverage::Partial { in_step: true, .. });
    let (status, reason) = match coverage {
        Coverage::Whole => (StepStatus::Drilled, None),
        Coverage::Partial { reason, .. } => (StepStatus::Partial, Some(reason)),
        Coverage::Inconclusive(reason) => (StepStatus::Inconclusive, Some(reason)),
    };
    let scripts = study.scripts[1..].iter().map(|script| script.text.clone()).collect();
    Ok(Checked { findings, status, reason, inferred: false, names_own_line, scripts })
}
