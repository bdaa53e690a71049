//! A check as a GitHub runner takes it: annotations, and Markdown for the step's summary.

use super::{described, fenced, path_of};
use crate::check::{Finding, Level, View};
use crate::trace::{counted, visible};

/// GitHub drops a step's whole summary above 1 MiB, and the step may write more than ours.
const MOST_BYTES: usize = 500_000;

/// A workflow command for each finding, then the summary.
pub fn annotations(view: View) -> String {
    let annotation = |finding: &Finding| {
        let command = match finding.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        let path = visible(&path_of(view, finding));
        // The log shows only the message, so it names the place again.
        let message = format!("{path}:{}: {}", finding.line, described(finding));
        format!(
            "::{command} file={},line={},title={}::{}\n",
            property(&path),
            finding.line,
            property(&format!("stepdrill: {}", finding.rule)),
            data(&message)
        )
    };
    gravest_first(view).into_iter().map(annotation).chain([view.summary()]).collect()
}

pub fn step_summary(view: View) -> String {
    let mut page = format!("## stepdrill\n\n{}\n", fenced("text", &view.summary()));
    let findings = gravest_first(view);
    for (shown, finding) in findings.iter().enumerate() {
        let block = fenced("text", &finding.to_string());
        if page.len() + block.len() > MOST_BYTES {
            let rest = counted(findings.len() - shown, "more finding");
            return format!("{page}The log has {rest}.\n");
        }
        page.extend([&block, "\n"]);
    }
    page
}

/// GitHub shows only the first few annotations of a step.
fn gravest_first(view: View<'_>) -> Vec<&Finding> {
    let mut findings: Vec<_> = view.findings().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    findings
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
