//! A trace as text.

mod fold;
mod rows;
mod text;

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anstyle::Style;
pub use text::*;

use super::{Conclusion, JobTrace, Sandbox, StepTrace, Trace, format_duration};

/// A way to show a trace.
#[derive(Debug, Clone, Copy)]
pub struct Timeline<'a> {
    pub trace: &'a Trace,
    pub palette: Palette,
    /// Fold no loop and cut no command short.
    pub full: bool,
    /// Name the sandbox's level, which differs from one machine to the next.
    pub sandbox: bool,
}

impl<'a> Timeline<'a> {
    /// The form that is the same everywhere.
    pub fn plain(trace: &'a Trace) -> Self {
        Self { trace, palette: Palette::Plain, full: false, sandbox: false }
    }

    fn paint(&self, style: Style, text: impl Display) -> String {
        self.palette.paint(style, text)
    }

    fn job(&self, f: &mut Formatter<'_>, job: &JobTrace) -> fmt::Result {
        let mut ending = ending(job.result, job.took, job.skipped_because.as_deref());
        for (applies, note) in [(job.timed_out, ", timed out"), (job.tolerated, ", tolerated")] {
            ending += if applies { note } else { "" };
        }
        self.heading(f, "", job.result, &job.name, &ending)?;
        // Each step of a skipped job would give the same reason.
        for step in job.steps.iter().filter(|_| job.result != Conclusion::Skipped) {
            self.step(f, step, "")?;
        }
        for message in &job.messages {
            writeln!(f, "  {}", self.paint(DOUBTFUL, format!("! {message}")))?;
        }
        Ok(())
    }

    fn step(&self, f: &mut Formatter<'_>, step: &StepTrace, parent: &str) -> fmt::Result {
        let number = format!("{parent}{}.", step.number);
        let mut ending = ending(step.outcome, step.took, step.skipped_because.as_deref());
        for (applies, note) in [
            (step.timed_out, ", timed out"),
            (step.conclusion != step.outcome, ", hidden by continue-on-error"),
            (step.mocked, ", mocked"),
        ] {
            ending += if applies { note } else { "" };
        }
        self.heading(f, "  ", step.outcome, &format!("{number} {}", step.name), &ending)?;
        self.write_rows(f, self.rows(step))?;
        step.steps.iter().try_for_each(|inner| self.step(f, inner, &number))?;
        self.write_rows(f, self.closing_rows(step))
    }

    fn write_rows(&self, f: &mut Formatter<'_>, rows: Vec<rows::Row>) -> fmt::Result {
        rows.iter().try_for_each(|row| {
            let time = self.paint(DIM, format!("{:>10}", format_duration(row.at)));
            writeln!(f, "{time} {}", row.text.trim_end())
        })
    }

    fn heading(
        &self,
        f: &mut Formatter<'_>,
        indent: &str,
        result: Conclusion,
        name: &str,
        ending: &str,
    ) -> fmt::Result {
        let (mark, style) = mark(result);
        let name = self.paint(if result == Conclusion::Skipped { DIM } else { BOLD }, name);
        writeln!(f, "{indent}{} {name}  {}", self.paint(style, mark), self.paint(style, ending))
    }

    fn foot(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let trace = self.trace;
        let mut note = |style, label: &str, text: &str| {
            writeln!(f, "{}", self.paint(style, format!("{label}: {text}")))
        };
        trace.assumptions.iter().try_for_each(|text| note(DIM, "assumed", text))?;
        match trace.sandbox {
            Some(Sandbox::Off) => note(DOUBTFUL, "sandbox", "off")?,
            Some(level) if self.sandbox => note(DIM, "sandbox", &level.to_string())?,
            _ => {}
        }
        trace.warnings.iter().try_for_each(|text| note(DOUBTFUL, "warning", text))?;
        trace.unmatched.iter().try_for_each(|rule| note(BAD, "never matched", rule))?;
        trace.inconclusive.iter().try_for_each(|why| note(BAD, "inconclusive", why))?;
        let verdict = ending(trace.conclusion, trace.elapsed, None);
        let style = mark(trace.conclusion).1.bold();
        write!(f, "{}", self.paint(style, format!("run: {verdict}")))
    }
}

impl Display for Timeline<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for job in &self.trace.jobs {
            self.job(f, job)?;
            writeln!(f)?;
        }
        self.foot(f)
    }
}

/// The timeline, without colour and the same on every machine, so that it suits a snapshot.
/// `{:#}` folds no loop and cuts no command short.
impl Display for Trace {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Timeline { full: f.alternate(), ..Timeline::plain(self) }.fmt(f)
    }
}

/// The sign and the colour of a conclusion.
pub fn mark(conclusion: Conclusion) -> (char, Style) {
    match conclusion {
        Conclusion::Success => ('✓', GOOD),
        Conclusion::Failure => ('✗', BAD),
        Conclusion::Cancelled => ('⊘', DOUBTFUL),
        Conclusion::Skipped => ('-', DIM),
        Conclusion::Inconclusive => ('?', DOUBTFUL),
    }
}

fn ending(conclusion: Conclusion, took: Duration, why: Option<&str>) -> String {
    match why {
        Some(why) => format!("{}: {why}", conclusion.as_str()),
        None if took.is_zero() => conclusion.as_str().into(),
        None => format!("{} after {}", conclusion.as_str(), format_duration(took)),
    }
}
