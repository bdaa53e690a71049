//! What the expressions at one place of a run can see.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::hash_files::Checkouts;
use super::ledger::Ledger;
use crate::expr::{Expr, ExprError, Scope, StatusFunction, Usage, Value};
use crate::trace::Conclusion;
use crate::workflow::{Output, Text};

/// The contexts, by name. Cloning is cheap.
#[derive(Debug, Clone, Default)]
pub struct Contexts {
    values: Value,
    /// Paths, dotted and in lower case, under which a missing value is unknown rather than empty.
    open: Arc<HashSet<String>>,
    pub status: Status,
}

/// What the status functions return.
#[derive(Debug, Clone, Copy, Default)]
pub struct Status {
    pub success: bool,
    pub failure: bool,
    pub cancelled: bool,
}

/// The outputs of a step, a job or a called workflow.
#[derive(Debug, Clone, Default)]
pub struct Outputs {
    pub values: Vec<(String, String)>,
    /// Outputs that are left to be invented when they are used.
    pub unknown: Vec<String>,
    /// Whether that is so for every name.
    pub all_unknown: bool,
}

impl Outputs {
    pub fn unknown() -> Self {
        Self { all_unknown: true, ..Self::default() }
    }

    /// Names ignore case, and the last write wins.
    pub fn insert(&mut self, name: &str, value: &str) {
        self.values.push((name.into(), value.into()));
    }

    pub fn merge(&mut self, later: &Self) {
        self.values.extend(later.values.iter().cloned());
        self.unknown.extend(later.unknown.iter().cloned());
        self.all_unknown |= later.all_unknown;
    }

    /// Each name once, with its last value.
    pub fn to_map(&self) -> BTreeMap<String, String> {
        let mut seen = HashSet::new();
        self.values
            .iter()
            .rev()
            .filter(|(name, _)| seen.insert(name.to_lowercase()))
            .cloned()
            .collect()
    }

    pub fn to_value(&self) -> Value {
        Value::object(self.values.iter().map(|(name, value)| (name, value.as_str().into())))
    }
}

/// Sets the value at a path, making objects on the way. Only what is shared is copied.
pub fn put(target: &mut Value, path: &[impl AsRef<str>], value: Value) {
    let Some((key, rest)) = path.split_first() else { return *target = value };
    let key = key.as_ref();
    match target {
        Value::Object(object) => put(Arc::make_mut(object).slot(key), rest, value),
        Value::Array(items) if key.parse().is_ok_and(|index: usize| index <= items.len()) => {
            let (items, index) = (Arc::make_mut(items), key.parse().unwrap_or(0));
            items.resize(items.len().max(index + 1), Value::Null);
            put(&mut items[index], rest, value);
        }
        _ => {
            *target = if key == "0" { Value::array([]) } else { empty_object() };
            put(target, path, value);
        }
    }
}

pub fn empty_object() -> Value {
    Value::Object(Arc::default())
}

pub fn lookup<'a>(value: &'a Value, path: &[impl AsRef<str>]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, key| value.get(key.as_ref()))
}

impl Contexts {
    pub fn get(&self, path: &[&str]) -> &Value {
        lookup(&self.values, path).unwrap_or(&Value::Null)
    }

    pub fn text(&self, path: &[&str]) -> String {
        self.get(path).to_text()
    }

    pub fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        put(&mut self.values, path, value.into());
    }

    /// Lets values under this path be invented.
    pub fn open(&mut self, path: &str) {
        Arc::make_mut(&mut self.open).insert(path.to_ascii_lowercase());
    }

    /// Empties a context, as when a called workflow or an action gets its own.
    pub fn reset(&mut self, context: &str) {
        self.set(&[context], empty_object());
        Arc::make_mut(&mut self.open).retain(|path| path.split('.').next() != Some(context));
    }

    /// Sets `CONTEXT.ID.outputs`.
    pub fn set_outputs(&mut self, context: &str, id: &str, outputs: &Outputs) {
        self.set(&[context, id, "outputs"], outputs.to_value());
        if outputs.all_unknown {
            self.open(&format!("{context}.{id}.outputs"));
        }
        for name in &outputs.unknown {
            self.open(&format!("{context}.{id}.outputs.{name}"));
        }
    }

    pub fn set_step(&mut self, id: &str, ending: [Conclusion; 2], outputs: &Outputs) {
        self.set_outputs("steps", id, outputs);
        self.set(&["steps", id, "outcome"], ending[0].as_str());
        self.set(&["steps", id, "conclusion"], ending[1].as_str());
    }

    fn is_open(&self, path: &[String]) -> bool {
        let mut prefix = String::new();
        path.iter().any(|key| {
            prefix.extend((!prefix.is_empty()).then_some('.'));
            prefix.push_str(&key.to_ascii_lowercase());
            self.open.contains(&prefix)
        })
    }

    /// Whether the text only hands on an unknown output.
    fn hands_on_unknown(&self, text: &Text) -> bool {
        text.template.expr().and_then(Expr::path).is_some_and(|path| {
            path.get(2).is_some_and(|key| key.eq_ignore_ascii_case("outputs"))
                && lookup(&self.values, &path).is_none()
                && self.is_open(&path)
        })
    }

    pub fn view<'v, 'a>(&'v self, ledger: &'v mut Ledger<'a>) -> View<'v, 'a> {
        View { contexts: self, ledger, checkouts: None }
    }
}

/// The contexts as a scope that invents what is unknown.
pub struct View<'v, 'a> {
    pub contexts: &'v Contexts,
    pub ledger: &'v mut Ledger<'a>,
    pub checkouts: Option<&'v Checkouts<'a>>,
}

impl View<'_, '_> {
    /// Evaluates declared outputs. An unknown one stays so, to be invented under its own name.
    pub fn outputs(&mut self, declared: &[Output]) -> Result<Outputs, ExprError> {
        let mut outputs = Outputs::default();
        for Output { name, value } in declared {
            match value {
                Some(text) if self.contexts.hands_on_unknown(text) => {
                    outputs.unknown.push(name.clone());
                }
                Some(text) => outputs.values.push((name.clone(), text.template.render(self)?)),
                None => {}
            }
        }
        Ok(outputs)
    }
}

impl Scope for View<'_, '_> {
    fn context(&mut self, name: &str) -> Value {
        self.contexts.get(&[name]).clone()
    }

    fn status(&mut self, function: StatusFunction) -> bool {
        match function {
            StatusFunction::Success => self.contexts.status.success,
            StatusFunction::Failure => self.contexts.status.failure,
            StatusFunction::Cancelled => self.contexts.status.cancelled,
            StatusFunction::Always => true,
        }
    }

    fn hash_files(&mut self, patterns: &[String]) -> Result<String, ExprError> {
        self.ledger.note("hashFiles sees the checkout's files, but none that a step wrote");
        self.checkouts.map_or(Ok(String::new()), |checkouts| checkouts.hash(patterns))
    }

    fn missing(&mut self, path: &[String], usage: Usage) -> Value {
        if self.contexts.is_open(path) { self.ledger.assume(path, usage) } else { Value::Null }
    }
}
