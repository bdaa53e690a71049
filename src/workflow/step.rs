//! A step of a job or of a composite action.

use super::{If, Node, Place, Text, Uses};

/// A step.
#[derive(Debug, Clone)]
pub struct Step {
    /// Counted from 1. Each member of a `parallel` group counts, and the group has its first's.
    pub number: usize,
    pub place: Place,
    pub id: Option<String>,
    pub name: Option<Text>,
    pub condition: Option<If>,
    pub env: Node,
    pub timeout_minutes: Option<Node>,
    pub continue_on_error: Option<Node>,
    pub background: bool,
    pub kind: StepKind,
}

/// What a step does.
#[derive(Debug, Clone)]
pub enum StepKind {
    Run(Box<Run>),
    Uses {
        uses: Uses,
        with: Node,
    },
    /// Waits for the background steps with these ids.
    Wait(Vec<String>),
    WaitAll,
    /// Stops the background step with this id.
    Cancel(String),
    /// Runs these `run` and `uses` steps at once, and waits for them.
    Parallel(Vec<Step>),
}

/// The keys of a `run:` step.
#[derive(Debug, Clone)]
pub struct Run {
    /// The line of the `run:` key.
    pub line: u32,
    pub script: Text,
    pub shell: Option<Text>,
    pub working_directory: Option<Text>,
}

impl Step {
    /// The script and its settings, if this is a `run:` step.
    pub fn as_run(&self) -> Option<&Run> {
        match &self.kind {
            StepKind::Run(run) => Some(run),
            _ => None,
        }
    }

    /// The members of a `parallel` group, or else the step itself.
    pub fn members(&self) -> &[Step] {
        match &self.kind {
            StepKind::Parallel(steps) => steps,
            _ => std::slice::from_ref(self),
        }
    }

    /// Its name as written, or the one that GitHub shows for a step without.
    pub fn title(&self) -> String {
        if let Some(name) = self.name.as_ref().filter(|name| !name.raw.is_empty()) {
            return name.raw.clone();
        }
        match &self.kind {
            StepKind::Run(run) => {
                format!("Run {}", run.script.raw.trim_start().lines().next().unwrap_or_default())
            }
            StepKind::Uses { uses, .. } => format!("Run {}", uses.raw),
            StepKind::Wait(_) => "Wait".into(),
            StepKind::WaitAll => "Wait for all".into(),
            StepKind::Cancel(_) => "Cancel".into(),
            StepKind::Parallel(_) => "Parallel group".into(),
        }
    }
}
