//! A check's report for people.

use std::fmt::{self, Display, Formatter};

use indexmap::IndexMap;

use super::baseline::BASELINE_FILE;
use super::excerpt::located;
use super::finding::{CheckReport, Finding, Level, StepStatus};
use super::graph::Hearing;
use crate::trace::{BAD, DIM, DOUBTFUL, GOOD, Palette, counted, visible};

/// How many stale entries of a baseline are named.
const MOST_STALE: usize = 5;

/// A way to show a report.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub report: &'a CheckReport,
    pub palette: Palette,
    /// The columns to which excerpts are cut.
    pub width: usize,
    pub notes: bool,
    /// Whether to say why each step that was not drilled was not.
    pub undrilled: bool,
}

impl<'a> View<'a> {
    pub fn findings(self) -> impl Iterator<Item = &'a Finding> {
        self.report.findings.iter().filter(move |it| self.notes || it.level > Level::Note)
    }

    /// The whole report, below a table of who hears of each ending.
    #[cfg_attr(
        not(feature = "cli"),
        expect(dead_code, reason = "only the command line lists them")
    )]
    pub fn with_endings(self) -> String {
        format!("{}\n{self}", Hearing::table(&self.report.endings))
    }

    /// All that follows the findings. Each line starts with words of ours, never with `::`.
    pub fn summary(self) -> String {
        let mut lines = Vec::new();
        let lists_steps = self.undrilled || self.report.drilled_nothing();
        for step in &self.report.steps {
            if let Some(reason) = step.reason.as_ref().filter(|_| lists_steps) {
                let file = located(step.repository.as_deref(), &step.file);
                let status = self.palette.paint(DOUBTFUL, step.status.as_str());
                lines.push(format!(
                    "{status} {}",
                    visible(&format!("{file}:{}: {reason}", step.line))
                ));
            }
        }
        lines.extend(self.stale());
        lines.extend([self.coverage(lists_steps), self.verdict()]);
        lines.join("\n")
    }

    fn stale(self) -> Vec<String> {
        let stale = &self.report.stale;
        let named = stale.iter().take(MOST_STALE);
        let mut lines: Vec<_> =
            named.map(|it| format!("gone: {} in {}: {}", it.rule, it.file, it.code)).collect();
        if !stale.is_empty() {
            lines.push(format!(
                "{BASELINE_FILE} lists {} no longer found; --update-baseline tidies it",
                counted(stale.len(), "finding")
            ));
        }
        lines.iter().map(|line| self.palette.paint(DIM, line)).collect()
    }

    fn coverage(self, lists_steps: bool) -> String {
        let steps = &self.report.steps;
        let count = |status| steps.iter().filter(|step| step.status == status).count();
        let others: Vec<_> =
            [StepStatus::Partial, StepStatus::Inconclusive, StepStatus::Unsupported]
                .into_iter()
                .filter(|status| count(*status) > 0)
                .map(|status| format!("; {} {}", count(status), status.as_str()))
                .collect();
        let hint = if others.is_empty() || lists_steps { "" } else { " (--undrilled says why)" };
        let inferred = match steps
            .iter()
            .filter(|step| step.inferred && step.status == StepStatus::Drilled)
            .count()
        {
            0 => String::new(),
            count => format!(", of which {count} needed no run"),
        };
        format!(
            "Drilled {} of {} in {}{inferred}{}{hint}",
            count(StepStatus::Drilled),
            counted(steps.len(), "step"),
            counted(self.report.files, "file"),
            others.concat()
        )
    }

    fn verdict(self) -> String {
        let report = self.report;
        let count = |level| report.findings.iter().filter(|it| it.level == level).count();
        let (errors, warnings) = (count(Level::Error), count(Level::Warning));
        let found = format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"));
        let mut line = match (errors, warnings) {
            _ if report.drilled_nothing() => {
                self.palette.paint(BAD.bold(), format!("No step could be drilled; {found}"))
            }
            (0, 0) => self.palette.paint(GOOD.bold(), "No errors or warnings"),
            (0, _) => self.palette.paint(DOUBTFUL.bold(), found),
            _ => self.palette.paint(BAD.bold(), found),
        };
        let (notes, hint) = (count(Level::Note), if self.notes { "" } else { " (see --notes)" });
        let asides = [
            (notes, format!("; {}{hint}", counted(notes, "note"))),
            (report.ignored, format!("; {} ignored", report.ignored)),
            (report.baselined, format!("; {} in the baseline", report.baselined)),
        ];
        line.extend(asides.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| text));
        if let Some(gravest) = self.findings().min_by_key(|it| std::cmp::Reverse(it.level)) {
            line += &format!("\nFor more about a rule: stepdrill explain {}", gravest.rule);
        }
        line
    }
}

impl Display for View<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut alike: IndexMap<_, Vec<&Finding>> = IndexMap::new();
        for it in self.findings() {
            alike.entry((it.rule, it.level, &it.message, it.marked_code())).or_default().push(it);
        }
        for copies in alike.values() {
            writeln!(f, "{}\n", copies[0].render(&copies[1..], self.palette, self.width))?;
        }
        f.write_str(&self.summary())
    }
}
