//! Where the repository is in a job's workspace, and `hashFiles` over it.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use globset::{GlobBuilder, GlobMatcher};
use sha2::{Digest, Sha256};

use crate::expr::ExprError;

/// What the jobs of a run share, so that a matrix walks the repository once.
#[derive(Default)]
pub struct Hashes {
    listing: OnceCell<Vec<PathBuf>>,
    /// By the checkouts' folders and the patterns.
    known: RefCell<HashMap<[Vec<String>; 2], String>>,
}

pub struct Checkouts<'a> {
    root: &'a Path,
    /// The files that the scenario adds.
    extra: &'a BTreeMap<String, String>,
    workspace: String,
    /// Relative to the workspace, each empty or ending in a slash.
    pub folders: Vec<String>,
    shared: Rc<Hashes>,
}

enum Content<'a> {
    File(&'a Path),
    Text(&'a str),
}

impl<'a> Checkouts<'a> {
    pub fn new(
        root: &'a Path,
        extra: &'a BTreeMap<String, String>,
        workspace: String,
        shared: Rc<Hashes>,
    ) -> Self {
        Self { root, extra, workspace, folders: Vec::new(), shared }
    }

    /// A path from the workspace, without `./`.
    pub fn relative<'p>(&self, path: &'p str) -> &'p str {
        match path.strip_prefix(&self.workspace) {
            Some(inside) => inside.trim_start_matches('/'),
            None if path == "." => "",
            None => path.trim_start_matches("./"),
        }
    }

    pub fn hash(&self, patterns: &[String]) -> Result<String, ExprError> {
        let key = [self.folders.clone(), patterns.to_vec()];
        if let Some(hash) = self.shared.known.borrow().get(&key) {
            return Ok(hash.clone());
        }
        let hash = self.compute(patterns)?;
        self.shared.known.borrow_mut().insert(key, hash.clone());
        Ok(hash)
    }

    fn compute(&self, patterns: &[String]) -> Result<String, ExprError> {
        let lines = patterns.iter().flat_map(|text| text.lines()).map(str::trim);
        let rules = lines.filter(|line| !line.is_empty()).map(|line| self.rule(line));
        let rules: Vec<_> = rules.collect::<Result<_, _>>()?;
        // A pattern that matches a folder takes all that is in it, and the last match decides.
        let wanted = |path: &str| {
            let matches =
                |glob: &GlobMatcher| Path::new(path).ancestors().any(|it| glob.is_match(it));
            rules.iter().rfind(|(_, glob)| matches(glob)).is_some_and(|(include, _)| *include)
        };
        let mut files = BTreeMap::new();

        for folder in &self.folders {
            let named = self
                .shared
                .listing
                .get_or_init(|| list(self.root))
                .iter()
                .map(|it| (format!("{folder}{}", it.display()), it));
            files.extend(
                named.filter(|(name, _)| wanted(name)).map(|(n, it)| (n, Content::File(it))),
            );
        }
        for (path, text) in self.extra.iter().filter(|(path, _)| !path.ends_with('/')) {
            if wanted(self.relative(path)) {
                files.insert(self.relative(path).to_owned(), Content::Text(text));
            }
        }
        if files.is_empty() {
            return Ok(String::new());
        }
        let mut total = Sha256::new();
        for (name, content) in files {
            total.update(match content {
                Content::Text(text) => Sha256::digest(text),
                Content::File(path) => Sha256::digest(
                    std::fs::read(self.root.join(path))
                        .map_err(|why| ExprError::new(format!("hashFiles: {name}: {why}")))?,
                ),
            });
        }
        Ok(total.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Whether the pattern includes or excludes, and what it matches.
    fn rule(&self, pattern: &str) -> Result<(bool, GlobMatcher), ExprError> {
        let path = self.relative(pattern.trim_start_matches('!')).trim_end_matches('/');
        // Braces are plain text to GitHub.
        let glob = GlobBuilder::new(&path.replace('{', "[{]").replace('}', "[}]"))
            .literal_separator(true)
            .build()
            .map_err(|why| ExprError::new(format!("hashFiles: {why}")))?;
        Ok((!pattern.starts_with('!'), glob.compile_matcher()))
    }
}

fn list(root: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false).git_ignore(true).require_git(false);
    (walk.filter_entry(|entry| entry.file_name() != ".git").build().flatten())
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()))
        .collect()
}
