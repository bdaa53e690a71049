//! A repaired file: its diff, and writing it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use crate::check::excerpt::located;
use crate::replace::replace_file;
use crate::trace::{BAD, BOLD, CALL, GOOD, Palette, without_command};
use crate::{Error, Result};

pub struct Rewrite {
    path: PathBuf,
    /// The path that the user sees.
    name: String,
    before: String,
    after: String,
}

impl Rewrite {
    /// `None` if nothing has changed.
    pub fn new(root: &Path, file: &str, before: &str, after: &str) -> Option<Self> {
        let (path, name) = (root.join(file), file.into());
        (before != after).then(|| Self { path, name, before: before.into(), after: after.into() })
    }

    pub fn within(self, repository: Option<&str>) -> Self {
        Self { name: located(repository, &self.name), ..self }
    }

    /// A unified diff, which `git apply` takes unless it has control characters to spell out.
    pub fn diff(&self, palette: Palette) -> String {
        let [old, new] = ["a", "b"].map(|side| format!("{side}/{}", self.name.escape_debug()));
        let diff = TextDiff::from_lines(&self.before, &self.after);
        let paint = |(index, line): (usize, &str)| {
            let text = line.trim_end_matches(['\r', '\n']);
            let style = match text.chars().next() {
                _ if index < 2 => BOLD,
                Some('+') => GOOD,
                Some('-') => BAD,
                Some('@') => CALL,
                _ => anstyle::Style::new(),
            };
            palette.paint(style, without_command(text)) + &line[text.len()..]
        };
        let text = diff.unified_diff().header(&old, &new).to_string();
        text.split_inclusive('\n').enumerate().map(paint).collect()
    }

    pub fn write(&self) -> Result<()> {
        let write = |now: String| match now {
            // Two links may lead to one file.
            now if now == self.after => Ok(()),
            now if now == self.before => replace_file(&self.path, &self.after),
            _ => Err(io::Error::other("it changed during the check, so it is left alone")),
        };
        fs::read_to_string(&self.path).and_then(write).map_err(Error::io(&self.path))
    }
}
