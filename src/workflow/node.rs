//! Free-form values, in which any part may be an expression.

use super::{Place, Text};
use crate::expr::{ExprError, Scope, Value};

/// A value such as `matrix`, `with` or `env`. The default, null, stands for an absent key.
#[derive(Debug, Clone, Default)]
pub struct Node {
    pub kind: NodeKind,
    pub place: Place,
}

/// What a [`Node`] holds.
#[derive(Debug, Clone, Default)]
pub enum NodeKind {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    /// Text, or one expression that may give any type.
    Text(Box<Text>),
    Sequence(Vec<Node>),
    Mapping(Vec<(Text, Node)>),
}

impl Node {
    /// The entries that are written out. A mapping given as one expression has none.
    pub fn entries(&self) -> &[(Text, Node)] {
        match &self.kind {
            NodeKind::Mapping(entries) => entries,
            _ => &[],
        }
    }

    /// The value written at `key`, ignoring case.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let entry = self.entries().iter().find(|(name, _)| name.raw.eq_ignore_ascii_case(key));
        entry.map(|(_, value)| value)
    }

    /// The string, if this is one.
    pub fn as_text(&self) -> Option<&Text> {
        match &self.kind {
            NodeKind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Every string among the values, in the file's order.
    pub fn texts(&self) -> Vec<&Text> {
        match &self.kind {
            NodeKind::Text(text) => vec![text],
            NodeKind::Sequence(items) => items.iter().flat_map(Self::texts).collect(),
            NodeKind::Mapping(entries) => entries.iter().flat_map(|(_, v)| v.texts()).collect(),
            NodeKind::Null | NodeKind::Bool(_) | NodeKind::Number(_) => Vec::new(),
        }
    }

    /// The value, with expressions filled in.
    ///
    /// As on GitHub, an item that gives an array is spliced into its sequence, and the value of
    /// an `${{ insert }}` key into its mapping.
    pub fn evaluate(&self, scope: &mut dyn Scope) -> Result<Value, ExprError> {
        Ok(match &self.kind {
            NodeKind::Null => Value::Null,
            NodeKind::Bool(value) => (*value).into(),
            NodeKind::Number(value) => (*value).into(),
            NodeKind::Text(text) => text.template.evaluate(scope)?,
            NodeKind::Sequence(items) => {
                let mut values = Vec::new();
                for item in items {
                    match item.evaluate(scope)? {
                        Value::Array(inner) if item.as_text().is_some() => {
                            values.extend(inner.iter().cloned());
                        }
                        value => values.push(value),
                    }
                }
                Value::array(values)
            }
            NodeKind::Mapping(_) => Value::object(self.evaluate_entries(scope)?),
        })
    }

    /// The entries of a mapping, however it is given. Null has none.
    pub fn evaluate_entries(
        &self,
        scope: &mut dyn Scope,
    ) -> Result<Vec<(String, Value)>, ExprError> {
        let NodeKind::Mapping(entries) = &self.kind else {
            return match self.evaluate(scope)? {
                Value::Null => Ok(Vec::new()),
                Value::Object(object) => {
                    Ok(object.iter().map(|(key, value)| (key.to_string(), value.clone())).collect())
                }
                other => Err(unexpected(&other)),
            };
        };
        let mut values = Vec::new();
        for (key, value) in entries {
            if is_insert(&key.raw) {
                values.extend(value.evaluate_entries(scope)?);
            } else {
                values.push((key.template.render(scope)?, value.evaluate(scope)?));
            }
        }
        Ok(values)
    }

    /// The entries of a mapping of strings, such as `env` or a step's `with`.
    pub fn evaluate_strings(
        &self,
        scope: &mut dyn Scope,
    ) -> Result<Vec<(String, String)>, ExprError> {
        let to_string = |(key, value): (String, Value)| match value {
            Value::Array(_) | Value::Object(_) => Err(unexpected(&value)),
            _ => Ok((key, value.to_text())),
        };
        self.evaluate_entries(scope)?.into_iter().map(to_string).collect()
    }
}

/// Whether a key is the directive `${{ insert }}`.
pub(super) fn is_insert(key: &str) -> bool {
    let inside = key.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}"));
    inside.is_some_and(|inside| inside.trim() == "insert")
}

/// The runner's words for a value of the wrong type.
fn unexpected(value: &Value) -> ExprError {
    ExprError::new(match value {
        Value::Array(_) => "A sequence was not expected".to_owned(),
        Value::Object(_) => "A mapping was not expected".to_owned(),
        _ => format!("Unexpected value '{}'", value.to_text()),
    })
}
