//! What to drill, with which values and which faults.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use super::{Fault, Limits, Rule, Sandbox};

/// Everything that decides a drill's result, apart from the repository's files.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Scenario {
    /// Only this job, as if its `needs` had succeeded and its `if:` were true.
    pub job: Option<String>,
    /// Only this step, by id, name or number, whatever its `if:`.
    pub step: Option<String>,
    /// Only the script between these two markers.
    pub between: Option<(String, String)>,
    /// Faults for calls and `uses:` steps. The last matching rule wins.
    pub fail: Vec<Rule<Fault>>,
    /// What successful calls print. The last matching rule wins.
    pub reply: Vec<Rule<String>>,
    /// The user's own executables, by the name that they stand in for.
    pub stub: BTreeMap<String, PathBuf>,
    /// Programs that run for real.
    pub real: BTreeSet<String>,
    /// Files to put in the workspace, with their text. A path that ends in `/` is a folder.
    pub file: BTreeMap<String, String>,
    /// Variables of the runner's own environment.
    pub env: BTreeMap<String, String>,
    /// Context values by path, such as `inputs.env`, applied in order.
    pub set: Vec<(String, String)>,
    /// The trigger. The default is one that the workflow listens for.
    pub event: Option<String>,
    /// The event's payload.
    pub payload: Option<serde_json::Value>,
    /// When the run is cancelled.
    pub cancel_at: Option<Duration>,
    /// Create each file or folder that the script needs and the checkout lacks.
    pub assume_files: bool,
    /// The level asked for. The default is the best available.
    pub sandbox: Option<Sandbox>,
    /// When to give up.
    pub limits: Limits,
}
