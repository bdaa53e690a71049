//! The records that the engine works on, and that the reports read. Each is known by its place in a list.

use std::sync::Arc;

use serde::Serialize;

use crate::history::Name;
use crate::simulate::plan::{LegPlan, Plan, Steps, Work};
use crate::simulate::stamp::Stamp;
use crate::simulate::values::Ms;
use crate::trace::Conclusion;

/// Why a job or a run did not succeed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// While it waited for its group, a newer one came.
    Evicted,
    /// By `cancel-in-progress`.
    Superseded,
    QueueFull,
    QueueLimit,
    RunLimit,
    Timeout,
    FailFast,
    RunnerLost,
    MissingTool,
    /// By the world's failure rates.
    Chance,
    Watchdog,
    Deadlock,
    Invalid,
}

impl Cause {
    pub fn conclusion(self) -> Conclusion {
        if self <= Self::FailFast { Conclusion::Cancelled } else { Conclusion::Failure }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Behind `max-parallel`.
    Held,
    /// Behind the holder of its concurrency group.
    Pending,
    Queued,
    Running,
    Done,
}

pub struct Run {
    /// Before it is stamped.
    pub frame: u32,
    pub workflow: u32,
    pub graph: u32,
    pub stamp: Stamp,
    /// The run that `workflow_run` told it of.
    pub parent: Option<u32>,
    /// How many listeners lead up to it, itself included.
    pub level: u8,
    pub created: Ms,
    /// When a runner took its first job.
    pub started: Option<Ms>,
    pub ended: Option<(Ms, Conclusion)>,
    /// The first of each kind.
    pub failure: Option<Cause>,
    pub cancellation: Option<Cause>,
    /// Whether a run that led to it went wrong.
    pub follows_trouble: bool,
    /// Whether it, or a run that it led to, sent an alert.
    pub is_heard: bool,
}

impl Run {
    pub fn went_wrong(&self) -> bool {
        matches!(self.ended, Some((_, Conclusion::Failure | Conclusion::Cancelled)))
    }

    pub fn cause(&self) -> Option<Cause> {
        match self.ended? {
            (_, Conclusion::Failure) => self.failure,
            (_, Conclusion::Cancelled) => self.cancellation,
            _ => None,
        }
    }
}

/// The jobs of a run, or of a workflow that one of its legs calls.
pub struct Graph {
    pub run: u32,
    pub frame: u32,
    pub caller: Option<u32>,
    pub seed: u64,
    pub phase: Phase,
    pub group: Option<Name>,
    pub first_job: u32,
    pub open_jobs: u32,
    pub result: Conclusion,
    pub cancelled: Option<Cause>,
}

/// A job of a file, with all its legs.
pub struct Job {
    pub graph: u32,
    pub awaited: u32,
    pub plan: Option<Arc<Plan>>,
    pub first_leg: u32,
    /// How many legs `max-parallel` has let go, how many of them have not ended, and how many have not in all.
    pub released: u16,
    pub active: u16,
    pub open: u16,
    pub is_done: bool,
    pub result: Conclusion,
}

/// What the API calls a job, or else the call of a workflow.
pub struct Leg {
    pub job: u32,
    pub run: u32,
    pub plan: Arc<LegPlan>,
    pub phase: Phase,
    pub group: Option<Name>,
    pub called: Option<u32>,
    /// When it was queued for a runner; until then, when it was planned.
    pub since: Ms,
    pub was_queued: bool,
    pub taken: Option<Taken>,
    pub ended: Ms,
    pub conclusion: Conclusion,
    /// While it runs, what it is heading for.
    pub cause: Option<Cause>,
}

#[derive(Debug, Clone, Copy)]
pub struct Taken {
    pub at: Ms,
    pub pool: u32,
    pub runner: u32,
}

impl Leg {
    pub fn steps(&self) -> Option<&Steps> {
        match &self.plan.work {
            Work::Steps(steps) => Some(steps),
            _ => None,
        }
    }

    /// When it stopped waiting for a runner, if it ever waited. `end` is that of the world.
    pub fn left_queue(&self, end: Ms) -> Option<Ms> {
        let untaken = if self.phase == Phase::Done { self.ended } else { end };
        self.was_queued.then(|| self.taken.map_or(untaken, |it| it.at))
    }
}

/// What can be in a concurrency group, and be cancelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Member {
    Graph(u32),
    Leg(u32),
}
