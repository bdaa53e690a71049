//! The state of a job while its steps run.

use std::time::Duration;

use super::assignment::{Assignment, Cancellation};
use super::contexts::{Contexts, Status, View, put};
use super::given::apply_given;
use super::hash_files::Checkouts;
use super::machine::Machine;
use super::mask::Masker;
use super::mock::Given;
use super::run::Run;
use crate::expr::Value;
use crate::trace::{Conclusion, Fault, RuleCursor};

/// The runner kills its worker this long before the grace after a cancellation ends.
const KILL_MARGIN: Duration = Duration::from_secs(15);

/// A list of steps being played: a job's own, or those of a composite action.
#[derive(Clone, Default)]
pub struct Frame {
    pub file: String,
    pub contexts: Contexts,
    /// Success, failure or cancelled.
    pub status: Conclusion,
    /// How many actions enclose it.
    pub depth: usize,
    /// The ids of the steps that enclose it.
    pub step_ids: Vec<String>,
    /// Their `env`.
    pub env: Vec<(String, String)>,
    /// When the timeout of one of them ends it.
    pub deadline: Option<Duration>,
    /// `defaults.run`.
    pub shell: Option<String>,
    pub directory: Option<String>,
    /// Whether the job was cancelled before this action started, which its own status ignores.
    pub began_cancelled: bool,
    /// Whether its step runs whatever its `if:`.
    pub alone: bool,
    /// What stands in for its step.
    pub stand_in: Option<Given>,
}

/// A job while it runs.
pub struct JobRun<'r, 'a> {
    pub run: &'r mut Run<'a>,
    pub assignment: &'r Assignment<'r>,
    pub machine: Machine,
    pub checkouts: Checkouts<'a>,
    pub workspace: String,
    pub cancellation: Cancellation,
    pub cancelled: bool,
    /// Workflow and job `env`, and what steps have written to `GITHUB_ENV`.
    pub env: Value,
    /// What steps have written to `GITHUB_PATH`, the first to be searched first.
    pub path: Vec<String>,
    /// The scenario's secrets, and those that steps have added.
    pub masker: Masker,
    /// The `fail` rules, as far as `uses:` steps have used them up.
    pub faults: RuleCursor<Fault>,
    pub launches: usize,
    /// Whether a step may have put files in the workspace that we know nothing of.
    pub may_have_files: bool,
    /// Whether a step could not be drilled, and was passed over.
    pub doubtful: bool,
    /// Whether a limit of ours has ended the job.
    pub halted: bool,
}

impl<'a> JobRun<'_, 'a> {
    pub fn view<'v>(&'v mut self, contexts: &'v Contexts) -> View<'v, 'a> {
        View { contexts, ledger: &mut self.run.planner.ledger, checkouts: Some(&self.checkouts) }
    }

    /// When whatever still runs after the cancellation is killed.
    pub fn kill_time(&self) -> Duration {
        self.cancellation.at + self.assignment.settings.grace.saturating_sub(KILL_MARGIN)
    }

    /// Brings the statuses and the `env` that expressions see up to date.
    pub fn refresh(&mut self, frame: &mut Frame) {
        self.cancelled |= self.cancellation.is_due(self.machine.now());
        if self.cancelled && !frame.began_cancelled {
            frame.status = Conclusion::Cancelled;
        }
        let cancelled =
            self.cancelled || (frame.depth == 0 && frame.status == Conclusion::Cancelled);
        frame.contexts.status = Status {
            success: frame.status == Conclusion::Success,
            failure: frame.status == Conclusion::Failure,
            cancelled,
        };
        if frame.depth > 0 {
            frame.contexts.set(&["github", "action_status"], frame.status.as_str());
        }
        if cancelled || frame.depth == 0 {
            let status = if cancelled { Conclusion::Cancelled } else { frame.status };
            frame.contexts.set(&["job", "status"], status.as_str());
            apply_given(self.run.scenario, "job", &mut frame.contexts);
        }
        let mut env = self.env.clone();
        frame.env.iter().for_each(|(name, value)| put(&mut env, &[name], value.as_str().into()));
        frame.contexts.set(&["env"], env);
    }
}

impl Frame {
    /// A cancellation overwrites a failure, and nothing overwrites a cancellation.
    pub fn merge(&mut self, conclusion: Conclusion) {
        if matches!(conclusion, Conclusion::Failure | Conclusion::Cancelled)
            && self.status != Conclusion::Cancelled
        {
            self.status = conclusion;
        }
    }
}
