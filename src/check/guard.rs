//! From all that the rules found to what a team wants to hear: ignores, levels and the baseline.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;
use std::path::Path;

use super::baseline::{Baseline, KnownFinding};
use super::finding::{CheckReport, Finding, StepReport, StepStatus};
use super::ignores::{self, Commented};
use super::settings::Settings;
use super::sources::Sources;
use crate::workflow::{Chosen, Repository};

pub struct Guard<'a> {
    /// The files that were checked. It is not whole in a shard.
    pub chosen: &'a Chosen,
    pub settings: &'a Settings,
}

impl Guard<'_> {
    pub fn sift(&self, report: &mut CheckReport) {
        let mut sources = Sources::new(self.repository().root());
        let checked: BTreeSet<String> = self.chosen.files.iter().map(|it| self.name(it)).collect();
        let mut files: BTreeSet<String> = checked.iter().cloned().chain(self.scripts()).collect();
        files.extend(report.findings.iter().map(|finding| finding.file.clone()));
        let loaded: Vec<_> = (files.iter())
            .map(|file| (file, sources.lines(file)))
            .filter(|(_, lines)| lines.numbered().any(|(_, text)| text.contains(ignores::MARK)))
            .map(|(file, lines)| (file, lines, self.repository().load(self.path(file)).ok()))
            .collect();
        let commented: Vec<_> = (loaded.iter())
            .map(|(file, lines, document)| Commented {
                file,
                lines: lines.clone(),
                document: document.as_deref(),
                is_fully_checked: match checked.contains(*file) {
                    true => document.is_some(),
                    false => self.has_drilled_script(file, &report.steps),
                },
            })
            .collect();
        ignores::apply(report, &commented);
        let findings = std::mem::take(&mut report.findings).into_iter();
        report.findings = findings.filter_map(|it| self.settings.present(it)).collect();
        merge(&mut report.findings, |it| (it.line, it.message.clone()));
        for finding in &mut report.findings {
            finding.lines = sources.lines(&finding.file);
        }
    }

    pub fn subtract(&self, baseline: &Baseline, report: &mut CheckReport) {
        let steps = report.steps.clone();
        baseline.apply(report, |entry| self.has_sought(entry, &steps));
    }

    fn has_sought(&self, entry: &KnownFinding, steps: &[StepReport]) -> bool {
        let path = self.path(&entry.file);
        if !self.chosen.files.contains(&path) {
            return self.chosen.is_whole && !path.exists()
                || self.has_drilled_script(&entry.file, steps);
        }
        let gave_up = |step: &StepReport| {
            (&step.file, &step.job) == (&entry.file, &entry.job) && !step.status.has_run()
        };
        self.repository().load(path).is_ok() && !steps.iter().any(gave_up)
    }

    /// Any step may run a script, so only a check of them all can say that nothing is wrong with it.
    fn has_drilled_script(&self, script: &str, steps: &[StepReport]) -> bool {
        let name = script.rsplit('/').next().unwrap_or(script);
        let may_run_it = |step: &StepReport| {
            let document = self.repository().load(self.path(&step.file));
            document.map_or(true, |document| document.source().text.contains(name))
        };
        self.chosen.is_whole
            && !steps.iter().any(|step| step.status != StepStatus::Drilled && may_run_it(step))
    }

    /// The shell scripts that may hold an idle ignore.
    fn scripts(&self) -> Vec<String> {
        let is_script = |path: &Path| path.extension().is_some_and(|it| it == "sh" || it == "bash");
        // A folder without `.github` may be a home directory.
        match self.chosen.is_whole && self.path(".github").is_dir() {
            true => self.repository().files(is_script).iter().map(|it| self.name(it)).collect(),
            false => Vec::new(),
        }
    }

    fn repository(&self) -> &Repository {
        &self.chosen.repository
    }

    fn path(&self, file: &str) -> std::path::PathBuf {
        self.repository().root().join(file)
    }

    fn name(&self, path: &Path) -> String {
        self.repository().relative(path).to_string_lossy().into()
    }
}

/// Keeps one finding for each cause. This comes last, so that ignoring or mending the line that is
/// shown neither hides the others nor makes them new.
pub fn merge_causes(findings: &mut Vec<Finding>) {
    merge(findings, |it| it.cause.clone().ok_or(it.line));
}

/// Sorts the findings, and keeps one of a rule in a file for each key: the gravest, and of those the first.
fn merge<K: Hash + Eq>(findings: &mut Vec<Finding>, key: impl Fn(&Finding) -> K) {
    findings.sort_by(|a, b| (b.level, &a.file, a.line).cmp(&(a.level, &b.file, b.line)));
    let mut seen = HashSet::new();
    findings.retain(|it| seen.insert((it.rule, it.file.clone(), key(it))));
    findings.sort_by(|a, b| (&a.file, a.line, a.rule).cmp(&(&b.file, b.line, b.rule)));
}
