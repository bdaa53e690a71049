//! The part of the user's checkout that a drill may see.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::channel::{Entry, EntryKind};

/// Larger files are withheld: copying one would cost more than any drill.
const MAX_FILE_SIZE: u64 = 64 << 20;

/// Hands out only what it has listed, so a worker cannot ask its way to anything else.
pub struct Checkout {
    root: PathBuf,
    offered: HashSet<PathBuf>,
}

impl Checkout {
    pub fn new(root: PathBuf) -> Self {
        Self { root, offered: HashSet::from([PathBuf::new()]) }
    }

    pub fn list(&mut self, folder: &Path) -> Vec<Entry> {
        let on_disk = self.root.join(folder);
        let Some(children) =
            self.offered.contains(folder).then(|| fs::read_dir(&on_disk).ok()).flatten()
        else {
            return Vec::new();
        };
        let visible = not_ignored(&on_disk);
        let mut entries = Vec::new();
        for child in children.flatten() {
            let Ok(name) = child.file_name().into_string() else { continue };
            let kind = (name != ".git" && visible.contains(&child.file_name()))
                .then(|| kind_of(&child))
                .flatten();
            if matches!(kind, Some(EntryKind::Folder | EntryKind::File { .. })) {
                self.offered.insert(folder.join(&name));
            }
            let kind = kind.unwrap_or(if visible.contains(&child.file_name()) && name != ".git" {
                EntryKind::TooLarge
            } else {
                EntryKind::Withheld
            });
            entries.push(Entry { name, kind });
        }
        entries
    }

    pub fn fetch(&self, file: &Path) -> Option<Vec<u8>> {
        self.offered.contains(file).then(|| fs::read(self.root.join(file)).ok()).flatten()
    }
}

fn not_ignored(folder: &Path) -> HashSet<OsString> {
    // An exported tree has no `.git`, but what its `.gitignore` names is no less private.
    let in_git = folder.ancestors().any(|ancestor| ancestor.join(".git").exists());
    let walk = ignore::WalkBuilder::new(folder)
        .max_depth(Some(1))
        .hidden(false)
        .ignore(false)
        .require_git(in_git)
        .build();
    walk.flatten()
        .filter(|entry| entry.depth() == 1)
        .map(|entry| entry.file_name().to_owned())
        .collect()
}

fn kind_of(child: &fs::DirEntry) -> Option<EntryKind> {
    let metadata = child.metadata().ok()?;
    if metadata.is_dir() {
        Some(EntryKind::Folder)
    } else if metadata.is_symlink() {
        Some(EntryKind::Link(
            fs::read_link(child.path()).ok()?.into_os_string().into_string().ok()?,
        ))
    } else {
        #[cfg(unix)]
        let executable = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0;
        #[cfg(not(unix))]
        let executable = false;
        (metadata.is_file() && metadata.len() <= MAX_FILE_SIZE)
            .then_some(EntryKind::File { size: metadata.len(), executable })
    }
}
