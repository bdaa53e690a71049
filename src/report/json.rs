//! The one JSON document that a command writes.

use serde::Serialize;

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
    // A GitHub runner obeys `##[` anywhere in a line that a step prints.
    Ok(serde_json::to_string_pretty(document)?.replace("##[", r"#\u0023["))
}
