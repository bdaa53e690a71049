//! The values under `expect:`, as predicates.

use std::fmt;
use std::ops::RangeInclusive;

use predicates::Predicate;
use predicates::reflection::PredicateReflection;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::drill::options::Texts;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub enum Attempts {
    Advertised,
    Count(Count),
}

impl TryFrom<String> for Attempts {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.as_str() {
            "advertised" => Ok(Self::Advertised),
            _ => text.try_into().map(Self::Count).map_err(|error| error + ", or `advertised`"),
        }
    }
}

/// `3`, `2+` or `2-4`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Count {
    text: String,
    range: RangeInclusive<usize>,
}

impl TryFrom<String> for Count {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (least, most) = match (text.strip_suffix('+'), text.split_once('-')) {
            (Some(least), _) => (least.parse(), Ok(usize::MAX)),
            (_, Some((least, most))) => (least.parse(), most.parse()),
            _ => (text.parse(), text.parse()),
        };
        match (least, most) {
            (Ok(least), Ok(most)) if least <= most => Ok(Self { text, range: least..=most }),
            _ => Err(format!("`{text}` is not a count; write it like 3, 2+ or 2-4")),
        }
    }
}

impl Predicate<usize> for Count {
    fn eval(&self, count: &usize) -> bool {
        self.range.contains(count)
    }
}

impl PredicateReflection for Count {}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Regular expressions in which `^` and `$` match at each line.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Texts")]
pub struct Patterns(pub Vec<Regex>);

impl TryFrom<Texts> for Patterns {
    type Error = String;

    fn try_from(texts: Texts) -> Result<Self, String> {
        let compile = |text: &String| {
            RegexBuilder::new(text).multi_line(true).build().map_err(|error| {
                // The lines before the last draw the pattern with a caret.
                let error = error.to_string();
                let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                format!("`{text}` is not a regular expression: {why}")
            })
        };
        texts.0.iter().map(compile).collect::<Result<_, _>>().map(Self)
    }
}

pub enum LogTest<'a> {
    Contains(&'a str),
    Lacks(&'a str),
    Matches(&'a Regex),
}

impl Predicate<str> for LogTest<'_> {
    fn eval(&self, log: &str) -> bool {
        match self {
            Self::Contains(text) => log.contains(text),
            Self::Lacks(text) => !log.contains(text),
            Self::Matches(pattern) => pattern.is_match(log),
        }
    }
}

impl PredicateReflection for LogTest<'_> {}

impl fmt::Display for LogTest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Contains(text) => write!(f, "it should contain `{text}`"),
            Self::Lacks(text) => write!(f, "it should not contain `{text}`"),
            Self::Matches(pattern) => write!(f, "it should match `{pattern}`"),
        }
    }
}
