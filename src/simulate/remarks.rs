//! What a result rests on, and what casts doubt on it.

use serde::Serialize;

use super::engine::{Cause, Engine};
use super::habits::DEFAULT_DURATION;
use super::values::format_ms;
use crate::Result;
use crate::queue::Scaler;
use crate::trace::{counted, format_duration};

const MOST_NAMED: usize = 5;

#[derive(Serialize)]
pub struct Remarks {
    pub warnings: Vec<String>,
    pub assumptions: Vec<String>,
    /// Values that conditions read and the world does not set.
    pub invented: Vec<String>,
}

fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> Option<String> {
    let names: Vec<_> = names.into_iter().map(|it| format!("`{}`", it.as_ref())).collect();
    let (named, rest) = names.split_at(names.len().min(MOST_NAMED));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!named.is_empty()).then(|| named.join(", ") + &more)
}

impl Engine<'_> {
    /// An outage that touched nothing is most likely misspelt, and must not pass for a harmless one.
    pub fn require_outages_to_matter(&self) -> Result<()> {
        let used = || self.planning.needs.values().zip(&self.lines);
        let matters = |down: &[String]| {
            used().any(|(need, line)| {
                line.pools.iter().any(|it| self.pools[*it as usize].is_hit(need, down))
            })
        };
        let Some((down, _)) = self.model.outages.iter().find(|(down, _)| !matters(down)) else {
            return Ok(());
        };
        let asked = some_of(used().map(|(need, _)| need.title()));
        let asked = asked
            .map_or("no job ran at all; see --event".into(), |it| format!("they ask for {it}"));
        Err(crate::Error::Usage(format!(
            "the outage of `{}` touches no job of this world: {asked}",
            down.join(",")
        )))
    }

    pub(super) fn remarks(&self) -> Remarks {
        let (model, planning) = (self.model, &self.planning);
        let lines = || planning.needs.values().zip(&self.lines);
        let mut warnings: Vec<_> =
            model.warnings.iter().chain(&planning.warnings).cloned().collect();
        let unserved =
            lines().filter(|(_, line)| line.pools.is_empty()).map(|(need, _)| need.title());
        warnings.extend(some_of(unserved).map(|labels| {
            format!("no pool serves {labels}, so those jobs stay queued; see `pools` and `unlisted_runners`")
        }));
        let idle = (0..)
            .zip(&self.pools)
            .filter(|(pool, _)| !self.lines.iter().any(|it| it.pools.contains(pool)));
        warnings.extend(
            some_of(idle.map(|(_, it)| &it.spec.name))
                .map(|it| format!("no job asks for the pool {it}")),
        );
        if self.uncreated > 0 {
            let runs = counted(self.uncreated, "run");
            warnings
                .push(format!("{runs} never existed: GitHub creates at most 500 in 10 seconds"));
        }
        if self.runs.is_empty() {
            warnings.push("no run was started; see `events`, or --event".into());
        }

        let mut assumptions = model.assumptions.clone();
        let default = format_ms(DEFAULT_DURATION);
        assumptions.extend(some_of(&planning.untimed).map(|files| {
            format!("jobs take {default}, or half their timeout, in {files}; see `durations`")
        }));
        let unlimited = lines()
            .filter(|(_, line)| line.pools.iter().any(|it| !self.pools[*it as usize].is_listed));
        let unlimited = some_of(unlimited.map(|(need, _)| need.title()));
        assumptions.extend(unlimited.map(|it| format!("there is no limit to the runners of {it}")));
        let has = |cause| self.legs.iter().any(|leg| leg.cause == Some(cause));
        let interval = format_duration(Scaler::INTERVAL);
        let notes = [
            (
                true,
                "no script runs: a job succeeds unless the world makes it fail, and sends its alerts as it ends",
            ),
            (
                true,
                "an idle runner takes the oldest job at once, and a cancelled job stops at once",
            ),
            (
                planning.needs.values().any(|it| it.labels.is_empty()),
                "a workflow of another repository is one job",
            ),
            (has(Cause::RunnerLost), "a job fails at once when its runner goes offline"),
            (
                has(Cause::MissingTool),
                "a job that names a missing tool fails within 10s, and does not install it",
            ),
            (
                self.pools.iter().any(|it| it.spec.autoscale.is_some()),
                &format!(
                    "the scaler looks every {interval}, and a runner takes one job after another"
                ),
            ),
        ];
        assumptions.extend(notes.into_iter().filter(|(holds, _)| *holds).map(|(_, it)| it.into()));
        if self.pools.iter().any(|it| !it.spec.offline.is_empty()) && !model.habits.has_watchdogs()
        {
            assumptions.push(
                "no job looks at the queue; name one that does in `watchdogs`, or with --watchdog"
                    .into(),
            );
        }
        Remarks { warnings, assumptions, invented: planning.invented.iter().cloned().collect() }
    }
}
