//! What a run had to assume: each value is invented once, on first use, and listed.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::contexts::put;
use super::mask::Masker;
use super::{plausible, usage};
use crate::expr::{Usage, Value};
use crate::trace::Assumed;
use crate::workflow::Document;

/// A shorter placeholder, such as a port, would hide innocent text in the log.
const SHORTEST_MASKED_PLACEHOLDER: usize = 8;

pub struct Ledger<'a> {
    pub variant: u8,
    document: &'a Document,
    /// The local actions and workflows that the run has entered.
    visited: Vec<Arc<Document>>,
    /// By path in lower case.
    values: IndexMap<String, Assumed>,
    notes: IndexSet<String>,
    pub warnings: IndexSet<String>,
    /// Invented secrets. Logs hide them as on GitHub, but a call's arguments show them.
    pub placeholders: Masker,
    /// Whether a list or an object was invented, whose shape can only be a guess.
    pub invented_structure: bool,
}

impl<'a> Ledger<'a> {
    pub fn new(document: &'a Document, variant: u8) -> Self {
        Self {
            variant,
            document,
            visited: Vec::new(),
            values: IndexMap::new(),
            notes: IndexSet::new(),
            warnings: IndexSet::new(),
            placeholders: Masker::default(),
            invented_structure: false,
        }
    }

    pub fn visit(&mut self, document: &Arc<Document>) {
        if !self.visited.iter().any(|seen| Arc::ptr_eq(seen, document)) {
            self.visited.push(Arc::clone(document));
        }
    }

    pub fn note(&mut self, sentence: impl Into<String>) {
        self.notes.insert(sentence.into());
    }

    /// Lists a value. `why` ends the sentence that says so.
    pub fn record(&mut self, path: &str, value: &str, invented: bool, why: &str) {
        self.note(match value {
            "" => format!("{path} is empty{why}"),
            _ => format!("{path} is `{value}`{why}"),
        });
        let assumed = Assumed { path: path.into(), value: value.into(), invented };
        self.values.insert(path.to_ascii_lowercase(), assumed);
    }

    pub fn is_invented(&self, text: &str) -> bool {
        self.values.values().any(|assumed| assumed.invented && assumed.value == text)
    }

    /// The value at a path that nobody has set.
    pub fn assume(&mut self, path: &[String], usage: Usage) -> Value {
        let dotted = path.join(".");
        let known = self.values.get(&dotted.to_ascii_lowercase());
        if let Some(known) = known.filter(|known| known.invented) {
            return known.value.as_str().into();
        }
        if usage == Usage::Fallback {
            self.note(format!("{dotted} is not set where it has a fallback"));
            return Value::Null;
        }
        let value = self.invent(path.last().map_or("", String::as_str), usage);
        if dotted.starts_with("secrets.") && value.len() >= SHORTEST_MASKED_PLACEHOLDER {
            self.placeholders.add(&value);
        }
        self.record(&dotted, &value, true, "");
        value.into()
    }

    /// A value that suits its name, and what the files do with values of that name.
    pub fn invent(&mut self, name: &str, usage: Usage) -> String {
        let documents = std::iter::once(self.document).chain(self.visited.iter().map(|it| &**it));
        let texts = documents.map(|document| document.source().text.as_str());
        let reads: Vec<_> = texts.clone().flat_map(|text| usage::parsed(text, name)).collect();
        if usage == Usage::Json || !reads.is_empty() {
            let mut object = Value::Null;
            for (path, last) in reads.iter().filter_map(|path| Some((path, path.last()?))) {
                put(&mut object, path, plausible::text(last, self.variant).into());
            }
            let json = match object {
                Value::Null => plausible::json(name, self.variant),
                object => serde_json::Value::from(object).to_string(),
            };
            self.invented_structure |= json.starts_with(['{', '[']);
            return json;
        }
        let by_name = plausible::text(name, self.variant);
        let expected: Vec<_> = texts.flat_map(|text| usage::expected(text, name)).collect();
        // A name such as `skip` or `result` already says which way lets the work go on.
        match plausible::pick(self.variant, [expected.first(), expected.last()]) {
            Some(literal) if !matches!(&*by_name, "true" | "false" | "success") => {
                (*literal).into()
            }
            _ => by_name,
        }
    }

    /// The sentences and the values.
    pub fn close(self) -> (Vec<String>, Vec<Assumed>) {
        (self.notes.into_iter().collect(), self.values.into_values().collect())
    }
}
