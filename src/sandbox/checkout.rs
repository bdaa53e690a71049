//! The part of the user's checkout that a drill may see.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use super::channel::{Entry, EntryKind};

/// Larger files are withheld: copying one would cost more than any drill.
const MAX_FILE_SIZE: u64 = 64 << 20;

/// Hands out only what it has offered, so a worker cannot ask its way to anything else.
pub struct Checkout {
    root: PathBuf,
    offered: HashSet<PathBuf>,
    /// Read when a script first finds a file.
    ignored: Option<IncrementalIgnore>,
}

impl Checkout {
    pub fn new(root: PathBuf) -> Self {
        Self { root, offered: HashSet::from([PathBuf::new()]), ignored: None }
    }

    /// One name, at a cost that does not depend on the size of its folder.
    pub fn look(&mut self, path: &Path) -> Option<EntryKind> {
        let name = path.file_name()?.to_str()?;
        let folder = path.parent().filter(|folder| self.offered.contains(*folder))?;
        let on_disk = self.root.join(folder);
        let metadata = on_disk.join(name).symlink_metadata().ok()?;
        has_exact_name(&on_disk, name).then(|| self.offer(folder.join(name), &metadata))
    }

    pub fn list(&mut self, folder: &Path) -> Vec<Entry> {
        let children = self.offered.contains(folder).then(|| fs::read_dir(self.root.join(folder)));
        let entry = |child: fs::DirEntry| {
            let name = child.file_name().into_string().ok()?;
            Some(Entry { kind: self.offer(folder.join(&name), &child.metadata().ok()?), name })
        };
        children.into_iter().flatten().flatten().flatten().filter_map(entry).collect()
    }

    pub fn fetch(&self, file: &Path) -> Option<Vec<u8>> {
        self.offered.contains(file).then(|| fs::read(self.root.join(file)).ok()).flatten()
    }

    fn offer(&mut self, path: PathBuf, metadata: &Metadata) -> EntryKind {
        if path.ends_with(".git") || self.is_ignored(&path, metadata.is_dir()) {
            return EntryKind::Withheld;
        }
        let kind = kind_of(&self.root.join(&path), metadata).unwrap_or(EntryKind::TooLarge);
        if matches!(kind, EntryKind::Folder | EntryKind::File { .. }) {
            self.offered.insert(path);
        }
        kind
    }

    fn is_ignored(&mut self, path: &Path, is_folder: bool) -> bool {
        if self.ignored.is_none() {
            // An exported tree has no `.git`, but what its `.gitignore` names is no less private.
            let in_git = self.root.ancestors().any(|ancestor| ancestor.join(".git").exists());
            let mut rules = WalkBuilder::new(&self.root);
            rules.hidden(false).ignore(false).require_git(in_git);
            self.ignored = rules.build_matchers().pop();
        }
        self.ignored.as_mut().is_none_or(|rules| rules.matched(path, is_folder).is_ignore())
    }
}

/// Some file systems find `.env` under the name `.ENV`, which the runner's does not and no ignore rule covers.
fn has_exact_name(folder: &Path, name: &str) -> bool {
    let other_case = [name.to_uppercase(), name.to_lowercase()].into_iter().find(|it| it != name);
    other_case.is_none_or(|other| folder.join(other).symlink_metadata().is_err())
        || fs::read_dir(folder).into_iter().flatten().flatten().any(|it| it.file_name() == name)
}

fn kind_of(path: &Path, metadata: &Metadata) -> Option<EntryKind> {
    if metadata.is_dir() {
        Some(EntryKind::Folder)
    } else if metadata.is_symlink() {
        Some(EntryKind::Link(fs::read_link(path).ok()?.into_os_string().into_string().ok()?))
    } else {
        #[cfg(unix)]
        let executable = std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
        #[cfg(not(unix))]
        let executable = false;
        (metadata.is_file() && metadata.len() <= MAX_FILE_SIZE)
            .then_some(EntryKind::File { size: metadata.len(), executable })
    }
}
