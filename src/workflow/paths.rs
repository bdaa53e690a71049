//! The files that a command's `PATH` arguments mean.

use std::path::{Path, PathBuf};

use super::{Repository, yaml};
use crate::{Error, Result};

/// Whether a repository or a folder also stands for the `action.yml` files in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Actions {
    Included,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only `stepdrill budget` asks"))]
    LeftOut,
}

/// Files of one repository.
pub struct Chosen {
    pub repository: Repository,
    /// Absolute, and each once.
    pub files: Vec<PathBuf>,
    /// Whether the repository was named as a whole.
    pub is_whole: bool,
}

/// Each path is a repository, a folder or a file. None means the repository around the working directory.
pub fn choose(paths: &[PathBuf], actions: Actions) -> Result<Vec<Chosen>> {
    if paths.is_empty() {
        return choose(&[Repository::find(".")?.root().into()], actions);
    }
    let mut all: Vec<Chosen> = Vec::new();
    for path in paths {
        let real = path.canonicalize().map_err(Error::io(path))?;
        let repository = Repository::find(&real)?;
        let is_whole = real == repository.root();
        let files =
            if real.is_dir() { in_folder(&repository, &real, actions)? } else { vec![real] };
        if files.is_empty() {
            return Err(Error::Usage(format!(
                "no workflows in {}; name a repository, a folder of workflows or a file",
                path.display()
            )));
        }
        match all.iter_mut().find(|known| known.repository.root() == repository.root()) {
            Some(known) => {
                known.is_whole |= is_whole;
                let new: Vec<_> =
                    files.into_iter().filter(|it| !known.files.contains(it)).collect();
                known.files.extend(new);
            }
            None => all.push(Chosen { repository, files, is_whole }),
        }
    }
    Ok(all)
}

fn in_folder(repository: &Repository, folder: &Path, actions: Actions) -> Result<Vec<PathBuf>> {
    let root = repository.root();
    // Outside a checkout the folder may be a home directory, which is not worth a walk.
    let is_checkout = [".git", ".github"].iter().any(|name| root.join(name).exists());
    let mut files = repository.workflow_files()?;
    if is_checkout && actions == Actions::Included && !folder.ends_with(".github/workflows") {
        files.extend(repository.action_files());
    }
    files.retain(|file| file.starts_with(folder));
    if !is_checkout || folder != root {
        let mut loose = Repository::yaml_files(folder)?;
        loose.retain(|file| !files.contains(file) && may_be_workflow(file));
        files.extend(loose);
    }
    Ok(files)
}

/// Any folder may hold YAML that is meant for another program.
fn may_be_workflow(file: &Path) -> bool {
    let is_top_key = |line: &str| {
        let key = line.split(':').next().unwrap_or_default();
        matches!(key.trim_matches(['\u{feff}', '"', '\'']), "on" | "jobs" | "runs")
    };
    yaml::read_file(file).map_or(true, |text| text.lines().any(is_top_key))
        || super::load(file).is_ok()
}
