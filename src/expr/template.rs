//! Text with `${{ }}` in it, and the condition of an `if:`.

use std::ops::Range;

use super::parser::{call, check_length};
use super::{Allowed, Expr, ExprError, Function, Scope, StatusFunction, Value};

/// A string of a workflow file.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Template {
    parts: Vec<Part>,
    /// What GitHub evaluates, unless the text is plain.
    expr: Option<Expr>,
}

/// A part of a template, with its bytes in the text. An expression's include its `${{ }}`.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Literal { text: String, range: Range<usize> },
    Expr { expr: Expr, range: Range<usize> },
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, ExprError> {
        let mut parts = Vec::new();
        let mut sources = Vec::new();
        let mut start = 0;
        while start < text.len() {
            let rest = &text[start..];
            if let Some(inside) = rest.strip_prefix("${{") {
                let source = expression_source(inside).map_err(|why| ExprError::at(start, why))?;
                let expr = Expr::parse(source).map_err(|error| {
                    ExprError::at(start + 3 + error.offset.unwrap_or(0), error.message)
                })?;
                let range = start..start + source.len() + 5;
                start = range.end;
                sources.push(source.trim());
                parts.push(Part::Expr { expr, range });
            } else {
                let range = start..start + rest.find("${{").unwrap_or(rest.len());
                start = range.end;
                parts.push(Part::Literal { text: text[range.clone()].into(), range });
            }
        }
        let expr = match parts.as_slice() {
            [] | [Part::Literal { .. }] => None,
            [Part::Expr { expr, .. }] => Some(expr.clone()),
            parts => Some(format_call(parts, &sources)?),
        };
        Ok(Self { parts, expr })
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The one expression that the whole text amounts to, unless it is plain.
    pub fn expr(&self) -> Option<&Expr> {
        self.expr.as_ref()
    }

    /// The text, if there is no expression in it.
    pub fn as_literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [Part::Literal { text, .. }] => Some(text),
            _ => None,
        }
    }

    /// Refuses a context or function that is not available here, with its expression's offset.
    pub fn validate(&self, allowed: &Allowed<'_>) -> Result<(), ExprError> {
        self.parts.iter().try_for_each(|part| match part {
            Part::Expr { expr, range } => {
                expr.validate(allowed).map_err(|error| ExprError::at(range.start, error.message))
            }
            Part::Literal { .. } => Ok(()),
        })
    }

    /// The value. A lone expression keeps its type.
    pub fn evaluate(&self, scope: &mut dyn Scope) -> Result<Value, ExprError> {
        match &self.expr {
            Some(expr) => expr.evaluate(scope),
            None => Ok(self.as_literal().unwrap_or_default().into()),
        }
    }

    /// The value where a string is needed, which a lone array or object is not.
    pub fn render(&self, scope: &mut dyn Scope) -> Result<String, ExprError> {
        match self.evaluate(scope)? {
            Value::Array(_) => Err(ExprError::new("A sequence was not expected")),
            Value::Object(_) => Err(ExprError::new("A mapping was not expected")),
            value => Ok(value.to_text()),
        }
    }
}

/// The text up to the first `}}` outside quotes.
fn expression_source(inside: &str) -> Result<&str, &'static str> {
    let mut quoted = false;
    let end = inside.as_bytes().windows(2).position(|pair| {
        quoted ^= pair[0] == b'\'';
        !quoted && pair == b"}}"
    });
    match end.map(|end| &inside[..end]) {
        None => Err("`${{` is never closed with `}}`"),
        Some(source) if source.trim().is_empty() => Err("`${{ }}` has no expression in it"),
        Some(source) => Ok(source),
    }
}

/// GitHub turns mixed text into one call of `format`, and its limits apply to that call.
fn format_call(parts: &[Part], sources: &[&str]) -> Result<Expr, ExprError> {
    let mut pattern = String::new();
    let mut arguments = Vec::new();
    for part in parts {
        match part {
            Part::Literal { text, .. } => pattern += &text.replace('{', "{{").replace('}', "}}"),
            Part::Expr { expr, .. } => {
                pattern += &format!("{{{}}}", arguments.len());
                arguments.push(expr.clone());
            }
        }
    }
    let pattern = Expr::Literal(pattern.into());
    check_length(&format!("format({pattern}, {})", sources.join(", ")))?;
    arguments.insert(0, pattern);
    call("format", arguments)
}

/// An `if:`.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    written: Expr,
    effective: Expr,
}

impl Default for Condition {
    fn default() -> Self {
        Self { written: success(), effective: success() }
    }
}

impl Condition {
    /// Reads a condition with or without `${{ }}`. Text outside one makes it a truthy string.
    pub fn parse(text: &str) -> Result<Self, ExprError> {
        let written = match Template::parse(text)?.expr {
            None if text.trim().is_empty() => return Ok(Self::default()),
            None => Expr::parse(text)?,
            Some(expr) => expr,
        };
        let effective = match written.calls_status_function() {
            true => written.clone(),
            false => Expr::And(vec![success(), written.clone()]),
        };
        Ok(Self { written, effective })
    }

    /// What is evaluated, with the implicit `success() &&`.
    pub fn expr(&self) -> &Expr {
        &self.effective
    }

    /// What the author wrote.
    pub fn written(&self) -> &Expr {
        &self.written
    }

    pub fn evaluate(&self, scope: &mut dyn Scope) -> Result<bool, ExprError> {
        Ok(self.effective.evaluate(scope)?.truthy())
    }
}

fn success() -> Expr {
    Expr::Call(Function::Status(StatusFunction::Success), Vec::new())
}
