//! What a script did, as the sandbox saw it. Times are virtual and count from the start of the run.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Fault;

/// One call of a faked program.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let call = &drill.fail("curl@trigger", "hang").run()?.jobs[0].steps[0].calls[0];
/// assert_eq!((call.argv[0].as_str(), call.line, call.exit_code), ("curl", Some(23), Some(28)));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Call {
    /// The program, as the script named it, and its arguments.
    pub argv: Vec<String>,
    /// The line of the workflow or action file on which the command starts.
    pub line: Option<u32>,
    /// The repository's script that made the call, if the step did not make it itself.
    pub script: Option<ScriptLine>,
    /// When it started.
    #[serde(rename = "at_s", with = "super::seconds")]
    pub at: Duration,
    /// How long it took.
    #[serde(rename = "took_s", with = "super::seconds")]
    pub took: Duration,
    /// Its status. `None` if it was killed or never ended.
    pub exit_code: Option<i32>,
    /// The fault of each attempt. Only a tool that retries by itself has several.
    pub faults: Vec<Fault>,
    /// Whether it was waiting with no time limit of its own.
    pub unbounded: bool,
    /// What it read from standard input, if it read any.
    pub stdin: Option<String>,
    /// Its place among the step's log lines, calls and sleeps.
    pub order: u32,
}

/// A line of one of the repository's scripts.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let drill = drill.file("ship.sh", "echo shipping\nnpm publish\n");
/// let trace = drill.replace_step("trigger", "run:bash ship.sh").run()?;
/// let made_by = trace.jobs[0].steps[0].calls[0].script.as_ref().unwrap();
/// assert_eq!((made_by.file.as_str(), made_by.line), ("ship.sh", Some(2)));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ScriptLine {
    /// The script, relative to the workspace.
    pub file: String,
    /// The line, counted from 1. Only bash tells it.
    pub line: Option<u32>,
}

/// One call of `sleep`.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
/// let step = &drill.fail("curl@trigger", "dns").run()?.jobs[0].steps[0];
/// assert_eq!(step.sleeps[0].took.as_secs(), 30);
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sleep {
    /// The line of the workflow or action file.
    pub line: Option<u32>,
    /// When it started.
    #[serde(rename = "at_s", with = "super::seconds")]
    pub at: Duration,
    /// How long it lasted.
    #[serde(rename = "took_s", with = "super::seconds")]
    pub took: Duration,
    /// Its place among the step's log lines, calls and sleeps.
    pub order: u32,
}

/// Where bash stopped before the end of the script.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let trace = drill.fail("curl@trigger", "dns").run()?;
/// let exit = trace.jobs[0].steps[0].early_exit.as_ref().unwrap();
/// assert_eq!((exit.cause, exit.line), (stepdrill::ExitCause::Errexit, Some(23)));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EarlyExit {
    /// Why it stopped.
    pub cause: ExitCause,
    /// The line of the workflow or action file.
    pub line: Option<u32>,
    /// The last command, as bash prints it.
    pub command: String,
}

/// Why bash stopped before the end of the script.
///
/// See [`EarlyExit`] for an example.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExitCause {
    /// A command failed under `-e`.
    Errexit,
    /// The script said `exit`.
    Exit,
    /// An error of the shell's own, such as an unset variable under `-u`.
    ShellError,
}

/// What a step asked of its surroundings, for explaining a result and for choosing the next drill.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Footprint {
    /// Paths that it looked for and that were not there, relative to the workspace where they are in it.
    pub missing: Vec<String>,
    /// Missing paths that were created for it, with a trailing slash on folders.
    pub assumed: Vec<String>,
    /// System paths that it changed. Only a private copy was changed.
    pub system_writes: Vec<String>,
    /// Programs that run for real by default, but that this machine lacks, so that they were faked.
    pub absent_tools: Vec<String>,
    /// The repository's scripts that ran for real, relative to the workspace.
    pub scripts: Vec<String>,
    /// The repository's shell files that a shell read itself, as `source` does.
    pub sourced: Vec<String>,
    /// Where each script last stopped early, by its own lines.
    pub script_exits: Vec<(String, EarlyExit)>,
    pub work: Work,
    /// Whether it tried to open a network connection itself.
    pub was_refused_a_socket: bool,
}

/// What a step took to play, in operations on files. Unlike time, it hardly depends on the machine's load.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Work(pub u64);

/// A signal can make an operation start again, and two traces that differ only in that are the same.
impl PartialEq for Work {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
