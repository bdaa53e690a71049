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
    // A GitHub runner obeys `##[` anywhere in a line that a step prints.
    Ok(serde_json::to_string_pretty(&Document { format: 1, body })?.replace("##[", r"#\u0023["))
}
