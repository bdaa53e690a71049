//! What running drill files showed.

use std::fmt::{self, Write};
use std::time::Duration;

use serde::Serialize;

use crate::trace::{BOLD, Conclusion, DIM, Palette, Timeline, Trace, command_line, mark};

/// The results of drill files, in their order. It displays as `stepdrill test` prints it.
///
/// ```
/// let results = stepdrill::run_drills("workflows-under-test/drills")?;
/// assert!(results.passed(), "{results}");
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[must_use = "a drill may have failed"]
pub struct DrillResults {
    /// One result for each drill.
    pub drills: Vec<DrillResult>,
}

/// The result of one drill of a drill file.
///
/// ```
/// let drill = &stepdrill::run_drills("workflows-under-test/drills")?.drills[0];
/// assert_eq!((drill.status, drill.problems.len()), (stepdrill::DrillStatus::Passed, 0));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DrillResult {
    /// The drill file, relative to the repository.
    pub file: String,
    /// The line on which the drill starts.
    pub line: u32,
    /// The drill's name.
    pub name: String,
    /// Whether it passed.
    pub status: DrillStatus,
    /// Why it did not.
    pub problems: Vec<String>,
    /// The `stepdrill run` command that plays it again, with secrets masked.
    pub replay: Option<Vec<String>>,
    /// What it showed, if it could be played.
    #[serde(skip)]
    pub trace: Option<Trace>,
    /// The real time that it took.
    #[serde(skip)]
    pub took: Duration,
}

/// Whether a drill's promise holds. See [`DrillResult`] for an example.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DrillStatus {
    /// Every expectation held.
    Passed,
    /// An expectation did not hold, there was none, or a fault matched nothing.
    Failed,
    /// The drill could not be played to its end.
    Inconclusive,
}

impl DrillResults {
    /// Whether every drill passed.
    pub fn passed(&self) -> bool {
        self.count(DrillStatus::Passed) == self.drills.len()
    }

    fn count(&self, status: DrillStatus) -> usize {
        self.drills.iter().filter(|drill| drill.status == status).count()
    }

    pub(crate) fn write(&self, out: &mut dyn Write, palette: Palette) -> fmt::Result {
        for drills in self.drills.chunk_by(|a, b| a.file == b.file) {
            writeln!(out, "{} {}", palette.paint(DIM, "in"), palette.paint(BOLD, &drills[0].file))?;
            drills.iter().try_for_each(|drill| drill.write(out, palette))?;
        }
        let [passed, failed, inconclusive] =
            [DrillStatus::Passed, DrillStatus::Failed, DrillStatus::Inconclusive]
                .map(|it| self.count(it));
        let (_, style) =
            mark(if self.passed() { Conclusion::Success } else { Conclusion::Failure });
        let summary = format!("{passed} passed, {failed} failed, {inconclusive} inconclusive");
        write!(out, "\n{}", palette.paint(style.bold(), summary))
    }
}

impl fmt::Display for DrillResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, Palette::Plain)
    }
}

impl DrillResult {
    fn write(&self, out: &mut dyn Write, palette: Palette) -> fmt::Result {
        let (sign, style) = mark(match self.status {
            DrillStatus::Passed => Conclusion::Success,
            DrillStatus::Failed => Conclusion::Failure,
            DrillStatus::Inconclusive => Conclusion::Inconclusive,
        });
        writeln!(out, "  {}", palette.paint(style, format!("{sign} {}", self.name)))?;
        for problem in &self.problems {
            let place = palette.paint(DIM, format!("at {}:{}:", self.file, self.line));
            writeln!(out, "    {place} {}", palette.paint(BOLD, problem))?;
        }
        let Some(trace) = self.trace.as_ref().filter(|_| self.status != DrillStatus::Passed) else {
            return Ok(());
        };
        writeln!(out)?;
        for line in (Timeline { palette, ..Timeline::plain(trace) }).to_string().lines() {
            writeln!(out, "{}", format!("    {line}").trim_end())?;
        }
        self.replay.iter().try_for_each(|argv| {
            writeln!(out, "    {}\n", palette.paint(DIM, format!("replay: {}", command_line(argv))))
        })
    }
}
