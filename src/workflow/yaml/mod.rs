//! YAML as GitHub reads it, as a tree in which every value knows its place in the file.

mod origin;
mod parse;
mod scalar;
mod slips;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

pub use origin::Origin;
pub use slips::explain;

use crate::expr::Value;
use crate::{Error, Result};

const MOST_CHARACTERS: usize = 1 << 20;
pub const MOST_DEPTH: usize = 50;
/// With aliases expanded, like the next.
pub const MOST_VALUES: usize = 50_000;
pub const MOST_EXPANDED_BYTES: usize = 10 << 20;

/// Where something is in its file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    /// The first line, counted from 1.
    pub line: u32,
    /// The last line that holds some of it.
    pub last_line: u32,
    /// Its bytes: with the quotes of a quoted scalar, without the header of a block scalar.
    pub span: Range<usize>,
}

impl Place {
    /// From the start of this place to the end of `other`. An alias can put `other` earlier.
    pub fn through(&self, other: &Self) -> Self {
        Self {
            line: self.line,
            last_line: self.last_line.max(other.last_line),
            span: self.span.start..self.span.end.max(other.span.end),
        }
    }
}

/// How a string is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// A `|` block.
    Literal,
    /// A `>` block.
    Folded,
}

/// A value. An alias is a copy of its anchor's value, with the anchor's places.
#[derive(Debug, Clone, Default)]
pub struct Yaml {
    pub kind: YamlKind,
    pub place: Place,
}

/// The types of the YAML 1.2 core schema.
#[derive(Debug, Clone, Default)]
pub enum YamlKind {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    String(String, Style),
    Sequence(Vec<Yaml>),
    Mapping(Vec<Entry>),
}

/// One key of a mapping with its value.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Always a scalar.
    pub key: Yaml,
    pub value: Yaml,
}

impl Entry {
    /// The key as text.
    pub fn name(&self) -> Cow<'_, str> {
        self.key.text().unwrap_or_default()
    }

    /// From the key to the end of the value.
    pub fn place(&self) -> Place {
        self.key.place.through(&self.value.place)
    }
}

impl Yaml {
    /// A scalar as GitHub gives it where a string is expected: `3.10` is `3.1`, null is empty.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match &self.kind {
            YamlKind::Null => Some("".into()),
            YamlKind::Bool(value) => Some(value.to_string().into()),
            YamlKind::Number(value) => Some(Value::from(*value).to_text().into()),
            YamlKind::String(text, _) => Some(text.into()),
            YamlKind::Sequence(_) | YamlKind::Mapping(_) => None,
        }
    }

    /// A mapping's entries; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match &self.kind {
            YamlKind::Mapping(entries) => entries,
            _ => &[],
        }
    }

    /// The entry with exactly this key.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.name() == key)
    }

    /// The value at exactly this key.
    pub fn get(&self, key: &str) -> Option<&Yaml> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// A sequence's items. Null has none, and any other value stands for a list of itself.
    pub fn items(&self) -> &[Yaml] {
        match &self.kind {
            YamlKind::Sequence(items) => items,
            YamlKind::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The type, for a message: "a mapping".
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            YamlKind::Null => "nothing",
            YamlKind::Bool(_) => "a boolean",
            YamlKind::Number(_) => "a number",
            YamlKind::String(..) => "text",
            YamlKind::Sequence(_) => "a sequence",
            YamlKind::Mapping(_) => "a mapping",
        }
    }
}

/// Reads a YAML file's text, and no more of it than GitHub would take.
pub fn read_file(path: &Path) -> Result<String> {
    let most_bytes = MOST_CHARACTERS * char::MAX.len_utf8();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most_bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    if bytes.len() > most_bytes {
        return Err(too_large(path));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count() as u32;
        invalid(path, line, NOT_UTF8)
    })
}

/// Refuses a text that is too long for YAML, or is UTF-16 without a byte order mark.
pub fn require_readable(text: &str, path: &Path) -> Result<()> {
    if text.len() > MOST_CHARACTERS && text.chars().count() > MOST_CHARACTERS {
        return Err(too_large(path));
    }
    match text.find('\0') {
        Some(at) => Err(invalid(path, line_of(&line_starts(text), at), NOT_UTF8)),
        None => Ok(()),
    }
}

const NOT_UTF8: &str = "the file is not UTF-8 text (is it UTF-16 or Latin-1?); save it as UTF-8";

fn too_large(path: &Path) -> Error {
    invalid(path, 1, format!("the file is over the limit of {MOST_CHARACTERS} characters"))
}

pub fn too_deep() -> String {
    format!("values are nested past the limit of {MOST_DEPTH} levels")
}

pub fn too_much(limit: usize, unit: &str) -> String {
    format!("with aliases expanded, the file is over the limit of {limit} {unit}")
}

/// The error for something wrong at a line of a file.
pub fn invalid(path: &Path, line: u32, message: impl Into<String>) -> Error {
    Error::Invalid { path: path.into(), line, message: message.into() }
}

/// The offset at which each line starts. YAML ends a line at LF, CRLF or a lone CR.
pub fn line_starts(text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let ends_line = |at: usize| match bytes[at] {
        b'\n' => true,
        b'\r' => bytes.get(at + 1) != Some(&b'\n'),
        _ => false,
    };
    std::iter::once(0)
        .chain((0..bytes.len()).filter(|at| ends_line(*at)).map(|at| at + 1))
        .collect()
}

/// The line, counted from 1, that holds `offset`.
pub fn line_of(starts: &[usize], offset: usize) -> u32 {
    starts.partition_point(|start| *start <= offset) as u32
}
