//! The values that expressions work on.

use std::sync::Arc;

use indexmap::IndexMap;

use super::key::{Key, Probe};

/// A value. Cloning is cheap, and a clone of a collection keeps its identity.
///
/// `==` compares structure. The language's own `==` is [`Value::loosely_equals`].
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    String(Arc<str>),
    Array(Arc<Vec<Value>>),
    Object(Arc<Object>),
}

/// Named values in the order that they were given.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Object {
    case_sensitive: bool,
    entries: IndexMap<Key, Value>,
}

impl Object {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries.get(&self.probe(key))
    }

    /// The value under a key, which is added as null if it is new. An existing one keeps its place and spelling.
    pub fn slot(&mut self, key: &str) -> &mut Value {
        let known = self.entries.get_index_of(&self.probe(key));
        let index = known.unwrap_or_else(|| self.entries.insert_full(key.into(), Value::Null).0);
        &mut self.entries[index]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.entries.iter().map(|(key, value)| (key.as_str(), value))
    }

    fn probe<'k>(&self, text: &'k str) -> Probe<'k> {
        Probe { text, case_sensitive: self.case_sensitive }
    }

    fn with<K: AsRef<str>>(mut self, entries: impl IntoIterator<Item = (K, Value)>) -> Value {
        let entries = entries.into_iter();
        self.entries.reserve(entries.size_hint().0);
        for (key, value) in entries {
            *self.slot(key.as_ref()) = value;
        }
        Value::Object(Arc::new(self))
    }
}

impl Value {
    /// An object whose keys are looked up ignoring case.
    pub fn object<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Object::default().with(entries)
    }

    /// An object whose keys must match exactly, as those of `env` do.
    pub fn case_sensitive_object<K: AsRef<str>>(
        entries: impl IntoIterator<Item = (K, Value)>,
    ) -> Self {
        Object { case_sensitive: true, ..Object::default() }.with(entries)
    }

    pub fn array(items: impl IntoIterator<Item = Value>) -> Self {
        Self::Array(Arc::new(items.into_iter().collect()))
    }

    /// A property of an object.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_object()?.get(key)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Value]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// Whether it is neither an array nor an object.
    pub fn is_primitive(&self) -> bool {
        !matches!(self, Self::Array(_) | Self::Object(_))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}
