//! Finds broken failure paths with no test written: every step is explored, and then each rule drills it.

mod finding;
mod rule;
mod rules;
mod sameness;
mod step;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub use finding::{CheckReport, Finding, Level, Related, StepReport, StepStatus};
pub use rule::Rule;
pub use rules::RULES;

use self::sameness::CleanSteps;
use crate::Result;
use crate::sweep::Subject;
use crate::trace::Scenario;
use crate::workflow::{Document, Repository};

/// Checks these files of a repository. `base` holds what the user has given for every drill, and `progress` hears how
/// many steps of how many are done.
pub fn check_files(
    repository: &Repository,
    files: &[PathBuf],
    base: &Scenario,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<CheckReport> {
    let mut report = CheckReport::default();
    let mut documents: Vec<Arc<Document>> = Vec::new();
    for loaded in files.par_iter().map(|file| repository.load(file)).collect::<Vec<_>>() {
        match loaded {
            Ok(document) => documents.push(document),
            Err(error) => {
                report.findings.push(rules::invalid_workflow::finding(repository, error)?)
            }
        }
    }
    let subjects: Vec<Subject> =
        documents.iter().flat_map(|document| Subject::all(repository, document)).collect();
    let (clean, done) = (CleanSteps::default(), AtomicUsize::new(0));
    let checked: Vec<_> = subjects
        .par_iter()
        .with_max_len(1)
        .map(|subject| {
            let checked = clean.check(*subject, base);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, subjects.len());
            checked
        })
        .collect();
    for (subject, checked) in subjects.iter().zip(checked) {
        let checked = checked?;
        report.steps.extend((!subject.is_retry_action()).then(|| checked.report(subject)));
        report.findings.extend(checked.findings);
    }
    merge_causes(&mut report.findings);
    Ok(report)
}

/// Sorts the findings, and keeps one for each cause: the gravest, and of those the first.
fn merge_causes(findings: &mut Vec<Finding>) {
    findings.sort_by(|a, b| (b.level, &a.file, a.line).cmp(&(a.level, &b.file, b.line)));
    let mut seen = HashSet::new();
    findings.retain(|it| seen.insert((it.rule, it.file.clone(), it.cause.clone().ok_or(it.line))));
    findings.sort_by(|a, b| (&a.file, a.line, a.rule).cmp(&(&b.file, b.line, b.rule)));
}
