//! The one JSON document that a command writes.

use serde::Serialize;

use crate::trace::is_unsafe;

/// `body`'s fields after `"format": 1`.
pub fn json(body: &impl Serialize) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Document<T> {
        format: u32,
        #[serde(flatten)]
        body: T,
    }
    pretty(&Document { format: 1, body })
}

pub fn pretty(document: &impl Serialize) -> serde_json::Result<String> {
    let mut json = serde_json::to_string_pretty(document)?;
    // serde_json escapes only what JSON forbids, and a terminal obeys more.
    let is_left = |c: char| c > '~' && is_unsafe(c);
    if json.contains(is_left) {
        let escape = |c: char| if is_left(c) { format!(r"\u{:04x}", c as u32) } else { c.into() };
        json = json.chars().map(escape).collect();
    }
    // A GitHub runner obeys `##[` anywhere in a line that a step prints.
    Ok(json.replace("##[", r"#\u0023["))
}
