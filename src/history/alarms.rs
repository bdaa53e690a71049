//! What gates and the repository's own listeners would have raised, and what they would have missed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;
use serde::Serialize;

use super::index::Index;
use super::listener::Listener;
use super::{Conclusion, Questions, Run};
use crate::trace::counted;
use crate::workflow::{self, Document};
use crate::{Error, Result};

/// How many kinds of run are tried with other conclusions, to tell an alarm from a next stage.
const MOST_PROBES: usize = 16;

#[derive(Debug, Serialize)]
pub struct Gate {
    pub gate: String,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Debug, Serialize)]
pub struct Alarm {
    pub file: String,
    pub job: String,
    pub step: Option<String>,
    pub condition: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Tally {
    /// The completed runs that it listens to.
    pub watched: usize,
    pub raised: usize,
    /// `None` unless the runs span some time.
    pub per_day: Option<f64>,
    /// Raised for runs in which nothing went wrong.
    pub noise: usize,
    /// Runs that went wrong and raised nothing.
    pub missed: BTreeMap<Conclusion, usize>,
    /// Why the figures may be wrong.
    pub doubts: BTreeSet<String>,
}

/// A listener whose only job has this condition.
pub fn gate_file(gate: &str) -> Result<Document> {
    let text = format!(
        "on: {{workflow_run: {{workflows: ['*']}}}}\n\
         jobs: {{gate: {{runs-on: any, steps: [run: alert], if: {}}}}}",
        serde_json::Value::from(gate)
    );
    workflow::parse(&text, "gate.yml").map_err(|error| match error {
        Error::Invalid { message, .. } => Error::Usage(format!(
            "the gate `{gate}` is not valid: {message}\n\
             write it as a job's `if:`, such as github.event.workflow_run.conclusion == 'failure'"
        )),
        other => other,
    })
}

pub fn gate(index: &Index<'_>, gate: &str) -> Result<Gate> {
    let document = gate_file(gate)?;
    let tallies = Listener::of(&document, "gate.yml")
        .map(|listener| tally(index, &listener, &kinds(&listener, &index.history.workflow_runs)));
    Ok(Gate { gate: gate.into(), tally: tallies.into_iter().flatten().next().unwrap_or_default() })
}

pub fn of_repository(index: &Index<'_>, questions: &Questions<'_>) -> Vec<Alarm> {
    let mut alarms = Vec::new();
    for (file, document) in &questions.workflows {
        let Some(listener) = Listener::of(document, file) else { continue };
        let watched = index.workflows.iter().filter(|series| listener.watches(series.name));
        let mut branches = HashMap::new();
        let runs = watched.flat_map(|series| series.runs.iter().copied()).filter(|run| {
            let branch = run.head_branch.as_deref();
            *branches.entry(branch).or_insert_with(|| listener.watches_branch(branch))
        });
        let kinds = kinds(&listener, runs);
        let tallies =
            tally(index, &listener, &kinds).into_iter().zip(next_stages(&listener, &kinds));
        for (point, (tally, is_next_stage)) in listener.points.iter().zip(tallies) {
            alarms.extend((!is_next_stage).then(|| Alarm {
                file: file.clone(),
                job: point.job.id.clone(),
                step: point.step.as_ref().map(|(step, _)| step.title()),
                condition: point.condition().map(|it| it.raw.trim().into()),
                tally,
            }));
        }
    }
    alarms
}

/// One of each kind of completed run that the listener can tell apart, with how many there are.
fn kinds<'r>(
    listener: &Listener<'_>,
    runs: impl IntoIterator<Item = &'r Run>,
) -> Vec<(&'r Run, usize)> {
    let mut kinds = IndexMap::new();
    for run in runs.into_iter().filter(|run| run.conclusion.is_some()) {
        kinds.entry(listener.looks(run)).or_insert((run, 0)).1 += 1;
    }
    kinds.into_values().collect()
}

/// For each of the listener's points.
fn tally(index: &Index<'_>, listener: &Listener<'_>, kinds: &[(&Run, usize)]) -> Vec<Tally> {
    let mut tallies = vec![Tally::default(); listener.points.len()];
    let (mut lacks, mut doubts) = (BTreeMap::<String, usize>::new(), BTreeSet::new());
    for &(run, count) in kinds {
        let response = listener.respond(run);
        response.lacks.into_iter().for_each(|field| *lacks.entry(field).or_default() += count);
        doubts.extend(response.doubts);
        for (tally, is_raised) in tallies.iter_mut().zip(response.reached) {
            tally.watched += count;
            tally.raised += if is_raised { count } else { 0 };
            match (is_raised, run.conclusion.filter(|conclusion| conclusion.is_bad())) {
                (true, None) => tally.noise += count,
                (false, Some(conclusion)) => *tally.missed.entry(conclusion).or_default() += count,
                _ => {}
            }
        }
    }
    doubts.extend(lacks.into_iter().map(|(field, count)| {
        format!(
            "the data has no `{field}` for {}, so the figures are a guess",
            counted(count, "run")
        )
    }));
    for tally in &mut tallies {
        tally.per_day = index.days().map(|days| tally.raised as f64 / days);
        tally.doubts.clone_from(&doubts);
    }
    tallies
}

/// For each point, whether only a success reaches it, as with a deployment.
fn next_stages(listener: &Listener<'_>, kinds: &[(&Run, usize)]) -> Vec<bool> {
    let blank = Run::default();
    let samples = kinds.iter().take(MOST_PROBES).map(|(run, _)| *run).chain([&blank]);
    let reached_after = |conclusions: &[Conclusion]| {
        let mut reached = vec![false; listener.points.len()];
        for (run, conclusion) in
            samples.clone().flat_map(|run| conclusions.iter().map(move |it| (run, *it)))
        {
            let response = listener.respond(&Run { conclusion: Some(conclusion), ..run.clone() });
            reached.iter_mut().zip(response.reached).for_each(|(any, now)| *any |= now);
        }
        reached
    };
    let after_bad = reached_after(&[Conclusion::Failure, Conclusion::Cancelled]);
    let after_good = reached_after(&[Conclusion::Success]);
    after_good.into_iter().zip(after_bad).map(|(good, bad)| good && !bad).collect()
}
