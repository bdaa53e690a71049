//! The findings that a repository already had, so that only new ones fail it.

use std::fs;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::finding::{CheckReport, Finding, Level};
use super::{ignores, sources};
use crate::replace::replace_file;
use crate::workflow::yaml::invalid;
use crate::{Error, Result};

pub const BASELINE_FILE: &str = ".github/stepdrill-baseline.json";

/// A finding as the baseline knows it: by the text of its line, not by the number.
///
/// ```
/// let report = stepdrill::run_check("workflows-under-test/retry-ends-green/fixed.yml")?;
/// let gone: Vec<_> = report.stale.iter().map(|it| (&it.file, &it.rule)).collect();
/// assert!(gone.is_empty(), "the baseline still lists {gone:?}");
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct KnownFinding {
    /// Its file, relative to the repository.
    pub file: String,
    /// The job's key.
    pub job: Option<String>,
    /// The rule's name.
    pub rule: String,
    /// The guilty line, with single spaces.
    pub code: String,
}

impl KnownFinding {
    pub(crate) fn of(finding: &Finding) -> Self {
        let line = finding.lines.get(finding.line).unwrap_or_default();
        let code = ignores::split_comment(line).map_or(line, |(code, _)| code);
        Self {
            file: finding.file.clone(),
            job: finding.job.clone(),
            rule: finding.rule.into(),
            // A key gains or loses its dash when another is put before it.
            code: code.split_whitespace().skip_while(|it| *it == "-").collect::<Vec<_>>().join(" "),
        }
    }

    fn is_same_but_for_job(&self, other: &Self) -> bool {
        (&self.file, &self.rule, &self.code) == (&other.file, &other.rule, &other.code)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    format: u32,
    findings: Vec<KnownFinding>,
}

impl Baseline {
    /// A repository without the file has an empty baseline.
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(BASELINE_FILE);
        if !path.exists() {
            return Ok(Self { format: 1, findings: Vec::new() });
        }
        let text = sources::read_inside(root, BASELINE_FILE)?;
        let unreadable = |error: serde_json::Error| {
            let message = format!("{error}; mend it, or delete it and use --update-baseline");
            invalid(&path, error.line() as u32, message)
        };
        match serde_json::from_str(&text).map_err(unreadable)? {
            baseline @ Self { format: 1, .. } => Ok(baseline),
            Self { format, .. } => {
                Err(invalid(&path, 1, format!("this stepdrill reads format 1, not {format}")))
            }
        }
    }

    /// Takes the known findings out of the report, one for each entry. An entry that is left over is
    /// stale if `was_sought` says that this check would have found it.
    pub fn apply(&self, report: &mut CheckReport, was_sought: impl Fn(&KnownFinding) -> bool) {
        let mut left = self.findings.clone();
        // The job tells copies of a line apart, and the second round lets it be renamed.
        for is_same in [KnownFinding::eq, KnownFinding::is_same_but_for_job] {
            let is_known = |finding: &mut Finding| {
                let known = KnownFinding::of(finding);
                let entry = left.iter().position(|it| is_same(it, &known));
                entry.filter(|_| finding.level > Level::Note).map(|at| left.remove(at)).is_some()
            };
            report.baselined += report.findings.extract_if(.., is_known).count();
        }
        left.retain(was_sought);
        report.stale = left;
    }

    /// Drops the report's stale entries and takes in its errors and warnings. Entries that the
    /// check did not look for stay.
    pub fn update(&mut self, report: &mut CheckReport) {
        for stale in report.stale.drain(..) {
            if let Some(at) = self.findings.iter().position(|entry| *entry == stale) {
                self.findings.remove(at);
            }
        }
        for finding in report.findings.extract_if(.., |it| it.level > Level::Note) {
            self.findings.push(KnownFinding::of(&finding));
            report.baselined += 1;
        }
        self.findings.sort();
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        let (folder, path) = (root.join(".github"), root.join(BASELINE_FILE));
        fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        sources::require_inside(root, if path.exists() { &path } else { &folder })?;
        let json = serde_json::to_string_pretty(self).map_err(io::Error::from);
        json.and_then(|json| replace_file(&path, &(json + "\n"))).map_err(Error::io(&path))
    }
}
