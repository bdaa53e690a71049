//! What a drill showed. Serialized, this is the JSON of `stepdrill run`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::{Call, EarlyExit, Footprint, Limit, Sandbox, Sleep};

/// How a step, a job or a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    /// It succeeded.
    Success,
    /// It failed.
    Failure,
    /// It was cancelled, or its job timed out.
    Cancelled,
    /// It did not run.
    Skipped,
    /// A limit of stepdrill's ended the drill, so nothing is known.
    Inconclusive,
}

/// A drilled run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// The workflow or action file, relative to the repository.
    pub file: String,
    /// How the run ended.
    pub conclusion: Conclusion,
    /// The virtual time that it took.
    #[serde(rename = "elapsed_s", with = "super::seconds")]
    pub elapsed: Duration,
    /// Its jobs, one for each matrix leg.
    pub jobs: Vec<JobTrace>,
    /// Values that nobody gave, and behaviour of GitHub's that is not known for sure.
    pub assumptions: Vec<String>,
    /// Problems in the file that do not stop it from running.
    pub warnings: Vec<String>,
    /// The `fail` rules that matched no call.
    pub unmatched: Vec<String>,
    /// Why the run is inconclusive.
    pub inconclusive: Option<String>,
    /// The sandbox that scripts ran in, if any ran.
    pub sandbox: Option<Sandbox>,
}

/// One job of a drilled run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JobTrace {
    /// The job's key. `None` for a composite action.
    pub id: Option<String>,
    /// The name that GitHub shows, with the matrix values.
    pub name: String,
    /// How it ended.
    pub result: Conclusion,
    /// When it started.
    #[serde(rename = "at_s", with = "super::seconds")]
    pub at: Duration,
    /// How long it took.
    #[serde(rename = "took_s", with = "super::seconds")]
    pub took: Duration,
    /// Whether its `timeout-minutes`, or the runner's limit, ended it.
    pub timed_out: bool,
    /// Its outputs.
    pub outputs: BTreeMap<String, String>,
    /// Its steps, skipped ones included.
    pub steps: Vec<StepTrace>,
}

/// One step of a drilled job.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StepTrace {
    /// Its place in the job, counted from 1.
    pub number: usize,
    /// Its `id`.
    pub id: Option<String>,
    /// The name that GitHub shows.
    pub name: String,
    /// The file that holds it, relative to the repository.
    pub file: String,
    /// The line on which it starts.
    pub line: u32,
    /// How it ended, before `continue-on-error`.
    pub outcome: Conclusion,
    /// How it ended, after `continue-on-error`.
    pub conclusion: Conclusion,
    /// The shell's status. `None` if no script ran to an exit.
    pub exit_code: Option<i32>,
    /// When it started.
    #[serde(rename = "at_s", with = "super::seconds")]
    pub at: Duration,
    /// How long it took.
    #[serde(rename = "took_s", with = "super::seconds")]
    pub took: Duration,
    /// What it printed to stdout and stderr, with secrets masked.
    pub log: Vec<LogLine>,
    /// What the runner itself said about it, such as `Process completed with exit code 28.`
    pub messages: Vec<String>,
    /// Its faked calls.
    pub calls: Vec<Call>,
    /// Its calls of `sleep`.
    pub sleeps: Vec<Sleep>,
    /// Where bash stopped early.
    pub early_exit: Option<EarlyExit>,
    /// What it wrote to `GITHUB_OUTPUT`.
    pub outputs: BTreeMap<String, String>,
    /// What it wrote to `GITHUB_ENV`.
    pub env: BTreeMap<String, String>,
    /// The script after substitution, with secrets masked.
    #[serde(skip)]
    pub script: Option<String>,
    /// What it asked of its surroundings.
    #[serde(skip)]
    pub footprint: Footprint,
    /// The limit that ended it.
    #[serde(skip)]
    pub limit: Option<Limit>,
    /// The steps of the local action that it uses.
    pub steps: Vec<StepTrace>,
}

/// One line of a step's log. In JSON it is only the text.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct LogLine {
    /// The line, without its ending.
    pub text: String,
    /// When it was printed.
    #[serde(skip)]
    pub at: Duration,
    /// Whether it went to stderr.
    #[serde(skip)]
    pub stderr: bool,
    /// Its place among the step's log lines, calls and sleeps.
    #[serde(skip)]
    pub order: u32,
}
