//! Drill files: drills and their expectations as YAML, for repositories without Rust.

#[cfg(feature = "cli")]
mod append;
mod expect;
mod expected;
mod format;
mod results;

use std::path::{Path, PathBuf};
use std::time::Instant;

#[cfg(feature = "cli")]
pub use append::append_drill;
pub(super) use format::DrillFile;
use format::Entry;
use rayon::prelude::*;
pub use results::{DrillResult, DrillResults, DrillStatus};

use super::assert::or_panic;
use super::builder::find_workflow;
use super::{AssertError, Source, mask_secrets, masked_replay_argv};
use crate::trace::{Sandbox, Scenario, Trace};
use crate::workflow::Repository;
use crate::{Error, Result, runner};

/// Runs a drill file, or a folder of them, and panics with a report unless every drill passes.
///
/// ```
/// stepdrill::assert_drills("workflows-under-test/drills");
/// ```
#[track_caller]
pub fn assert_drills(path: impl AsRef<Path>) {
    let results = run_drills(path).map_err(|error| (error.to_string(), String::new()));
    let verdict = results.and_then(|results| match results.passed() {
        true => Ok(()),
        false => Err(("not every drill passed".into(), results.to_string())),
    });
    or_panic(verdict.map_err(|(problem, timeline)| AssertError { problem, timeline }));
}

/// Runs a drill file, or a folder of them. Finding no drill is an error.
///
/// ```
/// assert!(stepdrill::run_drills("workflows-under-test/drills")?.passed());
/// # Ok::<(), stepdrill::Error>(())
/// ```
pub fn run_drills(path: impl AsRef<Path>) -> Result<DrillResults> {
    Suite { paths: vec![path.as_ref().into()], ..Suite::default() }.run()
}

/// Which drills to run.
#[derive(Debug, Default)]
pub struct Suite {
    /// Drill files, folders of them or repositories. The default is the current repository.
    pub paths: Vec<PathBuf>,
    /// Keeps the drills whose names contain one of these, ignoring case.
    pub filters: Vec<String>,
    /// Wins over the level that a file asks for.
    pub sandbox: Option<Sandbox>,
}

/// A drill file that has been read.
struct Loaded {
    path: PathBuf,
    repository: Repository,
    content: DrillFile,
}

impl Suite {
    /// Runs the drills on all cores. The results are in the order of the files.
    pub fn run(&self) -> Result<DrillResults> {
        let load = |path: PathBuf| {
            Ok(Loaded {
                repository: Repository::find(&path)?,
                content: DrillFile::read(&path)?,
                path,
            })
        };
        let files: Vec<Loaded> = self.files()?.into_iter().map(load).collect::<Result<_>>()?;
        let chosen: Vec<_> = files
            .iter()
            .flat_map(|file| file.content.drills.iter().map(move |drill| (file, drill)))
            .filter(|(_, drill)| self.keeps(&drill.value.name))
            .collect();
        if chosen.is_empty() {
            let filters = self.filters.join("` or `");
            return Err(Error::Usage(format!("no drill has `{filters}` in its name")));
        }
        let results = chosen
            .into_par_iter()
            .map(|(file, drill)| self.run_one(file, &drill.value, drill.referenced.line() as u32));
        Ok(DrillResults { drills: results.collect() })
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let here = || Repository::find(".").map(|repository| vec![repository.root().into()]);
        let mut files = Vec::new();
        for path in if self.paths.is_empty() { here()? } else { self.paths.clone() } {
            let is_root =
                path.is_dir() && [".git", ".github"].iter().any(|it| path.join(it).exists());
            let path = if is_root { path.join(".github/drills") } else { path };
            let found = match (path.is_dir(), is_root) {
                (true, _) => Repository::yaml_files(&path)?,
                (false, true) => Vec::new(),
                (false, false) => vec![path.clone()],
            };
            if found.is_empty() {
                return Err(Error::Usage(format!("no drill files (*.yml) in {}", path.display())));
            }
            files.extend(found);
        }
        Ok(files)
    }

    fn keeps(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.filters.is_empty() || self.filters.iter().any(|it| name.contains(&it.to_lowercase()))
    }

    fn run_one(&self, file: &Loaded, drill: &Entry, line: u32) -> DrillResult {
        let started = Instant::now();
        let mut scenario = Scenario::default();
        let played = self.play(file, drill, &mut scenario);
        let (status, problems) = match &played {
            Err(error) => (DrillStatus::Inconclusive, vec![error.to_string()]),
            Ok(trace) => drill.expect.judge(trace),
        };
        let replay = |trace: &Trace| masked_replay_argv(&trace.file, &scenario);
        let trace = played.ok();
        DrillResult {
            file: file.repository.relative(&file.path).display().to_string(),
            line,
            name: drill.name.clone(),
            status,
            problems: problems.iter().map(|problem| mask_secrets(problem, &scenario)).collect(),
            replay: trace.as_ref().map(replay),
            trace,
            took: started.elapsed(),
        }
    }

    fn play(&self, file: &Loaded, drill: &Entry, scenario: &mut Scenario) -> Result<Trace> {
        let Loaded { path, repository, content } = file;
        let source = Source::File { path, root: repository.root() };
        content.defaults.clone().apply(scenario, source)?;
        drill.options.clone().apply(scenario, source)?;
        scenario.sandbox = self.sandbox.or(scenario.sandbox);

        let name = drill.workflow.as_ref().or(content.workflow.as_ref()).ok_or_else(|| {
            Error::Usage("name a `workflow`, in the drill or at the top of the file".into())
        })?;
        let workflow = find_workflow(repository, name).or_else(|error| {
            Some(path.with_file_name("").join(name)).filter(|it| it.is_file()).ok_or(error)
        })?;
        runner::play(repository, &*repository.load(workflow)?, scenario)
    }
}
