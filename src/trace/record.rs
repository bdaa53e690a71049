//! What a drill showed. Serialized, this is the JSON of `stepdrill run`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::{Call, EarlyExit, Footprint, Limit, Sandbox, Sleep};

/// How a step, a job or a run ended.
///
/// See [`Trace`] for an example.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    /// It succeeded.
    Success,
    /// It failed.
    Failure,
    /// It was cancelled, or its job timed out.
    Cancelled,
    /// It did not run.
    #[default]
    Skipped,
    /// A limit of stepdrill's ended the drill, so nothing is known.
    Inconclusive,
}

impl Conclusion {
    /// The word that GitHub uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Failure => "failure",
            Self::Cancelled => "cancelled",
            Self::Skipped => "skipped",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// A value that nobody gave, so that stepdrill chose one.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let trace = drill.run()?;
/// assert!(trace.assumed.iter().any(|it| it.path == "vars.API_URL" && it.invented));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Assumed {
    /// Its place, as `set` takes it, such as `vars.API_URL`.
    pub path: String,
    /// The value, as text.
    pub value: String,
    /// Whether it was made up. Otherwise the file has it, as with an input's default.
    pub invented: bool,
}

/// A drilled run.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let trace = drill.fail("curl@trigger", "hang").run()?;
/// assert_eq!(trace.conclusion, stepdrill::Conclusion::Failure);
/// assert_eq!(trace.elapsed.as_secs(), 120);
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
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
    /// The values among the assumptions, as data.
    pub assumed: Vec<Assumed>,
    /// Problems in the file that do not stop it from running.
    pub warnings: Vec<String>,
    /// The `fail` rules that matched no call, and the replacements that matched no step or job.
    pub unmatched: Vec<String>,
    /// Why the run is inconclusive.
    pub inconclusive: Option<String>,
    /// The sandbox that scripts ran in, if any ran.
    pub sandbox: Option<Sandbox>,
}

/// One job of a drilled run.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let job = &drill.run()?.jobs[0];
/// assert_eq!((job.name.as_str(), job.timed_out), ("collect", false));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct JobTrace {
    /// The job's key: `CALLER/JOB` in a called workflow, and `None` for a composite action.
    pub id: Option<String>,
    /// The name that GitHub shows, with the matrix values.
    pub name: String,
    /// The file that holds it, relative to the repository.
    pub file: String,
    /// The line on which it starts.
    pub line: u32,
    /// How it ended.
    pub result: Conclusion,
    /// Whether `continue-on-error` hides its failure from the run and from the jobs that need it.
    pub tolerated: bool,
    /// Why it did not run.
    pub skipped_because: Option<String>,
    /// What GitHub itself said about it.
    pub messages: Vec<String>,
    /// Its matrix values. Null without a matrix.
    pub matrix: serde_json::Value,
    /// The labels of its `runs-on`.
    pub runs_on: Vec<String>,
    /// Its `timeout-minutes` or the runner's limit, whichever is less. `None` if it never started.
    #[serde(rename = "timeout_s", serialize_with = "optional_seconds")]
    pub timeout: Option<Duration>,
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
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let step = &drill.fail("curl@trigger", "dns").run()?.jobs[0].steps[0];
/// assert_eq!((step.exit_code, step.log[0].text.as_str()), (Some(6), "Attempt 1/3"));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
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
    /// Why it did not run.
    pub skipped_because: Option<String>,
    /// The action that it uses, as written.
    pub uses: Option<String>,
    /// Whether a given ending stood in for it, so that nothing of it ran.
    pub mocked: bool,
    /// Its own `timeout-minutes`.
    #[serde(rename = "timeout_s", serialize_with = "optional_seconds")]
    pub timeout: Option<Duration>,
    /// Whether its own timeout, or that of the step that uses its action, ended it.
    pub timed_out: bool,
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
    /// The errors, warnings and notices that it raised with log commands.
    pub annotations: Vec<Annotation>,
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
    /// The inputs that it gave its action, with secrets masked.
    #[serde(skip)]
    pub with: BTreeMap<String, String>,
    /// What it wrote to `GITHUB_STEP_SUMMARY`.
    #[serde(skip)]
    pub summary: String,
    /// The script after substitution, with secrets masked.
    #[serde(skip)]
    pub script: Option<String>,
    /// The line of the file for each line of the script.
    #[serde(skip)]
    pub(crate) script_lines: Vec<u32>,
    /// The small numbers in its environment that the script names, which may be a loop's bound.
    #[serde(skip)]
    pub(crate) numbers_in_env: BTreeMap<String, String>,
    /// What it asked of its surroundings.
    #[serde(skip)]
    pub(crate) footprint: Footprint,
    /// The limit that ended it.
    #[serde(skip)]
    pub(crate) limit: Option<Limit>,
    /// The steps of the local action that it uses.
    pub steps: Vec<StepTrace>,
}

/// What `::error::`, `::warning::` or `::notice::` raised.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let trace = drill.replace_step("trigger", "run:echo ::warning::late").run()?;
/// let annotation = &trace.jobs[0].steps[0].annotations[0];
/// assert_eq!((annotation.level, annotation.message.as_str()), ("warning", "late"));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Annotation {
    /// `error`, `warning` or `notice`.
    pub level: &'static str,
    /// Its text, with secrets masked.
    pub message: String,
}

/// One line of a step's log. In JSON it is only the text.
///
/// See [`StepTrace`] for an example.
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

fn optional_seconds<S: serde::Serializer>(
    duration: &Option<Duration>,
    out: S,
) -> Result<S::Ok, S::Error> {
    match duration {
        Some(duration) => super::seconds::serialize(duration, out),
        None => out.serialize_none(),
    }
}
