//! A history's analysis, for the terminal and as a page.

mod page;
mod queues;
mod section;
mod sections;

use std::fmt::{self, Display, Formatter};

pub use page::{history_body, history_charts, history_page};
use section::Section;
use sections::{headline, sections};

use super::html::Tone;
use crate::history::{Analysis, Verdict};
use crate::trace::{BAD, BOLD, DIM, DOUBTFUL, GOOD, Palette, visible};

/// How many rows of a table are printed, unless all are asked for.
const MOST_ROWS: usize = 10;

pub struct HistoryReport<'a> {
    pub analysis: &'a Analysis,
    pub palette: Palette,
    /// Whether long lists are printed whole.
    pub full: bool,
}

impl HistoryReport<'_> {
    /// The lines that end a report with limits.
    pub fn verdicts(&self, verdicts: &[Verdict]) -> String {
        verdicts
            .iter()
            .map(sections::verdict)
            .map(|(tone, text)| self.note(tone, &text) + "\n")
            .collect()
    }

    /// The sign also keeps `::` from the start of the line.
    fn note(&self, tone: Tone, text: &str) -> String {
        let (sign, style) = match tone {
            Tone::Good => ('✓', GOOD),
            Tone::Bad => ('✗', BAD),
            Tone::Doubtful => ('?', DOUBTFUL),
            Tone::Quiet => ('·', DIM),
        };
        self.palette.paint(style, format!("{sign} {text}"))
    }

    fn table(&self, f: &mut Formatter<'_>, section: &Section) -> fmt::Result {
        let most = if self.full { usize::MAX } else { MOST_ROWS };
        let headings = section.headings.iter().map(|heading| (*heading).into()).collect();
        let shown =
            section.rows.iter().take(most).map(|row| row.iter().map(|it| visible(it)).collect());
        let rows: Vec<Vec<String>> = std::iter::once(headings).chain(shown).collect();
        let width = |column: usize| {
            rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for (number, row) in rows.iter().enumerate() {
            let pad = |(cell, width): (&String, &usize)| {
                format!("{cell}{}  ", " ".repeat(width - cell.chars().count()))
            };
            let line: String = row.iter().zip(&widths).map(pad).collect();
            let line = line.trim_end();
            let line = if number == 0 { self.palette.paint(DIM, line) } else { line.into() };
            writeln!(f, "{} {line}", self.palette.paint(DIM, '│'))?;
        }
        match section.rows.len().saturating_sub(most) {
            0 => Ok(()),
            more => writeln!(f, "{}", self.note(Tone::Quiet, &format!("{more} more (--full)"))),
        }
    }
}

impl Display for HistoryReport<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let head = headline(self.analysis);
        for (number, section) in std::iter::once(head).chain(sections(self.analysis)).enumerate() {
            let space = if number == 0 { "" } else { "\n" };
            writeln!(f, "{space}{}", self.palette.paint(BOLD, &section.title))?;
            if !section.rows.is_empty() {
                self.table(f, &section)?;
            }
            for (tone, text) in &section.notes {
                writeln!(f, "{}", self.note(*tone, text))?;
            }
        }
        Ok(())
    }
}
