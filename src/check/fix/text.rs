//! What `--fix` and `--diff` print.

use super::{Refusal, Repairs, Verdict};
use crate::check::excerpt::located;
use crate::check::{Finding, View};
use crate::trace::{BOLD, CALL, DOUBTFUL, GOOD, Palette, counted, visible};

impl Repairs {
    /// The diffs, and then what they repair and what they do not.
    pub fn preview(&self, palette: Palette) -> String {
        let diffs: String = self.rewrites.iter().map(|it| it.diff(palette) + "\n").collect();
        let hint = if self.is_empty() { "" } else { "; --fix writes the changes" };
        format!("{diffs}{}{hint}", self.account(palette, "would fix", "Would fix"))
    }

    /// What was repaired, and how much is left.
    pub fn summary(&self, palette: Palette) -> String {
        let left =
            View { width: usize::MAX, report: &self.left, palette, notes: false, undrilled: false };
        format!("{}\n{}", self.account(palette, "fixed", "Fixed"), left.summary())
    }

    fn account(&self, palette: Palette, label: &str, heading: &str) -> String {
        let line = |(finding, verdict): &(Finding, Verdict)| {
            let (style, label, text) = match verdict {
                Verdict::Fixed => (GOOD, label, finding.message.clone()),
                Verdict::Declined(Refusal(reason)) => (DOUBTFUL, "not fixed", reason.clone()),
                Verdict::Suggested(risk) => {
                    (CALL, "suggestion", format!("{}. Not applied, since {risk}", finding.fix))
                }
            };
            let file = located(finding.repository.as_deref(), &finding.file);
            let text = visible(&format!("{file}:{} {}: {text}", finding.line, finding.rule));
            format!("{} {text}\n", palette.paint(style, label))
        };
        let fixed = self.verdicts.iter().filter(|(_, it)| matches!(it, Verdict::Fixed)).count();
        let total = format!(
            "{heading} {} in {}",
            counted(fixed, "finding"),
            counted(self.rewrites.len(), "file")
        );
        self.verdicts.iter().map(line).collect::<String>() + &palette.paint(BOLD, total)
    }
}
