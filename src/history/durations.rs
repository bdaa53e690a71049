//! How long jobs and steps really took, against the limits in the files.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde::Serialize;

use super::ceilings::{Ceiling, Written};
use super::index::{Index, name_of};
use super::{Conclusion, Job, Name, Questions, Seconds, Spread};
use crate::workflow::JobKind;

/// A success that took this share of a limit came close to it.
const CLOSE: f64 = 0.8;

/// The successes of a job, or of a step that has a limit.
#[derive(Debug, Serialize)]
pub struct Took {
    pub workflow: String,
    pub job: Name,
    pub step: Option<Name>,
    pub successes: Spread,
    pub ceiling: Option<Ceiling>,
    /// Whether the slowest success came close to the limit, or took longer.
    pub tight: bool,
}

/// The tightest first.
pub fn all(index: &Index<'_>, questions: &Questions<'_>) -> Vec<Took> {
    let series_of: HashMap<u64, _> = (index.workflows.iter())
        .flat_map(|series| series.runs.iter().map(move |run| (run.id, series)))
        .collect();
    let mut groups: BTreeMap<(&str, Option<&str>, &Name), Vec<&Job>> = BTreeMap::new();
    for job in &index.history.jobs {
        let (workflow, path) = match series_of.get(&job.run_id) {
            Some(series) => (series.label, series.path),
            None => (job.workflow_name.as_deref().unwrap_or_default(), None),
        };
        groups.entry((workflow, path, &job.name)).or_default().push(job);
    }
    let mut rows = Vec::new();
    for ((workflow, path, name), jobs) in groups {
        let file = (questions.workflows.iter())
            .find(|file| path.map_or(name_of(file) == workflow, |path| path == file.0));
        let written = file.and_then(|file| locate(questions, file, name));
        let mut add = |step: Option<&Name>, times: Vec<Seconds>, ceiling: Option<Ceiling>| {
            rows.extend(Spread::of(times).map(|successes| Took {
                workflow: workflow.into(),
                job: name.clone(),
                step: step.cloned(),
                tight: share(&successes, ceiling.as_ref()) >= CLOSE,
                successes,
                ceiling,
            }));
        };
        let good = jobs.iter().filter(|job| job.conclusion == Some(Conclusion::Success));
        let times = good.filter_map(|job| Seconds::between(job.started_at, job.completed_at));
        add(None, times.collect(), written.and_then(|(job, name)| job.timeout(name)));
        let Some((written, _)) = written else { continue };
        for (step, times) in step_times(&jobs) {
            for ceiling in written.of_step(step) {
                add(Some(step), times.clone(), Some(ceiling));
            }
        }
    }
    let key = |row: &Took| (share(&row.successes, row.ceiling.as_ref()), row.successes.worst_s);
    rows.sort_by(|a, b| key(b).0.total_cmp(&key(a).0).then(key(b).1.cmp(&key(a).1)));
    rows
}

fn share(successes: &Spread, ceiling: Option<&Ceiling>) -> f64 {
    let limit = ceiling.map(|ceiling| ceiling.limit_s.0).filter(|limit| !limit.is_zero());
    limit.map_or(0.0, |limit| successes.worst_s.0.div_duration_f64(limit))
}

fn step_times<'j>(jobs: &[&'j Job]) -> IndexMap<&'j Name, Vec<Seconds>> {
    let mut times: IndexMap<&Name, Vec<Seconds>> = IndexMap::new();
    let steps = jobs.iter().flat_map(|job| &job.steps);
    for step in steps.filter(|step| step.conclusion == Some(Conclusion::Success)) {
        times
            .entry(&step.name)
            .or_default()
            .extend(Seconds::between(step.started_at, step.completed_at));
    }
    times
}

/// The job behind a listed name, with its own part of that name. A called job is listed as `CALLER / JOB`.
fn locate<'a>(
    questions: &'a Questions<'_>,
    (file, document): &'a (String, &crate::workflow::Document),
    listed: &'a str,
) -> Option<(Written<'a>, &'a str)> {
    let called = || {
        let (caller, rest) = listed.split_once(" / ")?;
        let JobKind::Call(call) = &Written::find(file, document, caller)?.job.kind else {
            return None;
        };
        let path = call.uses.raw.strip_prefix("./")?;
        locate(questions, questions.workflows.iter().find(|(file, _)| file == path)?, rest)
    };
    called().or_else(|| Some((Written::find(file, document, listed)?, listed)))
}
