//! Reading drill files, scenario files, worlds and the configuration, within the limits of workflows.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error as YamlError, MessageFormatter, Spanned, UserMessageFormatter};

use crate::Result;
use crate::suggest::did_you_mean;
use crate::workflow::yaml::{
    MOST_DEPTH, MOST_EXPANDED_BYTES, MOST_VALUES, explain, invalid, read_file, require_readable,
    too_deep, too_much,
};

/// Reads a file that must say something.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse::<Option<T>>(&read_file(path)?, path)?
        .ok_or_else(|| invalid(path, 1, "the file is empty"))
}

/// A text file's content, without a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(read_file(path)?.trim_start_matches('\u{feff}').into())
}

pub fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    require_readable(text, path)?;
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MOST_DEPTH,
            max_nodes: MOST_VALUES,
            max_total_scalar_bytes: MOST_EXPANDED_BYTES,
            // Hundreds of drills may share one anchor.
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line().max(1) as u32);
        explain(invalid(path, line, describe(&error)), text)
    })
}

/// Refuses a file that was written for another version of stepdrill.
pub fn require_format_1(format: Option<&Spanned<u32>>, path: &Path) -> Result<()> {
    let Some(format) = format.filter(|format| format.value != 1) else { return Ok(()) };
    let message = format!("this stepdrill reads format 1, not {}", format.value);
    Err(invalid(path, format.referenced.line() as u32, message))
}

fn describe(error: &YamlError) -> String {
    match error {
        YamlError::SerdeUnknownField { field, expected, .. } => unknown("key", field, expected),
        YamlError::SerdeUnknownVariant { variant, expected, .. } => {
            unknown("value", variant, expected)
        }
        YamlError::AliasError { error, .. } => describe(error),
        YamlError::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
        YamlError::Budget { breach: BudgetBreach::ScalarBytes { .. }, .. } => {
            too_much(MOST_EXPANDED_BYTES, "bytes")
        }
        YamlError::Budget { .. } => too_much(MOST_VALUES, "values"),
        YamlError::InvalidScalar { ty, .. } if ty.starts_with('u') => {
            "expected a whole number, 0 or more, without quotes".into()
        }
        YamlError::InvalidScalar { ty: "f64", .. } => "expected a number without quotes".into(),
        YamlError::Unexpected { expected: "mapping start", .. } => {
            "expected a mapping, as in `key: value`".into()
        }
        YamlError::Unexpected { expected: "sequence start", .. } => {
            "expected a list, as in `[a, b]`".into()
        }
        other => UserMessageFormatter.format_message(other).into(),
    }
}

fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    match did_you_mean(name, known.iter().copied()) {
        near if near.is_empty() => format!("unknown {what} `{name}`; use {}", known.join(", ")),
        near => format!("unknown {what} `{name}`{near}"),
    }
}
