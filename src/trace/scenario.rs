//! What to drill, with which values and which faults.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use super::as_text::as_text;
use super::{Fault, Limits, Rule, Sandbox, format_duration, parse_duration};
use crate::{Error, Result};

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
    /// Variables of the runner's own environment. They also win over the workflow's `env:`.
    pub env: BTreeMap<String, String>,
    /// Context values by path, such as `inputs.env`, applied in order.
    ///
    /// `steps.ID.outputs.NAME` and `needs.JOB.outputs.NAME` give a step or a job an output.
    /// `steps.ID.outcome` and `needs.JOB.result` make it end that way without running.
    pub set: Vec<(String, String)>,
    /// Steps to replace, each by id, name or number, optionally after `JOB/`. The last match wins.
    pub replace_step: Vec<(String, StandIn)>,
    /// Jobs to replace, by id. The last match wins.
    pub replace_job: Vec<(String, StandIn)>,
    /// Which set of invented values to use: 0, or 1 for a second opinion.
    pub variant: u8,
    /// The trigger. The default is one that the workflow listens for.
    pub event: Option<String>,
    /// The event's payload.
    pub payload: Option<serde_json::Value>,
    /// When the run is cancelled.
    pub cancel_at: Option<Duration>,
    /// Let steps and jobs run past their timeouts, to see how long they would take.
    pub lift_timeouts: bool,
    /// Create each file or folder that the script needs and the checkout lacks.
    pub assume_files: bool,
    /// The level asked for. The default is the best available.
    pub sandbox: Option<Sandbox>,
    /// When to give up.
    pub limits: Limits,
}

/// What happens in place of a step or a job.
///
/// As text it is `success`, `failure`, `success:5m`, `failure:5m`, `hang`, `cancelled`, `skipped`
/// or `run:SCRIPT`.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// drill.replace_step("trigger", stepdrill::StandIn::Hang).run()?.assert().cancelled();
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum StandIn {
    /// It succeeds after this long.
    Success(Duration),
    /// It fails after this long.
    Failure(Duration),
    /// It waits until a timeout or a cancellation ends it.
    Hang,
    /// It ends as cancelled at once, although the run is not cancelled.
    Cancelled,
    /// It is skipped, whatever its `if:`.
    Skipped,
    /// This script runs under `bash -e`. What it writes to `GITHUB_OUTPUT` becomes the outputs.
    Script(String),
}

impl FromStr for StandIn {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':').ok_or(text.trim()) {
            Ok(("run", script)) => Ok(Self::Script(script.into())),
            Ok(("success", after)) => parse_duration(after).map(Self::Success),
            Ok(("failure", after)) => parse_duration(after).map(Self::Failure),
            Err("success") => Ok(Self::Success(Duration::ZERO)),
            Err("failure") => Ok(Self::Failure(Duration::ZERO)),
            Err("hang") => Ok(Self::Hang),
            Err("cancelled") => Ok(Self::Cancelled),
            Err("skipped") => Ok(Self::Skipped),
            _ => Err(Error::Usage(format!(
                "`{text}` is not an ending; use success, failure, success:DURATION, \
                 failure:DURATION, hang, cancelled, skipped or run:SCRIPT"
            ))),
        }
    }
}

impl fmt::Display for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Success(Duration::ZERO) => f.write_str("success"),
            Self::Failure(Duration::ZERO) => f.write_str("failure"),
            Self::Success(after) => write!(f, "success:{}", format_duration(*after)),
            Self::Failure(after) => write!(f, "failure:{}", format_duration(*after)),
            Self::Hang => f.write_str("hang"),
            Self::Cancelled => f.write_str("cancelled"),
            Self::Skipped => f.write_str("skipped"),
            Self::Script(script) => write!(f, "run:{script}"),
        }
    }
}

as_text!(StandIn);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stand_in_survives_a_round_trip() {
        for text in ["success", "failure:5m", "hang", "cancelled", "skipped", "run:echo a:b"] {
            assert_eq!(text.parse::<StandIn>().unwrap().to_string(), text);
        }
        assert!("fail".parse::<StandIn>().is_err() && "hang:5m".parse::<StandIn>().is_err());
    }
}
