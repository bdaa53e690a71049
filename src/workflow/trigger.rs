//! What starts a workflow, and what goes into and out of a workflow or an action.

use super::{Node, Text};

/// One event of `on`. Each list is empty unless the file gives it.
#[derive(Debug, Clone, Default)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only a simulation applies filters"))]
pub struct Event {
    pub name: String,
    pub types: Vec<String>,
    pub branches: Vec<String>,
    pub branches_ignore: Vec<String>,
    pub tags: Vec<String>,
    pub tags_ignore: Vec<String>,
    pub paths: Vec<String>,
    pub paths_ignore: Vec<String>,
    /// Of `workflow_run`: patterns for the names of workflows, each with its line.
    pub workflows: Vec<(String, u32)>,
    /// Of `workflow_call` and `workflow_dispatch`.
    pub inputs: Vec<Input>,
    /// Of `workflow_call`.
    pub secrets: Vec<Secret>,
    /// Of `workflow_call`.
    pub outputs: Vec<Output>,
    /// Of `schedule`.
    pub schedules: Vec<Schedule>,
}

/// One entry of `on.schedule`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schedule {
    /// As written; it may not parse.
    pub cron: String,
    /// An IANA name. The default is UTC.
    pub timezone: Option<String>,
    pub line: u32,
}

/// A declared input of a workflow or an action.
#[derive(Debug, Clone)]
pub struct Input {
    pub name: String,
    pub kind: InputKind,
    pub required: bool,
    /// A scalar, not yet converted to the input's type.
    pub default: Option<Node>,
    /// Of a `choice`.
    pub options: Vec<String>,
}

/// An input's `type`. An action's inputs are all strings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    String,
    Boolean,
    Number,
    Choice,
    Environment,
}

/// A declared secret of a reusable workflow.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    pub name: String,
    pub required: bool,
}

/// An output of a job, a reusable workflow or an action.
#[derive(Debug, Clone)]
pub struct Output {
    pub name: String,
    /// Absent only in an action, whose own code may set the output.
    pub value: Option<Text>,
}
