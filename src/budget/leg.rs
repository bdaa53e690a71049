//! One matrix leg of one job, played apart from all others.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::runner::{Cue, Given, play_directed};
use crate::trace::{Conclusion, JobTrace, Scenario, StandIn, StepTrace, Trace};
use crate::workflow::{Document, Job, JobKind, Repository};
use crate::{Error, Result};

/// What takes one runner.
pub struct Leg<'a> {
    pub repository: &'a Repository,
    /// The workflow that is played to reach it.
    pub document: Arc<Document>,
    /// The job of that workflow that is it, or that calls it.
    entry: String,
    /// Its job's id in the budget: `CALLER/JOB` in a called workflow.
    pub id: String,
    /// Its name, runner and timeout. No step was played.
    pub outline: JobTrace,
    /// Why it cannot be played, if that is so.
    pub obstacle: Option<String>,
    /// Its place among the legs of its job, and their number.
    index: usize,
    count: usize,
    /// The other jobs that `entry` starts.
    others: Vec<String>,
}

pub enum Played {
    /// The leg is the trace's only job.
    Through(Box<Trace>),
    /// The sandbox broke down at a step, which may be the first script that was not replaced.
    Broke {
        step: Box<StepTrace>,
        why: String,
        is_first: bool,
    },
    NotStarted,
}

/// Ends a job that would take a runner at once.
fn pass(cue: Cue<'_>) -> Option<Given> {
    let takes_runner = cue.step.is_none() && cue.job.is_some_and(|job| job.as_steps().is_some());
    takes_runner.then(|| StandIn::Success(Duration::ZERO).into())
}

impl<'a> Leg<'a> {
    /// The legs of a job, or of all the jobs that it calls. No script runs.
    pub fn all_of(
        repository: &'a Repository,
        document: &Arc<Document>,
        job: &Job,
        base: &Scenario,
    ) -> Result<Vec<Self>> {
        Self::below(repository, document, job, base, &[])
    }

    /// `above` holds the skipped jobs that led here. It ends workflows that call each other.
    fn below(
        repository: &'a Repository,
        document: &Arc<Document>,
        job: &Job,
        base: &Scenario,
        above: &[(&str, u32)],
    ) -> Result<Vec<Self>> {
        let scenario = Scenario { job: Some(job.id.clone()), ..base.clone() };
        let outlines = play_directed(repository, document, &scenario, &mut pass)?.jobs;
        let mut legs = Vec::new();
        for (at, outline) in outlines.iter().enumerate() {
            let id = outline.id.clone().unwrap_or_default();
            let home = repository.load(repository.root().join(&outline.file))?;
            let (callers, own_id) = id.split_at(id.rfind('/').map_or(0, |slash| slash + 1));
            let Some(own) = home.as_workflow().and_then(|it| it.job(own_id)) else { continue };
            let place = (&*outline.file, outline.line);
            if outline.result == Conclusion::Skipped && !callers.is_empty() {
                // The job of a called workflow that raises an alert is skipped while all goes well.
                if !above.contains(&place) {
                    let alone =
                        Self::below(repository, &home, own, base, &[above, &[place]].concat())?;
                    legs.extend(
                        alone
                            .into_iter()
                            .map(|leg| Self { id: format!("{callers}{}", leg.id), ..leg }),
                    );
                }
                continue;
            }
            let obstacle = match (&own.kind, outline.messages.first()) {
                (_, Some(why)) if outline.timeout.is_none() => {
                    Some(format!("it does not start: {why}"))
                }
                (JobKind::Call(call), _) => {
                    Some(format!("`{}` is not in the repository", call.uses.raw))
                }
                _ => None,
            };
            let is_sibling = |other: &&JobTrace| other.id == outline.id && other.timeout.is_some();
            let others = outlines.iter().filter(|it| it.id != outline.id && it.timeout.is_some());
            let others: indexmap::IndexSet<_> = others.filter_map(|it| it.id.clone()).collect();
            legs.push(Self {
                repository,
                document: Arc::clone(document),
                entry: job.id.clone(),
                id,
                outline: outline.clone(),
                obstacle,
                index: outlines.iter().take(at).filter(is_sibling).count(),
                count: outlines.iter().filter(is_sibling).count(),
                others: others.into_iter().collect(),
            });
        }
        Ok(legs)
    }

    pub fn play(&self, scenario: &Scenario) -> Result<Played> {
        let scenario = Scenario { job: Some(self.entry.clone()), ..scenario.clone() };
        let mut places = 0..;
        let mut scripts = Vec::new();
        let mut director = |cue: Cue<'_>| {
            scripts.extend(cue.step.filter(|_| cue.starts_shell).map(|step| StepTrace {
                number: step.number,
                id: step.id.clone(),
                name: step.title(),
                file: cue.file.into(),
                line: step.place.line,
                ..StepTrace::default()
            }));
            let is_sibling = cue.step.is_none() && cue.job_id == self.outline.id.as_deref();
            if is_sibling && places.next() == Some(self.index) { None } else { pass(cue) }
        };
        let played = play_directed(self.repository, &self.document, &scenario, &mut director);
        let mut trace = match (played, &scripts[..]) {
            (Err(Error::Sandbox(why)), [earlier @ .., step]) => {
                return Ok(Played::Broke {
                    step: step.clone().into(),
                    why,
                    is_first: earlier.is_empty(),
                });
            }
            (played, _) => played?,
        };
        let jobs = std::mem::take(&mut trace.jobs).into_iter();
        let mut siblings = jobs.filter(|job| job.id == self.outline.id && job.timeout.is_some());
        Ok(siblings.nth(self.index).map_or(Played::NotStarted, |job| {
            Played::Through(Trace { jobs: vec![job], ..trace }.into())
        }))
    }

    /// The scenario that singles the leg out when `stepdrill run` plays it.
    pub fn replay(&self, mut scenario: Scenario) -> Scenario {
        scenario.job = Some(self.entry.clone());
        if self.count > 1 {
            push_leaves("matrix", &self.outline.matrix, &mut scenario.set);
        }
        let passed = |id: &String| (id.clone(), StandIn::Success(Duration::ZERO));
        scenario.replace_job.extend(self.others.iter().map(passed));
        scenario
    }
}

fn push_leaves(path: &str, value: &Value, set: &mut Vec<(String, String)>) {
    match value {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, field)| push_leaves(&format!("{path}.{key}"), field, set));
        }
        Value::Null | Value::Array(_) => {}
        scalar => set.push((path.into(), crate::expr::Value::from(scalar).to_text())),
    }
}
