//! Changes to a text, and how they are carried from a script to the YAML that holds it.

use std::ops::Range;

use crate::workflow::Text;
use crate::workflow::yaml::{Style, line_starts};

/// New text for some bytes. Each end touches a character that is not white space.
#[derive(Debug, Clone)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

/// One way to repair a finding. The edits do not overlap.
pub type Patch = Vec<Edit>;

impl Edit {
    pub fn replace(bytes: Range<usize>, text: impl Into<String>) -> Self {
        Self { bytes, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    /// The same edit of a scalar's value, as an edit of its file. Only parsing the result shows whether it held.
    pub fn in_file(&self, scalar: &Text, file: &str) -> Option<Self> {
        let byte = |offset: usize| {
            let (before, after) = scalar.raw.split_at_checked(offset)?;
            if after.starts_with(|c: char| !c.is_ascii_whitespace()) {
                return Some(scalar.origin.byte_at(offset));
            }
            let last = before.chars().next_back()?.len_utf8();
            scalar.origin.byte_after(offset - last, scalar.style, file)
        };
        let bytes = byte(self.bytes.start)?..byte(self.bytes.end)?;
        let text = match scalar.style {
            Style::Literal => {
                let own = indent_at(&scalar.raw, self.bytes.start);
                let margin = indent_at(file, bytes.start).strip_suffix(own)?;
                let rest = file.get(bytes.start..)?;
                // A last line may have no ending of its own.
                let sample = rest.split_inclusive('\n').next().filter(|it| it.ends_with('\n'));
                let ending = if sample.unwrap_or(file).contains("\r\n") { "\r\n" } else { "\n" };
                self.text.replace('\n', &format!("{ending}{margin}"))
            }
            Style::SingleQuoted => self.text.replace('\'', "''"),
            Style::DoubleQuoted => {
                self.text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
            }
            Style::Plain | Style::Folded => self.text.clone(),
        };
        Some(Self { bytes, text })
    }
}

/// `None` if an edit does not fit the text.
pub fn apply(text: &str, patch: &[Edit]) -> Option<String> {
    let mut edits: Vec<_> = patch.iter().collect();
    edits.sort_by_key(|edit| edit.bytes.start);
    let (mut patched, mut done) = (String::new(), 0);
    for edit in edits {
        patched.extend([text.get(done..edit.bytes.start)?, &edit.text]);
        done = edit.bytes.end;
    }
    Some(patched + text.get(done..)?)
}

/// For each line of `text`, the line of `patched` on which its first word now is.
pub fn moved_lines(text: &str, patch: &[Edit], patched: &str) -> Vec<u32> {
    let new_starts = line_starts(patched);
    let moved = |start: usize| {
        let word = start + indent_at(text, start).len();
        let before = patch.iter().filter(|edit| edit.bytes.start <= word);
        let (added, removed) = before.fold((0, 0), |(added, removed), edit| {
            (added + edit.text.len(), removed + edit.bytes.end.min(word) - edit.bytes.start)
        });
        new_starts.partition_point(|start| *start <= word + added - removed) as u32
    };
    line_starts(text).into_iter().map(moved).collect()
}

/// What precedes a byte on its line, and the rest of the line.
pub fn line_around(text: &str, byte: usize) -> (&str, &str) {
    let (before, after) = text.split_at_checked(byte).unwrap_or_default();
    (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default())
}

/// The white space that starts the line of a byte.
pub fn indent_at(text: &str, byte: usize) -> &str {
    let line = text.get(byte - line_around(text, byte).0.len()..).unwrap_or_default();
    line.strip_suffix(line.trim_start_matches([' ', '\t'])).unwrap_or_default()
}
