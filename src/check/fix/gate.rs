//! Widens the `if:` of an alert by one word.

use regex::Regex;

use super::edit::{Edit, Patch};
use crate::workflow::If;

/// A test for a failure that names it: a comparison, or a search of the results.
const NAMES_FAILURE: &str = concat!(
    r"[\w.-]+\.(?:result|outcome|conclusion) *== *'failure'",
    r"|contains\( *needs\.\*\.result *, *'failure' *\)"
);

/// Patches of the file that let a cancelled job start the alert too.
pub fn hearing_cancellation(file: &str, gate: &If, is_of_job: bool) -> Vec<Patch> {
    // In a job's condition, `cancelled()` is about the whole run.
    let cancelled = if is_of_job { "contains(needs.*.result, 'cancelled')" } else { "cancelled()" };
    let function = widen(file, gate, r"\bfailure\(\)", |_| cancelled.into());
    let named = widen(file, gate, NAMES_FAILURE, |it| it.replace("'failure'", "'cancelled'"));
    let both =
        (!function.is_empty() && !named.is_empty()).then(|| [&function[..], &named].concat());
    [function, named].into_iter().chain(both).filter(|patch| !patch.is_empty()).collect()
}

fn widen(file: &str, gate: &If, pattern: &str, other: impl Fn(&str) -> String) -> Patch {
    let span = &gate.place.span;
    let (Some(written), Ok(pattern)) = (file.get(span.clone()), Regex::new(pattern)) else {
        return Vec::new();
    };
    // Under a negation, a wider test is a narrower gate.
    if written.replace("!=", "").replace("!cancelled()", "").contains('!') {
        return Vec::new();
    }
    let edit = |found: regex::Match| {
        let either = format!("{} || {}", found.as_str(), other(found.as_str()));
        let binds = written[..found.start()].trim_end().ends_with("&&")
            || written[found.end()..].trim_start().starts_with(['&', '=', '!']);
        let bytes = span.start + found.start()..span.start + found.end();
        Edit::replace(bytes, if binds { format!("({either})") } else { either })
    };
    pattern.find_iter(written).map(edit).collect()
}

/// The patch of the file that lifts the hidden `success() &&`.
pub fn despite_failure(file: &str, gate: &If) -> Option<Patch> {
    let span = &gate.place.span;
    let written =
        file.get(span.clone()).filter(|_| !gate.condition.written().calls_status_function())?;
    let raw = gate.raw.trim();
    let bare = raw.strip_prefix("${{").and_then(|it| it.strip_suffix("}}")).unwrap_or(raw).trim();
    let start = span.start + written.find(bare)?;
    let text = if bare.contains("||") { format!("({bare})") } else { bare.into() };
    Some(vec![Edit::replace(start..start + bare.len(), format!("always() && {text}"))])
}
