//! The text of the files that findings point into.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::drill::yaml;
use crate::workflow::yaml::line_starts;
use crate::{Error, Result};

/// A file's lines, without their endings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lines(Arc<[String]>);

impl Lines {
    pub fn of(text: &str) -> Self {
        let starts = line_starts(text);
        let ends = starts.iter().copied().skip(1).chain([text.len()]);
        let lines = starts.iter().zip(ends).filter_map(|(&start, end)| text.get(start..end));
        Self(lines.map(|line| line.trim_end_matches(['\r', '\n']).into()).collect())
    }

    /// Lines count from 1.
    pub fn get(&self, line: u32) -> Option<&str> {
        self.0.get((line as usize).checked_sub(1)?).map(String::as_str)
    }

    pub fn numbered(&self) -> impl Iterator<Item = (u32, &str)> {
        (1..).zip(self.0.iter().map(String::as_str))
    }
}

/// Reads each file of a repository once.
pub struct Sources<'a> {
    root: &'a Path,
    known: HashMap<String, Lines>,
}

impl<'a> Sources<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, known: HashMap::new() }
    }

    /// A file that cannot be read has no lines, and its findings show no excerpt.
    pub fn lines(&mut self, file: &str) -> Lines {
        let read = || Lines::of(&read_inside(self.root, file).unwrap_or_default());
        self.known.entry(file.into()).or_insert_with(read).clone()
    }
}

/// A link must not bring a file from elsewhere on the machine into a report.
pub fn read_inside(root: &Path, file: &str) -> Result<String> {
    require_inside(root, &root.join(file))?;
    yaml::read_text(&root.join(file))
}

pub fn require_inside(root: &Path, path: &Path) -> Result<()> {
    match path.canonicalize().map_err(Error::io(path))?.starts_with(root) {
        true => Ok(()),
        false => Err(Error::Usage(format!("{} leads outside the repository", path.display()))),
    }
}
