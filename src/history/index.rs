//! A history sorted by workflow and by run, with the time that it covers.

use std::collections::HashMap;

use indexmap::IndexMap;
use jiff::Timestamp;

use super::{History, Job, Questions, Run};
use crate::workflow::Document;

pub struct Index<'a> {
    pub history: &'a History,
    pub workflows: Vec<Series<'a>>,
    pub runs: HashMap<u64, &'a Run>,
    jobs: HashMap<u64, Vec<&'a Job>>,
    /// The first and the last creation of a run.
    pub span: Option<(Timestamp, Timestamp)>,
    /// The last time in the data.
    pub last: Timestamp,
    pub now: Timestamp,
}

/// The runs of one workflow.
pub struct Series<'a> {
    /// As listeners know it.
    pub name: &'a str,
    pub path: Option<&'a str>,
    /// The name, or the path where two workflows share a name.
    pub label: &'a str,
    /// The oldest first.
    pub runs: Vec<&'a Run>,
}

/// The name that GitHub shows for a workflow's file.
pub fn name_of<'a>((path, document): &'a (String, &Document)) -> &'a str {
    document.as_workflow().and_then(|workflow| workflow.name.as_deref()).unwrap_or(path)
}

impl<'a> Index<'a> {
    pub fn new(history: &'a History, questions: &'a Questions<'_>) -> Self {
        let runs = &history.workflow_runs;
        let mut jobs: HashMap<u64, Vec<&Job>> = HashMap::new();
        history.jobs.iter().for_each(|job| jobs.entry(job.run_id).or_default().push(job));
        let created = runs.iter().map(|run| run.created_at);
        let of_runs = runs.iter().map(|run| run.updated_at.max(Some(run.began())));
        let of_jobs =
            history.jobs.iter().map(|it| it.completed_at.max(it.started_at).max(it.created_at));
        let last = of_runs.chain(of_jobs).flatten().max().or(questions.now).unwrap_or_default();
        Self {
            history,
            workflows: series(runs, questions),
            runs: runs.iter().map(|run| (run.id, run)).collect(),
            jobs,
            span: created.clone().min().zip(created.max()),
            last,
            now: questions.now.unwrap_or(last),
        }
    }

    /// The jobs of all of a run's attempts.
    pub fn jobs_of(&self, run: &Run) -> &[&'a Job] {
        self.jobs.get(&run.id).map_or(&[], Vec::as_slice)
    }

    /// The jobs of a run's newest attempt, if they are known.
    pub fn newest_jobs_of(&self, run: &Run) -> Option<Vec<&'a Job>> {
        let is_newest = |job: &&Job| job.run_attempt == 0 || job.run_attempt >= run.run_attempt;
        let jobs: Vec<_> = self.jobs_of(run).iter().copied().filter(is_newest).collect();
        (!jobs.is_empty() || !run.jobs_unknown).then_some(jobs)
    }

    pub fn days(&self) -> Option<f64> {
        let (first, last) = self.span.filter(|(first, last)| first < last)?;
        Some(last.duration_since(first).as_secs_f64() / 86_400.0)
    }
}

/// A run's `name` can be its `run-name`, so its path says more. gh gives no path.
fn series<'a>(runs: &'a [Run], questions: &'a Questions<'_>) -> Vec<Series<'a>> {
    let path_of = |run: &'a Run| run.path.as_deref().and_then(|path| path.split('@').next());
    let files = &questions.workflows;
    let mut paths: HashMap<&str, &str> = files.iter().map(|it| (name_of(it), &*it.0)).collect();
    if runs.iter().any(|run| run.path.is_none()) {
        paths.extend(runs.iter().filter_map(|run| run.name.as_deref().zip(path_of(run))));
    }
    let mut groups: IndexMap<(Option<&str>, Option<&str>), Vec<&Run>> = IndexMap::new();
    for run in runs {
        let path = path_of(run).or_else(|| paths.get(run.name.as_deref()?).copied());
        groups.entry((path, run.name.as_deref().filter(|_| path.is_none()))).or_default().push(run);
    }
    let one = |((path, _), mut runs): ((Option<&'a str>, _), Vec<&'a Run>)| {
        runs.sort_by_key(|run| (run.created_at, run.id));
        let file = files.iter().find(|(file, _)| Some(file.as_str()) == path);
        let newest = || runs.iter().rev().find_map(|run| run.name.as_deref());
        let name = file.map(name_of).or_else(newest).or(path).unwrap_or("(unnamed)");
        Series { name, path, label: name, runs }
    };
    let mut all: Vec<Series> = groups.into_iter().map(one).collect();
    all.sort_by_key(|series| (series.name, series.path));
    for namesakes in all.chunk_by_mut(|a, b| a.name == b.name).filter(|chunk| chunk.len() > 1) {
        namesakes.iter_mut().for_each(|series| series.label = series.path.unwrap_or(series.name));
    }
    all
}
