//! Answers "what does this step do on failure?": its calls, the faults that fit them, and a drill that pins the result.

mod alerts;
mod faults;
mod pin;
mod rust_test;
mod seen;
mod steady;

use std::time::Duration;

pub use alerts::Alerted;
use alerts::Stage;
pub use faults::{describe, fitting};
pub use pin::Pin;
pub use seen::Seen;
use serde::Serialize;

use crate::check::Watch;
use crate::drill::masked_replay_argv;
use crate::sweep::{Coverage, Site, Study, Subject};
use crate::trace::{Conclusion, Fault, Scenario, seconds};
use crate::{Error, Result};

/// One step, explored.
pub struct Inquiry<'a> {
    study: Study<'a>,
    stage: Stage<'a>,
}

/// Every call of a step against every fault that fits it.
#[derive(Serialize)]
pub struct FaultTable {
    pub file: String,
    pub job: Option<String>,
    pub step: usize,
    pub name: String,
    pub line: u32,
    /// Why some calls, or all, are missing.
    pub incomplete: Option<String>,
    pub rows: Vec<Row>,
}

/// What one fault of one call does.
#[derive(Serialize)]
pub struct Row {
    pub call: String,
    /// The workflow, or the repository's script that makes the call.
    pub file: String,
    pub line: u32,
    pub faults: Vec<Fault>,
    pub attempts: Option<usize>,
    pub advertised_attempts: Option<usize>,
    pub outcome: Conclusion,
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    #[serde(rename = "took_s", with = "seconds")]
    pub took: Duration,
    #[serde(flatten)]
    pub alerted: Alerted,
    /// Why the outcome is inconclusive.
    pub doubt: Option<String>,
    pub replay: Vec<String>,
}

impl<'a> Inquiry<'a> {
    /// `given` holds what the user has asked for.
    pub fn of(subject: Subject<'a>, given: &Scenario) -> Result<Self> {
        let Subject { repository, document, job, step, .. } = subject;
        let watch = Watch::over(repository, document, job, step, given)?;
        let study = Study::of(subject, &watch.world)?;
        let stage = Stage::set(subject, watch.alerts, &study.unharmed().scenario)?;
        Ok(Self { study, stage })
    }

    /// The calls that the step has been seen to make, and that can fail.
    pub fn calls(&self) -> Vec<&Site> {
        let can_fail =
            |site: &&Site| site.program() != "sleep" && !site.profile.faults().is_empty();
        self.study.sites.iter().filter(can_fail).collect()
    }

    /// The file and the line of a call.
    pub fn place_of(&self, site: &Site) -> (String, u32) {
        let script = self.study.script_of(site);
        (script.file.clone(), script.line_of(self.study.command_of(site)))
    }

    /// The step with nothing wrong.
    pub fn unharmed(&self) -> Result<Seen<'a>> {
        self.stage.alone(self.study.unharmed().scenario.clone())
    }

    /// Gives a call these faults. What is seen includes the rest of the run, where that has an alert.
    pub fn harm(&self, site: &Site, faults: &[Fault]) -> Result<(Seen<'a>, Row)> {
        let alone = self.stage.alone(self.study.harmed(site, faults))?;
        let job = alone.trace.jobs.first();
        let (job, step) = job
            .and_then(|job| Some((job, job.steps.first()?)))
            .ok_or_else(|| Error::Unsupported("the step does not start".into()))?;
        let (wider, alerted) = self.stage.widen(&alone, step)?;
        let (attempts, doubt) = (alone.attempts(step), alone.trace.doubt());
        let (file, line) = self.place_of(site);
        let row = Row {
            call: site.name(),
            file,
            line,
            faults: faults.into(),
            attempts: attempts.map(|it| it.0),
            advertised_attempts: attempts.and_then(|it| it.1),
            outcome: if doubt.is_some() { Conclusion::Inconclusive } else { step.outcome },
            exit_code: step.exit_code,
            timed_out: step.timed_out || job.timed_out,
            took: step.took,
            alerted,
            doubt,
            replay: masked_replay_argv(
                &alone.trace.file,
                &wider.as_ref().unwrap_or(&alone).scenario,
            ),
        };
        Ok((wider.unwrap_or(alone), row))
    }

    pub fn table(&self) -> Result<FaultTable> {
        let mut rows = Vec::new();
        for site in self.calls() {
            let first = rows.len();
            for fault in site.profile.faults() {
                rows.push(self.harm(site, &[fault])?.1);
            }
            let retries = |row: &Row| row.attempts.max(row.advertised_attempts) > Some(1);
            if let Some(row) = rows.iter().skip(first).find(|row| retries(row)) {
                let once = [&row.faults[..], &[Fault::Ok]].concat();
                rows.push(self.harm(site, &once)?.1);
            }
        }
        let incomplete = match self.study.coverage() {
            Coverage::Whole => None,
            Coverage::Partial { reason: why, .. } | Coverage::Inconclusive(why) => Some(why),
        };
        Ok(FaultTable { rows, ..FaultTable::empty(self.study.subject, incomplete) })
    }
}

impl FaultTable {
    /// A step that cannot be drilled gets a table with no rows, and the reason.
    pub fn of(subject: Subject<'_>, given: &Scenario) -> Result<Self> {
        match Inquiry::of(subject, given).and_then(|inquiry| inquiry.table()) {
            Err(Error::Unsupported(why)) => Ok(Self::empty(subject, Some(why))),
            table => table,
        }
    }

    fn empty(subject: Subject<'_>, incomplete: Option<String>) -> Self {
        Self {
            file: subject.file(),
            job: subject.job.map(|job| job.id.clone()),
            step: subject.step.number,
            name: subject.step.title(),
            line: subject.step.place.line,
            incomplete,
            rows: Vec::new(),
        }
    }

    /// Whether a limit of ours kept a row, or the whole table, from being drilled.
    pub fn is_doubtful(&self) -> bool {
        self.rows.iter().any(|row| row.doubt.is_some())
            || self.rows.is_empty() && self.incomplete.is_some()
    }
}
