//! What the drills of one leg show besides its time.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::path::{Path, command_of, ran, site_of};
use super::reading::{Reader, StepKey, key};
use crate::fakes::profile;
use crate::trace::{Call, Conclusion, ExitCause, Match, StepTrace};

#[derive(Default)]
pub struct Notes {
    /// Network calls with no limit of their own or of their step.
    unlimited: IndexMap<Match, String>,
    /// Sites at which a hanging call was stopped from outside.
    pub stopped: HashSet<Match>,
    endless: IndexSet<String>,
    /// Why the figure is a lower bound.
    gaps: IndexMap<StepKey, String>,
    /// Steps that fail although nothing was done to them.
    pub fail_unharmed: HashSet<StepKey>,
    /// Steps that can use up their `timeout-minutes`.
    pub fill_timeout: HashSet<StepKey>,
    ran: HashSet<StepKey>,
    /// Steps with waits that were skipped, and `sleep`s that were passed by, with what to say.
    skipped: IndexMap<StepKey, String>,
    sleeps: IndexSet<(String, (u32, u32))>,
    slept: HashSet<(String, u32)>,
}

impl Notes {
    pub fn observe(&mut self, path: &Path, reader: &mut Reader<'_>) {
        let mut all_well = true;
        for visit in path.visits() {
            let (step, reading) = (visit.step, reader.read(visit.step));
            if !ran(step) {
                // Whether `failure()` or `cancelled()` can be true is what the drills find out.
                if reading.waits && reading.depends_on_values {
                    let why =
                        format!("ran in no drill: `if: {}` is false", reading.condition.trim());
                    self.skipped.entry(key(step)).or_insert_with(|| about(step, &why));
                }
                continue;
            }
            self.ran.insert(key(step));
            self.slept
                .extend(step.sleeps.iter().filter_map(|it| Some((step.file.clone(), it.line?))));
            if step.outcome == Conclusion::Failure {
                if all_well && !step.mocked && !path.harms(step) {
                    self.note_unharmed_failure(step);
                }
                all_well = false;
            }
            if visit.guard.is_some() {
                continue;
            }
            if step.outcome == Conclusion::Success && !step.mocked {
                self.sleeps.extend(reading.sleeps.iter().map(|lines| (step.file.clone(), *lines)));
            }
            for call in &step.calls {
                let profile = profile(&call.argv);
                if profile.network && profile.time_limit.is_none() {
                    self.unlimited.entry(site_of(call)).or_insert_with(|| describe(step, call));
                }
            }
        }
    }

    fn note_unharmed_failure(&mut self, step: &StepTrace) {
        let telling = || {
            step.log
                .iter()
                .filter(|line| line.text.trim().contains(' ') && !line.text.starts_with("Try '"))
        };
        let complaint = telling().rfind(|line| line.stderr).or_else(|| telling().next_back());
        let stopped_at = step.early_exit.as_ref().filter(|exit| exit.cause == ExitCause::Errexit);
        let command = stopped_at.map(|exit| format!("`{}` failed", exit.command));
        let said = complaint.map(|line| &line.text).or(command.as_ref()).or(step.messages.last());
        let said = said.map_or("", |text| text.trim().trim_start_matches("::error::"));
        self.note_gap(step, &format!("fails with no fault: {said:.120}"));
        self.fail_unharmed.insert(key(step));
    }

    pub fn note_gap(&mut self, step: &StepTrace, what: &str) {
        self.gaps.entry(key(step)).or_insert_with(|| about(step, what));
    }

    pub fn note_endless(&mut self, what: &str, file: &str, line: u32) {
        self.endless.insert(format!("{what} at {file}:{line}"));
    }

    pub fn unbounded(&self) -> Vec<String> {
        let calls = self.unlimited.iter().filter(|(site, _)| !self.stopped.contains(site));
        calls.map(|(_, name)| name).chain(&self.endless).cloned().collect()
    }

    /// The waits that no drill has come to.
    pub fn unreached(&self) -> Vec<String> {
        let steps = self.skipped.iter().filter(|(step, _)| !self.ran.contains(*step));
        let sleeps = self.sleeps.iter().filter(|(file, (first, last))| {
            !(*first..=*last).any(|line| self.slept.contains(&(file.clone(), line)))
        });
        let sleeps =
            sleeps.map(|(file, (line, _))| format!("no drill came to the sleep at {file}:{line}"));
        steps.map(|(_, text)| text.clone()).chain(sleeps).collect()
    }

    pub fn gaps(&self) -> Vec<String> {
        let open = self.gaps.iter().filter(|(step, _)| !self.fill_timeout.contains(*step));
        open.map(|(_, text)| text.clone()).chain(self.unreached()).collect()
    }
}

fn about(step: &StepTrace, what: &str) -> String {
    format!("step `{}` at {}:{} {what}", step.name, step.file, step.line)
}

fn describe(step: &StepTrace, call: &Call) -> String {
    let (file, line) = match &call.script {
        Some(script) => (&script.file, script.line.unwrap_or(1)),
        None => (&step.file, call.line.unwrap_or(step.line)),
    };
    format!("{} at {file}:{line}", command_of(call).join(" "))
}
