//! The `${{ }}` language, with GitHub's coercions and limits.

mod ast;
mod coerce;
mod evaluate;
mod functions;
mod json;
mod key;
mod lexer;
mod parser;
#[cfg(test)]
mod properties;
mod template;
#[cfg(test)]
mod tests;
mod value;

pub use ast::*;
pub use evaluate::*;
pub use template::*;
pub use value::*;

/// Why an expression is not valid, or could not be evaluated.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ExprError {
    /// What is wrong.
    pub message: String,
    /// The byte of the parsed text at which it goes wrong, for a syntax error.
    pub offset: Option<usize>,
}

impl ExprError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), offset: None }
    }

    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { message: message.into(), offset: Some(offset) }
    }
}
