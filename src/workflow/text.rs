//! Strings of a file that may hold expressions.

use std::ops::Range;

use super::yaml::{Origin, Place, Style};
use crate::expr::{Condition, Template};

/// A string with its `${{ }}` parts parsed, and its place in the file.
#[derive(Debug, Clone)]
pub struct Text {
    /// The value as YAML gives it, expressions included.
    pub raw: String,
    pub template: Template,
    /// The file line on which the value starts: for a block, the one after the `|`.
    pub line: u32,
    /// The file line on which each line of `raw` starts. Never empty.
    pub lines: Vec<u32>,
    /// Its bytes in the file.
    pub span: Range<usize>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only repairs ask"))]
    pub style: Style,
    /// Where each character of `raw` is in the file.
    pub origin: Origin,
}

impl Text {
    /// The file line of a line of `raw`, counted from 1. Lines past the end give the last.
    pub fn file_line(&self, line: u32) -> u32 {
        let index = line.saturating_sub(1) as usize;
        self.lines.get(index).or(self.lines.last()).copied().unwrap_or(self.line)
    }
}

/// An `if:`.
#[derive(Debug, Clone)]
pub struct If {
    /// The condition as written.
    pub raw: String,
    pub condition: Condition,
    pub place: Place,
}
