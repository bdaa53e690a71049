//! The ways in which a job or a step can end, and the table of who hears of each.

use std::time::Duration;

use serde::Serialize;

use super::Spot;
use crate::sweep::Run;
use crate::trace::{Scenario, StandIn};

/// When a drill cancels the run.
const CANCEL_AT: Duration = Duration::from_secs(30);

/// A way in which a job, a step or a run ends.
///
/// ```
/// let report = stepdrill::run_check("workflows-under-test/alert-misses-timeout/broken.yml")?;
/// assert!(report.findings[0].endings[0].misses.contains(&stepdrill::Ending::Timeout));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// It fails.
    Failure,
    /// It hangs until its job's timeout.
    Timeout,
    /// The run is cancelled while it works.
    Cancelled,
    /// It does not run.
    Skipped,
    /// It succeeds.
    Success,
}

/// Which endings of one job or workflow an alert hears of.
///
/// ```
/// let report = stepdrill::run_check("workflows-under-test/alert-misses-timeout/broken.yml")?;
/// assert_eq!(report.findings[0].endings[0].hears, [stepdrill::Ending::Failure]);
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hearing {
    /// The repository's root, unless the check was of the working directory's alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// The alert's file, relative to the repository.
    pub file: String,
    /// The line on which it starts.
    pub line: u32,
    /// Its job, and its name if it is a step.
    pub alert: String,
    /// The job or the workflows that it watches.
    pub watches: String,
    /// The endings after which it runs.
    pub hears: Vec<Ending>,
    /// The endings after which it does not.
    pub misses: Vec<Ending>,
}

impl Ending {
    /// Every ending, the bad ones first.
    pub const ALL: [Self; 5] =
        [Self::Failure, Self::Timeout, Self::Cancelled, Self::Skipped, Self::Success];

    /// Its name in a report.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            _ => self.conclusion(),
        }
    }

    /// The conclusion of a run that ends so.
    pub(crate) fn conclusion(self) -> &'static str {
        match self {
            Self::Failure => "failure",
            Self::Timeout | Self::Cancelled => "cancelled",
            Self::Skipped => "skipped",
            Self::Success => "success",
        }
    }

    /// As the end of a sentence about what ends.
    pub(crate) fn described(self) -> &'static str {
        match self {
            Self::Failure => "fails",
            Self::Timeout => "times out",
            Self::Cancelled => "is cancelled",
            Self::Skipped => "is skipped",
            Self::Success => "succeeds",
        }
    }
}

impl Spot<'_> {
    /// The world in which it ends so.
    pub fn ending(self, ending: Ending, world: &Scenario) -> Scenario {
        let stand_in = match ending {
            Ending::Failure => StandIn::Failure(Duration::ZERO),
            Ending::Timeout | Ending::Cancelled => StandIn::Hang,
            Ending::Skipped => StandIn::Skipped,
            Ending::Success => StandIn::Success(Duration::ZERO),
        };
        let cancel_at = (ending == Ending::Cancelled).then_some(CANCEL_AT).or(world.cancel_at);
        Scenario { cancel_at, ..self.replaced(stand_in, world) }
    }

    pub fn replaced(self, stand_in: StandIn, world: &Scenario) -> Scenario {
        let mut scenario = world.clone();
        match self.number() {
            Some(number) => {
                scenario.replace_step.push((format!("{}/{number}", self.job.id), stand_in))
            }
            None => scenario.replace_job.push((self.job.id.clone(), stand_in)),
        }
        scenario
    }

    /// The scenario without a stand-in for this step.
    pub fn restored(self, mut scenario: Scenario) -> Scenario {
        let name = self.number().map(|number| format!("{}/{number}", self.job.id));
        scenario.replace_step.retain(|(wanted, _)| Some(wanted) != name.as_ref());
        scenario
    }

    /// The world in which its job has only the first leg that it has in this run.
    pub fn first_leg(self, run: &Run, world: &Scenario) -> Scenario {
        let values = self.legs(run).next().and_then(|leg| leg.matrix.as_object());
        let texts = values
            .into_iter()
            .flatten()
            .filter_map(|(key, it)| Some((format!("matrix.{key}"), it.as_str()?.into())));
        Scenario { set: texts.chain(world.set.clone()).collect(), ..world.clone() }
    }

    /// The world in which its job is played alone, whatever that job's `if:`.
    pub fn alone(self, world: &Scenario) -> Scenario {
        Scenario { job: Some(self.job.id.clone()), ..world.clone() }
    }
}
