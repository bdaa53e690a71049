//! The one analysis of real and simulated runs.

use jiff::Timestamp;
use serde::Serialize;

use super::History;
use crate::Result;
use crate::workflow::Document;

/// What to ask of a history.
#[derive(Default)]
pub struct Questions<'a> {
    /// The repository's workflows, each with its path from the root.
    pub workflows: Vec<(String, &'a Document)>,
    /// Conditions to replay as a `workflow_run` listener's `if:`.
    pub gates: &'a [String],
    /// When the history was taken. The default is the last time in it.
    pub now: Option<Timestamp>,
}

/// What a history says. Its JSON has no key `workflow_runs`, `jobs` or `runners`.
#[derive(Debug, Serialize)]
pub struct Analysis {
    pub runs: usize,
}

pub fn analyse(history: &History, _questions: &Questions<'_>) -> Result<Analysis> {
    Ok(Analysis { runs: history.workflow_runs.len() })
}
