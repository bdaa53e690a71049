//! From the YAML tree to the model, refusing what GitHub refuses.
//!
//! GitHub's syntax keeps growing, so an unknown key is only a warning, and a doubtful case passes.

mod action;
mod contexts;
mod job;
mod shape;
mod step;
mod trigger;
mod value;
mod workflow;

use std::cell::RefCell;
use std::path::Path;

use super::yaml::{self, Entry, Yaml, YamlKind};
use super::{Document, Source, Warning};
use crate::suggest::did_you_mean;
use crate::{Error, Result};

const MOST_ID_LENGTH: usize = 100;
const MOST_WARNINGS: usize = 100;

pub fn document(root: &Yaml, text: &str, path: &Path) -> Result<Document> {
    let reader = Reader { text, path, warnings: RefCell::default() };
    if root.entries().is_empty() {
        let found = root.type_name();
        return Err(reader.error(root, format!("expected a workflow or an action, found {found}")));
    }
    let is_action = root.get("runs").is_some() || path.file_stem().is_some_and(|it| it == "action");
    Ok(if is_action && root.get("jobs").is_none() {
        Document::Action(Box::new(reader.action(root)?))
    } else {
        Document::Workflow(Box::new(reader.workflow(root)?))
    })
}

struct Reader<'a> {
    text: &'a str,
    path: &'a Path,
    warnings: RefCell<Vec<Warning>>,
}

impl Reader<'_> {
    fn into_source(self) -> Source {
        let mut warnings = self.warnings.into_inner();
        warnings.sort_by(|a, b| (a.line, &a.message).cmp(&(b.line, &b.message)));
        warnings.dedup();
        Source { path: self.path.into(), text: self.text.into(), warnings }
    }

    fn error(&self, at: &Yaml, message: impl Into<String>) -> Error {
        yaml::invalid(self.path, at.place.line, message)
    }

    fn expected(&self, what: &str, at: &Yaml) -> Error {
        let found = match &at.kind {
            YamlKind::String(text, _) if text.len() < 40 => format!("the text `{}`", text.trim()),
            _ => at.type_name().to_owned(),
        };
        self.error(at, format!("expected {what}, found {found}"))
    }

    fn warn(&self, at: &Yaml, message: String) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < MOST_WARNINGS {
            warnings.push(Warning { line: at.place.line, message });
        }
    }

    /// The entries of a mapping that may be absent or empty.
    fn mapping<'y>(&self, value: Option<&'y Yaml>) -> Result<&'y [Entry]> {
        let Some(value) = value else { return Ok(&[]) };
        match value.kind {
            YamlKind::Mapping(_) | YamlKind::Null => Ok(value.entries()),
            _ => Err(self.expected("a mapping", value)),
        }
    }

    /// Checks that `value` is a mapping, and warns of each key that is not `known`.
    fn check_keys(&self, value: &Yaml, holder: &str, known: &[&str]) -> Result<()> {
        for entry in self.mapping(Some(value))? {
            let name = entry.name();
            if !known.contains(&&*name) && !name.contains("${{") {
                let near = did_you_mean(&name, known.iter().copied());
                self.warn(&entry.key, format!("unknown key `{name}` in {holder}{near}"));
            }
        }
        Ok(())
    }

    /// The value at `key` of `mapping`. If there is none, the error is at `at`.
    fn required<'y>(
        &self,
        mapping: &'y Yaml,
        key: &str,
        holder: &str,
        at: &Yaml,
    ) -> Result<&'y Yaml> {
        given(mapping, key).ok_or_else(|| {
            self.error(at, format!("{holder} needs `{key}`{}", misspelt(mapping, &[key])))
        })
    }

    fn check_id(&self, id: &str, at: &Yaml) -> Result<()> {
        let is_inner = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let rule = if !id.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            "start with a letter or `_`"
        } else if !id.chars().all(is_inner) {
            "hold only letters, digits, `-` and `_`"
        } else if id.starts_with("__") {
            "not start with `__`"
        } else if id.len() > MOST_ID_LENGTH {
            "be at most 100 characters long"
        } else {
            return Ok(());
        };
        Err(self.error(at, format!("the id `{id}` must {rule}")))
    }
}

/// The value at `key`, unless it is absent or null.
fn given<'y>(mapping: &'y Yaml, key: &str) -> Option<&'y Yaml> {
    mapping.get(key).filter(|value| !matches!(value.kind, YamlKind::Null))
}

/// An ending for the error about a missing key, if another key looks like a slip for it.
fn misspelt(mapping: &Yaml, wanted: &[&str]) -> String {
    let slip = mapping.entries().iter().find_map(|entry| {
        let name = entry.name();
        let near = did_you_mean(&name, wanted.iter().copied().filter(|key| *key != name));
        (!near.is_empty()).then(|| format!(" (line {} has `{name}`{near})", entry.key.place.line))
    });
    slip.unwrap_or_default()
}
