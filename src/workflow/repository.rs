//! The repository around a workflow: its files, and what local `uses:` point to.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Call, Document, Secrets, Source, Target, Uses, load};
use crate::suggest::did_you_mean;
use crate::{Error, Result};

const ACTION_FILES: [&str; 2] = ["action.yml", "action.yaml"];

/// A checkout. It reads each document once, and can be shared between threads.
#[derive(Debug)]
pub struct Repository {
    root: PathBuf,
    documents: Mutex<HashMap<PathBuf, Arc<Document>>>,
}

impl Repository {
    /// The repository that holds this file or folder: the nearest folder with `.git` or `.github`,
    /// or else the folder itself.
    pub fn find(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let real = path.canonicalize().map_err(Error::io(path))?;
        let folder = real.ancestors().find(|path| path.is_dir()).unwrap_or(&real);
        let is_root =
            |folder: &&Path| folder.join(".git").exists() || folder.join(".github").is_dir();
        let root = folder.ancestors().find(is_root).unwrap_or(folder).to_owned();
        Ok(Self { root, documents: Mutex::default() })
    }

    /// The same checkout, in which `document` stands in for the file at its path.
    #[cfg(feature = "cli")]
    pub fn with(&self, document: Option<Document>) -> Self {
        let mut documents = self.documents.lock().unwrap_or_else(PoisonError::into_inner).clone();
        documents.extend(document.map(|it| (it.path().to_owned(), Arc::new(it))));
        Self { root: self.root.clone(), documents: Mutex::new(documents) }
    }

    /// The root, as an absolute path without links.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A file's path from the root, or the path as given if it is outside.
    pub fn relative(&self, path: &Path) -> PathBuf {
        let inside = |path: &Path| path.strip_prefix(&self.root).ok().map(Path::to_owned);
        inside(path).or_else(|| inside(&path.canonicalize().ok()?)).unwrap_or_else(|| path.into())
    }

