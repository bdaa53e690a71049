//! The workflows of a world, and what is the same in every run of each.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::{IndexMap, IndexSet};

use super::stamp;
use crate::check::{JobRole, job_roles};
use crate::history::Name;
use crate::suggest::did_you_mean;
use crate::workflow::{Actions, Document, Job, JobKind, Repository, Workflow, choose};
use crate::{Error, Result};

pub struct Catalogue {
    pub repository: Repository,
    pub shapes: Vec<Arc<Shape>>,
    /// Why each file that GitHub would refuse is left out.
    pub refused: Vec<Error>,
}

/// A workflow with its job graph. Jobs go by their place in the file.
pub struct Shape {
    pub document: Arc<Document>,
    /// The file's name.
    pub file: String,
    pub path: Name,
    pub name: Name,
    pub dependents: Vec<Vec<u32>>,
    /// Each after all that it needs itself.
    pub ancestors: Vec<Vec<u32>>,
    /// Whether its runs can differ by their number or commit, so that none may stand for another.
    pub tests_stamp: bool,
    roles: OnceLock<Vec<JobRole>>,
}

impl Catalogue {
    /// Of two files with one name, the later counts.
    pub fn load(paths: &[PathBuf]) -> Result<Self> {
        let (mut repository, mut files) = (None, IndexMap::new());
        for chosen in choose(paths, Actions::LeftOut)? {
            files
                .extend(chosen.files.into_iter().map(|it| (it.file_name().map(PathBuf::from), it)));
            repository.get_or_insert(chosen.repository);
        }
        let repository = repository.map_or_else(|| Repository::find("."), Ok)?;
        let (mut shapes, mut refused) = (Vec::new(), Vec::new());
        for file in files.values() {
            match repository.load(file) {
                Ok(document) => shapes.extend(Shape::new(&repository, document).map(Arc::new)),
                Err(error) => refused.push(error),
            }
        }
        match shapes.is_empty() && !refused.is_empty() {
            true => Err(refused.swap_remove(0)),
            false => Ok(Self { repository, shapes, refused }),
        }
    }

    /// The workflow with this file name, path or name.
    pub fn find(&self, wanted: &str) -> Result<usize, String> {
        let is_it = |it: &Arc<Shape>| {
            [&*it.path, &*it.name].contains(&wanted)
                || !wanted.is_empty() && it.document.path().ends_with(wanted)
        };
        self.shapes.iter().position(is_it).ok_or_else(|| {
            let is_its =
                |it: &&Error| matches!(it, Error::Invalid { path, .. } if path.ends_with(wanted));
            let near = did_you_mean(wanted, self.shapes.iter().map(|it| &*it.file));
            match self.refused.iter().find(is_its) {
                Some(error) => format!("`{wanted}` is not valid: {error}"),
                None => format!("there is no workflow `{wanted}`{near}"),
            }
        })
    }

    /// `FILE` or `FILE/JOB` as the catalogue spells it.
    pub fn job_key(&self, key: &str) -> Result<String, String> {
        let whole = self.find(key).map(|index| self.shapes[index].file.clone());
        let is_file = [".yml", ".yaml"].iter().any(|it| key.ends_with(it));
        let (Err(_), false, Some((file, id))) = (&whole, is_file, key.rsplit_once('/')) else {
            return whole;
        };
        let shape = &self.shapes[self.find(file)?];
        let job = shape.workflow().job(id).ok_or_else(|| {
            let near = did_you_mean(id, shape.jobs().iter().map(|job| &*job.id));
            format!("`{file}` has no job `{id}`{near}")
        })?;
        Ok(format!("{}/{}", shape.file, job.id))
    }

    /// The shape of a workflow that a job calls. The world's own file of that name stands in for it.
    pub fn called(&self, document: Arc<Document>) -> Option<Arc<Shape>> {
        let own = self.shapes.iter().find(|it| document.path().ends_with(&it.file));
        own.cloned().or_else(|| Shape::new(&self.repository, document).map(Arc::new))
    }

    /// `master` if more filters name it than `main`.
    pub fn likely_default_branch(&self) -> &'static str {
        let triggers = || self.shapes.iter().flat_map(|it| &it.workflow().on);
        let count = |name| triggers().flat_map(|it| &it.branches).filter(|it| *it == name).count();
        if count("master") > count("main") { "master" } else { "main" }
    }
}

impl Shape {
    /// `None` for an action.
    fn new(repository: &Repository, document: Arc<Document>) -> Option<Self> {
        let workflow = document.as_workflow()?;
        let file = document.path().file_name()?.to_string_lossy().into_owned();
        let path = format!(".github/workflows/{file}");
        let jobs = &workflow.jobs;
        let ids: IndexSet<&String> = jobs.iter().map(|job| &job.id).collect();
        let mut dependents = vec![Vec::new(); jobs.len()];
        for (index, job) in jobs.iter().enumerate() {
            for need in job.needs.iter().filter_map(|id| ids.get_index_of(id)) {
                dependents[need].push(index as u32);
            }
        }
        Some(Self {
            name: workflow.name.as_deref().unwrap_or(&path).into(),
            ancestors: ancestors(jobs, &dependents),
            tests_stamp: tests_stamp(repository, &document),
            roles: OnceLock::new(),
            path: path.into(),
            file,
            dependents,
            document,
        })
    }

    pub fn workflow(&self) -> &Workflow {
        match &*self.document {
            Document::Workflow(workflow) => workflow,
            Document::Action(_) => unreachable!("an action has no shape"),
        }
    }

    pub fn jobs(&self) -> &[Job] {
        &self.workflow().jobs
    }

    pub fn roles(&self, repository: &Repository) -> &[JobRole] {
        self.roles.get_or_init(|| job_roles(repository, &self.document))
    }
}

fn ancestors(jobs: &[Job], dependents: &[Vec<u32>]) -> Vec<Vec<u32>> {
    let mut found = vec![IndexSet::new(); jobs.len()];
    let mut awaited: Vec<_> = jobs.iter().map(|job| job.needs.len()).collect();
    let mut ready: Vec<_> = (0..jobs.len()).filter(|job| awaited[*job] == 0).collect();
    while let Some(job) = ready.pop() {
        let line: Vec<u32> = found[job].iter().copied().chain([job as u32]).collect();
        for dependent in dependents[job].iter().map(|it| *it as usize) {
            found[dependent].extend(&line);
            awaited[dependent] -= 1;
            ready.extend((awaited[dependent] == 0).then_some(dependent));
        }
    }
    found.into_iter().map(Vec::from_iter).collect()
}

/// Of the workflow and all that it calls.
fn tests_stamp(repository: &Repository, document: &Arc<Document>) -> bool {
    let mut reached = vec![Arc::clone(document)];
    let mut next = 0;
    while let Some(document) = reached.get(next).cloned() {
        for job in document.as_workflow().into_iter().flat_map(|it| &it.jobs) {
            let JobKind::Call(call) = &job.kind else { continue };
            let called = repository.resolve(&call.uses).ok().flatten();
            let new = called.filter(|it| !reached.iter().any(|known| Arc::ptr_eq(known, it)));
            reached.extend(new);
        }
        next += 1;
    }
    stamp::is_tested(&reached.iter().filter_map(|it| it.as_workflow()).collect::<Vec<_>>())
}
