//! A history's analysis for the terminal.

use std::fmt;

use crate::history::Analysis;
use crate::trace::Palette;

pub struct HistoryReport<'a> {
    pub analysis: &'a Analysis,
    pub palette: Palette,
    /// Whether long lists are printed whole.
    pub full: bool,
}

impl fmt::Display for HistoryReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} runs", self.analysis.runs)
    }
}
