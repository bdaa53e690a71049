//! Slips of pasting and typing, for which the parser's own message names no cause.

use super::line_starts;
use crate::Error;

/// The parser notices a broken key only at the next one, some lines below.
const REACH: usize = 8;

/// Adds the likely cause to an error in the file whose content is `text`.
pub fn explain(mut error: Error, text: &str) -> Error {
    if let Error::Invalid { line, message, .. } = &mut error {
        let starts = line_starts(text).into_iter().zip(1..line.saturating_add(1));
        let found = starts.rev().take(REACH).find_map(|(start, number)| {
            let written = text[start..].trim_start_matches('\u{feff}').lines().next()?;
            Some((number, slip_in(written, number == *line)?))
        });
        if let Some((number, slip)) = found {
            *message += &format!("; line {number} {slip}");
        }
    }
    error
}

fn slip_in(line: &str, is_blamed: bool) -> Option<&'static str> {
    let after_key = line.trim_start_matches([' ', '-']).trim_start_matches(is_in_key);
    if is_blamed && line.starts_with("```") {
        Some("is a Markdown fence; delete it")
    } else if after_key.strip_prefix(':').unwrap_or(after_key).starts_with('\u{a0}') {
        Some("has a no-break space (U+00A0); type a plain space")
    } else if is_blamed && line.trim_start_matches(' ').starts_with('\t') {
        Some("is indented with a tab; use spaces")
    } else {
        None
    }
}

fn is_in_key(c: char) -> bool {
    c.is_alphanumeric() || "-_.@".contains(c)
}