    /// The files of `.github/workflows`, sorted.
    pub fn workflow_files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.root.join(".github/workflows");
        if folder.is_dir() { Self::yaml_files(&folder) } else { Ok(Vec::new()) }
    }

    /// The YAML files directly in a folder, sorted.
    pub fn yaml_files(folder: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(folder).map_err(Error::io(folder))? {
            let path = entry.map_err(Error::io(folder))?.path();
            if path.extension().is_some_and(|it| it == "yml" || it == "yaml") && path.is_file() {
                files.push(path);
            }
        }
        files.sort();
        Ok(files)
    }

    /// Every `action.yml` that git does not ignore, sorted. This walks the whole tree.
    pub fn action_files(&self) -> Vec<PathBuf> {
        let others = [".github/workflows", ".github/drills"].map(|it| self.root.join(it));
        self.files(|path| {
            ACTION_FILES.iter().any(|name| path.ends_with(name))
                && !others.iter().any(|folder| path.parent() == Some(folder))
        })
    }

    /// Every wanted file that git does not ignore, sorted. This walks the whole tree.
    pub fn files(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut files: Vec<_> = ignore::WalkBuilder::new(&self.root)
            .standard_filters(false)
            .git_ignore(true)
            .require_git(false)
            .filter_entry(|entry| {
                entry.file_name() != ".git" && entry.file_name() != "node_modules"
            })
            .build()
            .flatten()
            .map(ignore::DirEntry::into_path)
            .filter(|path| is_wanted(path) && path.is_file())
            .collect();
        files.sort();
        files
    }

    /// The document at `path`, which is absolute or relative to the current folder.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Arc<Document>> {
        let path = path.as_ref();
        let documents = || self.documents.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(document) = documents().get(path) {
            return Ok(Arc::clone(document));
        }
        let document = Arc::new(load(path)?);
        Ok(Arc::clone(documents().entry(path.to_owned()).or_insert(document)))
    }

    /// The action or workflow that a local `uses:` names.
    ///
    /// `None` if it is not local, or not in the checkout: an earlier step may put it there.
    pub fn resolve(&self, uses: &Uses) -> Result<Option<Arc<Document>>> {
        let Target::Local { path } = &uses.target else { return Ok(None) };
        let mut target = self.root.clone();
        for part in Path::new(path).components() {
            match part {
                Component::Normal(name) => target.push(name),
                Component::ParentDir if target == self.root => return Ok(None),
                Component::ParentDir => drop(target.pop()),
                _ => {}
            }
        }
        let mut candidates =
            ACTION_FILES.iter().map(|name| target.join(name)).chain([target.clone()]);
        candidates.find(|path| path.is_file()).map(|path| self.load(path)).transpose()
    }

    /// Like [`resolve`](Self::resolve) for a job of `caller`, and refuses what GitHub would: a
    /// workflow that cannot be called, or inputs and secrets that do not fit its declarations.
    pub fn resolve_call(&self, caller: &Source, call: &Call) -> Result<Option<Arc<Document>>> {
        let Some(document) = self.resolve(&call.uses)? else { return Ok(None) };
        let callee = &call.uses.raw;
        let Some(event) = document.as_workflow().and_then(|it| it.event("workflow_call")) else {
            let message = format!("`{callee}` cannot be called: it has no `on: workflow_call`");
            return Err(caller.invalid(call.uses.line, message));
        };
        let inputs = event.inputs.iter().map(|it| (&*it.name, it.required && it.default.is_none()));
        let mut lists = vec![("input", &call.with, inputs.collect::<Vec<_>>())];
        if let Secrets::Given(given) = &call.secrets {
            let secrets = event.secrets.iter().map(|it| (&*it.name, it.required));
            lists.push(("secret", given, secrets.collect()));
        }
        for (what, given, declared) in lists {
            let names = || declared.iter().map(|(name, _)| *name);
            for (key, _) in given.entries() {
                if !names().any(|name| name.eq_ignore_ascii_case(&key.raw)) {
                    let near = did_you_mean(&key.raw, names());
                    let message = format!("`{callee}` has no {what} `{}`{near}", key.raw);
                    return Err(caller.invalid(key.line, message));
                }
            }
            let lacking = |(name, required): &&(&str, bool)| *required && given.get(name).is_none();
            if let Some((name, _)) = declared.iter().find(lacking) {
                let message = format!("`{callee}` requires the {what} `{name}`");
                return Err(caller.invalid(call.uses.line, message));
            }
        }
        Ok(Some(document))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workflow::JobKind;

    const ACTION: &str = "runs: {using: composite, steps: []}";

    fn checkout(files: &[(&str, &str)]) -> (tempfile::TempDir, Repository) {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let repository = Repository::find(folder.path().join(files[0].0)).unwrap();
        (folder, repository)
    }

    #[test]
    fn lists_and_resolves_the_files_of_a_checkout() {
        let (_folder, repository) = checkout(&[
            ("ci/setup/action.yaml", ACTION),
            (".github/workflows/a.yml", ""),
            (".github/workflows/notes.md", ""),
            (".gitignore", "built/"),
            ("built/action.yml", ACTION),
        ]);
        let relative = |files: Vec<PathBuf>| {
            files.iter().map(|it| repository.relative(it)).collect::<Vec<_>>()
        };
        assert_eq!(
            relative(repository.workflow_files().unwrap()),
            [Path::new(".github/workflows/a.yml")]
        );
        assert_eq!(relative(repository.action_files()), [Path::new("ci/setup/action.yaml")]);
        let resolve = |raw| repository.resolve(&Uses::parse(raw, 1).unwrap()).unwrap();
        assert!(Arc::ptr_eq(
            &resolve("./ci/setup").unwrap(),
            &resolve("$/ci/x/../setup/").unwrap()
        ));
        assert!(["./ci", "./../ci/setup", "ci/setup@v1"].iter().all(|raw| resolve(raw).is_none()));
    }

    #[test]
    fn a_call_must_fit_the_declared_inputs() {
        let callee = "on: {workflow_call: {inputs: {stage: {type: string, required: true}}}}\n\
            jobs: {a: {runs-on: x}}";
        let (_folder, repository) = checkout(&[(".github/workflows/b.yml", callee)]);
        let call_with = |with: &str| {
            let text = format!("jobs: {{a: {{uses: ./.github/workflows/b.yml, with: {with}}}}}");
            let caller = crate::workflow::parse(&text, "a.yml").unwrap();
            let JobKind::Call(call) = &caller.as_workflow().unwrap().jobs[0].kind else { panic!() };
            repository.resolve_call(caller.source(), call).map_err(|error| error.to_string())
        };
        assert!(call_with("{STAGE: x}").unwrap().is_some());
        assert!(call_with("{}").unwrap_err().ends_with("requires the input `stage`"));
        assert!(call_with("{stge: x}").unwrap_err().ends_with("did you mean `stage`?"));
    }
}
