//! A history's analysis, for the terminal and as a page.

mod page;
mod queues;
mod sections;

use std::fmt::{self, Display, Formatter};

pub use page::{history_charts, history_page};
use sections::{headline, sections};

use super::section::{Printed, note};
use crate::history::{Analysis, Verdict};
use crate::trace::Palette;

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
            .map(|(tone, text)| note(self.palette, tone, &text) + "\n")
            .collect()
    }
}

impl Display for HistoryReport<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let head = headline(self.analysis);
        let sections: Vec<_> = std::iter::once(head).chain(sections(self.analysis)).collect();
        Printed { sections: &sections, palette: self.palette, full: self.full }.fmt(f)
    }
}
