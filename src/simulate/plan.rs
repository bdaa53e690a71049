//! What has been decided about a job, once for all the runs in which the same was known.

use std::sync::Arc;

use super::stamp::Form;
use super::values::{Lasting, Ms};
use crate::history::Name;
use crate::runner::Group;
use crate::trace::Conclusion;

pub struct Plan {
    /// Never empty: a job that does not start still has a record.
    pub legs: Vec<Arc<LegPlan>>,
    pub fail_fast: bool,
    pub max_parallel: u32,
    /// Whether its `if:` still holds when the run is cancelled.
    pub outlives_cancellation: bool,
}

pub struct LegPlan {
    pub name: Name,
    pub name_form: Form,
    pub lock: Option<Lock>,
    pub work: Work,
}

pub enum Work {
    /// Its `if:` is false.
    Skipped,
    /// One of its keys cannot be evaluated.
    Broken,
    Steps(Steps),
    /// The frame of the workflow that it calls.
    Call(u32),
}

/// A leg that needs a runner.
pub struct Steps {
    /// Its place among the [`Need`]s.
    pub need: u32,
    pub lasting: Lasting,
    pub timeout: Ms,
    pub failures: f64,
    pub continue_on_error: bool,
    /// Those of its programs that some pool lacks.
    pub scarce_tools: Vec<String>,
    pub watchdog: Option<Ms>,
    /// The endings of its work after which one of its steps tells people.
    pub alerts_after: Vec<Conclusion>,
    /// Whether a job before it, or before a job that calls it, has failed or been cancelled.
    pub follows_trouble: bool,
}

/// An evaluated `concurrency`.
pub struct Lock {
    pub settings: Group,
    /// The name in lower case.
    pub key: Name,
    pub key_form: Form,
}

impl From<Group> for Lock {
    fn from(settings: Group) -> Self {
        let key = settings.name.to_lowercase();
        Self { key_form: Form::new(&key), key: key.into(), settings }
    }
}

/// A set of labels that jobs ask for.
#[derive(Clone)]
pub struct Need {
    /// None for a workflow of another repository.
    pub labels: Vec<String>,
    pub is_hosted: bool,
}

impl Need {
    pub fn title(&self) -> String {
        if self.labels.is_empty() { "(another repository)".into() } else { self.labels.join(",") }
    }
}
