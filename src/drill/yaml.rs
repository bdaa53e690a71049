//! Reading scenario files and drill files.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_saphyr::{MessageFormatter, Spanned, UserMessageFormatter};

use crate::suggest::did_you_mean;
use crate::workflow::yaml::{invalid, read_file};
use crate::{Error, Result};

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(&read_file(path)?, path)
}

/// A text file's content, without a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(read_file(path)?.trim_start_matches('\u{feff}').into())
}

pub fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| Error::Invalid {
        path: path.into(),
        line: error.location().map_or(1, |location| location.line().max(1) as u32),
        message: describe(&error),
    })
}

/// Refuses a file that was written for another version of stepdrill.
pub fn require_format_1(format: Option<&Spanned<u32>>, path: &Path) -> Result<()> {
    let Some(format) = format.filter(|format| format.value != 1) else { return Ok(()) };
    let message = format!("this stepdrill reads format 1, not {}", format.value);
    Err(invalid(path, format.referenced.line() as u32, message))
}

fn describe(error: &serde_saphyr::Error) -> String {
    let (what, name, known) = match error {
        serde_saphyr::Error::SerdeUnknownField { field, expected, .. } => ("key", field, expected),
        serde_saphyr::Error::SerdeUnknownVariant { variant, expected, .. } => {
            ("value", variant, expected)
        }
        other => return UserMessageFormatter.format_message(other).into(),
    };
    match did_you_mean(name, known.iter().copied()) {
        near if near.is_empty() => format!("unknown {what} `{name}`; use {}", known.join(", ")),
        near => format!("unknown {what} `{name}`{near}"),
    }
}
