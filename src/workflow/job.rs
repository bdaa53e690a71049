//! A job of a workflow.

use super::{If, Node, Output, Place, Step, Text, Uses};

/// A job.
#[derive(Debug, Clone)]
pub struct Job {
    pub id: String,
    /// From its id to the end of its last value.
    pub place: Place,
    pub name: Option<Text>,
    /// Ids of other jobs, spelt as those jobs spell them.
    pub needs: Vec<String>,
    pub condition: Option<If>,
    /// A mapping with `matrix`, `fail-fast` and `max-parallel`, or one expression that gives it.
    pub strategy: Option<Node>,
    pub concurrency: Option<Concurrency>,
    pub permissions: Option<Permissions>,
    pub kind: JobKind,
}

/// What `permissions` lets the run's token do.
#[derive(Debug, Clone)]
pub struct Permissions {
    /// The scopes, such as `issues`, that it may write to.
    pub writable: Vec<String>,
    pub line: u32,
}

/// What a job does.
#[derive(Debug, Clone)]
pub enum JobKind {
    Steps(Box<StepsJob>),
    /// It calls a reusable workflow.
    Call(Box<Call>),
}

impl Job {
    /// The keys of a job that runs on a runner.
    pub fn as_steps(&self) -> Option<&StepsJob> {
        match &self.kind {
            JobKind::Steps(job) => Some(job),
            JobKind::Call(_) => None,
        }
    }

    /// Its steps; none if it calls a workflow.
    pub fn steps(&self) -> &[Step] {
        self.as_steps().map_or(&[], |job| &job.steps)
    }
}

/// A job that runs steps on a runner.
#[derive(Debug, Clone)]
pub struct StepsJob {
    /// A label, a list of labels, or a mapping with `group` and `labels`.
    pub runs_on: Node,
    /// An image, or a mapping with `image`. An empty image means no container.
    pub container: Option<Node>,
    /// A name, or a mapping with `name`, `url` and `deployment`.
    pub environment: Option<Node>,
    pub timeout_minutes: Option<Node>,
    pub cancel_timeout_minutes: Option<Node>,
    pub continue_on_error: Option<Node>,
    pub env: Node,
    pub defaults: Defaults,
    pub outputs: Vec<Output>,
    pub steps: Vec<Step>,
}

/// A call of a reusable workflow.
#[derive(Debug, Clone)]
pub struct Call {
    pub uses: Uses,
    pub with: Node,
    pub secrets: Secrets,
}

/// The secrets that a call passes on.
#[derive(Debug, Clone)]
pub enum Secrets {
    Inherit,
    /// A mapping, or null for none.
    Given(Node),
}

/// `defaults.run`.
#[derive(Debug, Clone, Default)]
pub struct Defaults {
    pub shell: Option<Text>,
    pub working_directory: Option<Text>,
}

/// A workflow's or a job's `concurrency`.
#[derive(Debug, Clone)]
pub struct Concurrency {
    pub group: Text,
    pub cancel_in_progress: Option<Node>,
    pub queue: Queue,
}

/// How many members may wait in a concurrency group.
#[derive(Debug, Clone)]
pub enum Queue {
    Single,
    Max,
    /// It gives `single` or `max`.
    Expression(Box<Text>),
}

/// `ubuntu-latest` or `ubuntu-24.04`, and not a team's own `ubuntu-large`.
pub fn is_hosted_label(label: &str) -> bool {
    label.strip_prefix("ubuntu-").is_some_and(|version| {
        version == "latest" || version.trim_end_matches("-arm").parse::<f32>().is_ok()
    })
}
