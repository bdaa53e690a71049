//! Runs and jobs, with the REST API's names and shape, and only the fields that tell something.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Text that many records share. Clone it, so that it is stored once.
pub type Name = Arc<str>;

/// What happened in a repository. Each run is listed once, as its newest attempt, and so is each job.
#[derive(Debug, Clone, Default, Serialize)]
pub struct History {
    pub workflow_runs: Vec<Run>,
    pub jobs: Vec<Job>,
    /// The self-hosted runners at the end, where they are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runners: Option<Vec<Runner>>,
    /// Sentences that say what is known to be missing.
    #[serde(skip)]
    pub missing: Vec<String>,
    /// The start of the time that it covers, if some runs are from before that.
    #[serde(skip)]
    pub since: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Run {
    pub id: u64,
    /// Counts from 1.
    pub run_attempt: u32,
    /// The workflow's name.
    pub name: Option<Name>,
    /// The workflow's file, as in `.github/workflows/ci.yml`.
    pub path: Option<Name>,
    pub event: Option<Name>,
    pub head_branch: Option<Name>,
    pub status: Status,
    pub conclusion: Option<Conclusion>,
    pub created_at: Timestamp,
    /// When this attempt was asked for, which is not when a runner took it.
    pub run_started_at: Option<Timestamp>,
    /// Of a completed run: when it ended.
    pub updated_at: Option<Timestamp>,
    /// Whether it may have jobs although the history has none of them.
    #[serde(skip)]
    pub jobs_unknown: bool,
    /// A JSON object with the other fields that some condition reads.
    #[serde(skip)]
    pub extra: Option<Name>,
}

impl Run {
    /// When its newest attempt was asked for.
    pub fn began(&self) -> Timestamp {
        self.run_started_at.unwrap_or(self.created_at)
    }

    /// When it ended, if it has and the data says when.
    pub fn ended(&self) -> Option<Timestamp> {
        self.updated_at.filter(|_| self.status == Status::Completed)
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Job {
    pub id: u64,
    pub run_id: u64,
    pub run_attempt: u32,
    /// As displayed: the job's `name:` or else its id, and its matrix values.
    pub name: Name,
    pub workflow_name: Option<Name>,
    pub status: Status,
    pub conclusion: Option<Conclusion>,
    /// When it was queued.
    pub created_at: Option<Timestamp>,
    /// When a runner took it. GitHub also sets this for jobs that none took.
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub labels: Arc<[Name]>,
    /// Absent if no runner took it.
    pub runner_name: Option<Name>,
    pub steps: Vec<Step>,
}

impl Job {
    /// When a runner took it, if one did.
    pub fn taken_at(&self) -> Option<Timestamp> {
        let left_traces = self.runner_name.is_some() || !self.steps.is_empty();
        let was_taken = match self.conclusion {
            None => self.status == Status::InProgress,
            Some(Conclusion::Success) => true,
            Some(Conclusion::Skipped) => false,
            Some(_) => left_traces,
        };
        self.started_at.filter(|_| was_taken)
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Step {
    pub name: Name,
    pub conclusion: Option<Conclusion>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
}

/// A self-hosted runner.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Runner {
    pub name: Name,
    /// `online` or `offline`.
    pub status: Name,
    pub labels: Vec<Label>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Label {
    pub name: Name,
}

/// In the order in which a run passes through them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Requested,
    /// For its concurrency group.
    Pending,
    /// For an approval.
    Waiting,
    /// For a runner.
    #[default]
    Queued,
    InProgress,
    Completed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    Failure,
    Cancelled,
    Skipped,
    TimedOut,
    StartupFailure,
    ActionRequired,
    Neutral,
    Stale,
}

impl Conclusion {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Failure => "failure",
            Self::Cancelled => "cancelled",
            Self::Skipped => "skipped",
            Self::TimedOut => "timed_out",
            Self::StartupFailure => "startup_failure",
            Self::ActionRequired => "action_required",
            Self::Neutral => "neutral",
            Self::Stale => "stale",
        }
    }

    /// Whether work that was asked for went wrong or was lost.
    pub fn is_bad(self) -> bool {
        !matches!(self, Self::Success | Self::Skipped | Self::Neutral | Self::ActionRequired)
    }
}
