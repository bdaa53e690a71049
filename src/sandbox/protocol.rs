//! What the runner asks of a session, and what it hears back.
//!
//! Times are virtual and count from the start of the run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::shell::{Command, CommandKind, Hints};
use crate::trace::{Call, EarlyExit, Fault, Footprint, Limit, Limits, Rule, Sandbox, Sleep};

/// The wall clock at the start of every run, in seconds since 1970: 2026-01-15T12:00:00Z.
pub const RUN_START_EPOCH: u64 = 1_768_478_400;

/// The runner's home folder.
pub const HOME: &str = "/home/runner";

/// `PATH` before any step adds to it.
pub const PATH: &str = "/usr/local/bin:/usr/bin";

/// What holds for a whole job.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SessionSetup {
    /// The level asked for. The default is the best available.
    pub sandbox: Option<Sandbox>,
    /// The repository on this machine, which [`Session::check_out`](super::Session::check_out) brings in.
    pub repository: PathBuf,
    /// The workspace as GitHub names it, such as `/home/runner/work/app/app`. It is created.
    pub workspace: String,
    /// When the job starts.
    pub start: Duration,
    pub fail: Vec<Rule<Fault>>,
    pub reply: Vec<Rule<String>>,
    pub stub: BTreeMap<String, PathBuf>,
    pub real: BTreeSet<String>,
    pub assume_files: bool,
    pub limits: Limits,
}

/// A process for the session to start, usually a step's shell.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Launch {
    /// The program and its arguments. A name without a slash is looked up in `search_path`.
    pub argv: Vec<String>,
    /// Folders to search before the runner's own.
    pub search_path: Vec<String>,
    /// The whole environment.
    pub env: Vec<(String, String)>,
    /// The working directory.
    pub directory: String,
    /// The ids of the step and of the steps that enclose it.
    pub step_ids: Vec<String>,
    /// For each line of the script, its line in the workflow or action file.
    pub lines: Vec<u32>,
    /// The script, if it is one for bash or sh. The worker gets only its [`CallSite`]s.
    #[serde(skip)]
    pub script: String,
    /// Files of one folder that start empty. They are read, and then removed, when the process has finished.
    pub collect: Vec<String>,
    /// Whether it gets a pseudo-terminal in place of pipes. The session then only serves
    /// [`Session::converse`](super::Session::converse).
    pub on_terminal: bool,
}

impl Launch {
    pub(super) fn sites(&self) -> Vec<CallSite> {
        let hints = Hints::recalled(&self.script);
        let calls = hints.commands.iter().filter(|command| command.kind == CommandKind::Simple);
        let site = |command: &Command| CallSite {
            words: command.literal_words().map(String::from).collect(),
            lines: command.span.lines,
            // A typed call takes the faults of the line that it resembles, but no pipe feeds it.
            fed: command.is_fed() && !self.on_terminal,
        };
        calls.map(site).collect()
    }
}

/// What a person has typed, and the size of their terminal.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Keys {
    pub bytes: Vec<u8>,
    pub columns: u16,
    pub rows: u16,
}

/// What a launch on a terminal has printed since the last look.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Screen {
    pub bytes: Vec<u8>,
    /// Whether everything waits for a key.
    pub is_idle: bool,
    pub end: Option<End>,
}

/// A command in a script. Shells report lines loosely or not at all, so calls are snapped to these.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CallSite {
    /// The words that are plain text, in order, starting with the program if that is.
    pub words: Vec<String>,
    /// Its first and last line in the script, counted from 1.
    pub lines: (u32, u32),
    /// Whether a pipe or a here-document feeds it.
    pub fed: bool,
}

/// A launched process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LaunchId(pub u32);

/// The signals that a runner or an action sends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signal {
    Interrupt,
    Terminate,
    Kill,
}

/// Who gets a signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reach {
    /// Only the launched process.
    Process,
    /// It and its descendants.
    Tree,
}

/// Why [`Session::advance`](super::Session::advance) returned.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Pause {
    /// The time asked for has come.
    Deadline,
    /// A launched process has exited. [`Pause::Finished`] follows within five seconds.
    /// It is reported only where a child still holds the output pipes.
    Exited(LaunchId),
    /// A launched process has exited and its output has ended, or five seconds have passed since it exited.
    /// After a limit, every unfinished launch is killed and reported this way at once.
    Finished(Box<Finished>),
    /// A launch on a terminal has had its turn.
    Screen(Screen),
}

/// All that a launch and its descendants did. Paths in it read as on GitHub.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finished {
    pub id: LaunchId,
    pub end: End,
    pub log: Vec<RawLine>,
    pub calls: Vec<Call>,
    pub sleeps: Vec<Sleep>,
    pub early_exit: Option<EarlyExit>,
    pub footprint: Footprint,
    /// The text of each of [`Launch::collect`]; empty where it was deleted.
    pub collected: Vec<String>,
    /// The indexes of the `fail` rules that have matched in this session so far.
    pub matched: Vec<usize>,
}

/// How a launch ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum End {
    /// With this status; 128 plus the signal's number if one killed it.
    Exited(i32),
    /// It never started, for this reason of the workflow's own: no such working directory or program.
    NotStarted(String),
    /// A limit of ours ended it.
    Limit(Limit),
}

/// A line as the script printed it, before log commands and masking.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RawLine {
    pub text: String,
    pub at: Duration,
    pub stderr: bool,
    /// Its place among the launch's log lines, calls and sleeps.
    pub order: u32,
}
