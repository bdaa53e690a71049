//! One word of a command.

use super::{Ids, Span};

/// A word, before splitting and globbing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    /// As written, with its quotes and any `${{ }}`.
    pub text: String,
    pub span: Span,
    /// Its value, if it holds no expansion and no `${{ }}`. Globs and braces stay as written.
    pub literal: Option<String>,
    pub parts: Vec<Part>,
    /// The variables that it reads, `1` and `?` included, but not those of substituted commands.
    pub variables: Vec<String>,
    /// The commands substituted into it.
    pub commands: Ids,
}

/// A piece of a word.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    /// Text without its quotes and escapes.
    Text(String),
    Variable {
        name: String,
        expansion: Expansion,
    },
    /// `$(…)`, backquotes or a process substitution.
    Commands(Ids),
    /// The inside of `$(( ))`.
    Arithmetic(String),
    /// The inside of `${{ }}`, trimmed.
    Expression(String),
}

/// What is done with a variable's value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expansion {
    Plain,
    /// `${X:-word}` and its kin, with the word.
    Default(Vec<Part>),
    /// `${X[@]}`.
    Elements,
    /// `${#X[@]}`.
    Count,
    /// Anything else, such as `${X%.*}`.
    Changed,
}

impl Word {
    /// Whether it is exactly this text, however quoted.
    pub fn is(&self, text: &str) -> bool {
        self.literal.as_deref() == Some(text)
    }

    /// Whether it is the same text as one of these.
    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// The text before its first expansion.
    pub fn prefix(&self) -> &str {
        match self.parts.first() {
            Some(Part::Text(text)) => text,
            _ => "",
        }
    }

    /// Whether it reads this variable.
    pub fn reads(&self, variable: &str) -> bool {
        self.variables.iter().any(|name| name == variable)
    }

    /// The text of each `$(( ))` in it.
    pub(super) fn arithmetic(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Arithmetic(text) => Some(text.as_str()),
            _ => None,
        })
    }
}
