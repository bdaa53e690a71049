//! What `check` reports.

use serde::{Deserialize, Serialize};

use crate::trace::{Scenario, Trace};

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Deliberate, or hygiene.
    Note,
    /// A run shows harm that the author probably did not intend.
    Warning,
    /// A run shows the file breaking its own promise.
    Error,
}

/// A failure path that does not work, with the drill that shows it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name, such as `retry-dies-early`.
    pub rule: &'static str,
    /// How much it matters.
    pub level: Level,
    /// The file with the guilty line, relative to the repository.
    pub file: String,
    /// The guilty line.
    pub line: u32,
    /// The job's key. `None` in a composite action, or for a finding about a whole file.
    pub job: Option<String>,
    /// The step's number. `None` for a finding about a job or a file.
    pub step: Option<usize>,
    /// What is wrong, in one line.
    pub message: String,
    /// What the drill made go wrong. `None` if nothing had to.
    pub injected: Option<String>,
    /// What the file leads its reader to expect.
    pub promised: String,
    /// What the drill showed instead.
    pub happened: String,
    /// What to change.
    pub fix: String,
    /// Other lines of the file that take part.
    pub related: Vec<Related>,
    /// The command that replays the drill, from the repository's root.
    pub replay: Vec<String>,
    /// The drill itself.
    #[serde(skip)]
    pub(crate) proof: Option<Proof>,
    /// Findings of one rule in one file that share this are one finding. The default is the line.
    #[serde(skip)]
    pub(crate) cause: Option<String>,
}

/// A line that takes part in a finding.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Related {
    /// The line, in the finding's file.
    pub line: u32,
    /// Its part.
    pub label: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Proof {
    pub scenario: Scenario,
    pub trace: Trace,
}

/// How far one `run:` step was drilled.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StepReport {
    /// Its file, relative to the repository.
    pub file: String,
    /// The job's key. `None` in a composite action.
    pub job: Option<String>,
    /// Its number.
    pub step: usize,
    /// The line on which it starts.
    pub line: u32,
    /// How far it was drilled.
    pub status: StepStatus,
    /// Why not further.
    pub reason: Option<String>,
}

/// How far a step was drilled. Only the first is a pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StepStatus {
    /// Every call in it was reached.
    Drilled,
    /// Some call was never reached.
    Partial,
    /// A limit of stepdrill's ended its drills.
    Inconclusive,
    /// Its shell cannot be drilled.
    Unsupported,
}

/// All that one check found.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// By file and line.
    pub findings: Vec<Finding>,
    /// Every `run:` step, once.
    pub steps: Vec<StepReport>,
}
