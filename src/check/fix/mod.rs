//! Repairs the mechanical findings. The text only proposes a patch, and drills of the patched text decide.

mod counter;
mod edit;
mod exhaustion;
mod file;
mod gate;
mod next_attempt;
mod proof;
#[cfg(test)]
mod properties;
mod search;
mod statement;
mod status;
mod text;
mod version;

use std::collections::BTreeMap;

use rayon::prelude::*;

use self::file::Rewrite;
use self::search::Repair;
use self::version::Version;
use super::finding::{CheckReport, Finding, Level};
use super::rules::{http_error_ignored, pipe_hides_failure};
use super::{Request, config};
use crate::Result;
use crate::workflow::Chosen;

/// What can be repaired, and what cannot. Nothing is written until [`write`](Self::write).
pub struct Repairs {
    /// The check without the findings that are repaired.
    pub left: CheckReport,
    verdicts: Vec<(Finding, Verdict)>,
    rewrites: Vec<Rewrite>,
}

enum Verdict {
    Fixed,
    Declined(Refusal),
    /// The change is plain, but fakes cannot show it to be safe, for this reason.
    Suggested(&'static str),
}

/// Why a patch is not offered, as the end of a sentence.
struct Refusal(String);

impl<T: ToString> From<T> for Refusal {
    fn from(reason: T) -> Self {
        Self(reason.to_string())
    }
}

type Tried<T> = std::result::Result<T, Refusal>;

fn require(holds: bool, otherwise: &str) -> Tried<()> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Repairs {
    pub fn of(request: &Request, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Self> {
        let (mut verdicts, mut rewrites) = (Vec::new(), Vec::new());
        let left = request.run_with(progress, |chosen, label, report| {
            let settings = config::settings(chosen.repository.root(), &request.options)?;
            let mut by_file: BTreeMap<String, Vec<Finding>> = BTreeMap::new();
            for finding in report.findings.extract_if(.., |it| it.level > Level::Note) {
                by_file.entry(finding.file.clone()).or_default().push(finding);
            }
            let mend =
                |(file, findings): (String, _)| mend_file(chosen, &settings, &file, findings);
            for (rewrite, judged) in by_file.into_par_iter().map(mend).collect::<Vec<_>>() {
                rewrites.extend(rewrite.map(|it| it.within(label)));
                for (mut finding, verdict) in judged {
                    finding.repository = label.map(String::from);
                    if !matches!(verdict, Some(Verdict::Fixed)) {
                        report.findings.push(finding.clone());
                    }
                    verdicts.extend(verdict.map(|verdict| (finding, verdict)));
                }
            }
            Ok(())
        })?;
        Ok(Self { left, verdicts, rewrites })
    }

    pub fn is_empty(&self) -> bool {
        self.rewrites.is_empty()
    }

    pub fn write(&self) -> Result<()> {
        self.rewrites.iter().try_for_each(Rewrite::write)
    }
}

/// Each repair is proved on top of those before it.
fn mend_file(
    chosen: &Chosen,
    settings: &super::Settings,
    file: &str,
    mut findings: Vec<Finding>,
) -> (Option<Rewrite>, Vec<(Finding, Option<Verdict>)>) {
    let mut verdicts: Vec<_> =
        findings.extract_if(.., |it| Repair::of(it).is_none()).map(suggest).collect();
    findings.sort_by_key(Repair::of);
    let mut rewrite = None;
    match Version::read(chosen, settings, file) {
        Ok(original) => {
            let mut version = original.clone();
            while !findings.is_empty() {
                let mut declined = Vec::new();
                for finding in std::mem::take(&mut findings) {
                    match search::mend(&original, &version, &finding) {
                        Ok(mended) => {
                            version = mended;
                            // This repair may be what an earlier one in the same step lacked.
                            let is_near = |(it, _): &mut (Finding, _)| {
                                (&it.job, it.step) == (&finding.job, finding.step)
                            };
                            findings.extend(declined.extract_if(.., is_near).map(|(it, _)| it));
                            verdicts.push((finding, Some(Verdict::Fixed)));
                        }
                        Err(refusal) => declined.push((finding, Some(Verdict::Declined(refusal)))),
                    }
                }
                verdicts.extend(declined);
            }
            rewrite = Rewrite::new(chosen.repository.root(), file, &original.text, &version.text);
        }
        Err(Refusal(reason)) => {
            let decline = |it| (it, Some(Verdict::Declined(reason.as_str().into())));
            verdicts.extend(findings.into_iter().map(decline));
        }
    }
    verdicts.sort_by_key(|(finding, _)| finding.line);
    (rewrite, verdicts)
}

fn suggest(finding: Finding) -> (Finding, Option<Verdict>) {
    let risks = [
        (pipe_hides_failure::RULE.name, "a real tool in a pipe may fail harmlessly"),
        (http_error_ignored::RULE.name, "the real server may answer with an error on purpose"),
    ];
    let risk = risks.into_iter().find(|(rule, _)| *rule == finding.rule);
    (finding, risk.map(|(_, risk)| Verdict::Suggested(risk)))
}
