//! Copies the checkout in as it is touched, so that its size costs nothing.
//!
//! A name appears when it is first used, or when its folder is read. A file appears hollow, with only its size, and
//! is filled when it is opened.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nix::fcntl::OFlag;
use nix::unistd::symlinkat;

use super::{Files, Found};
use crate::sandbox::RUN_START_EPOCH;
use crate::sandbox::channel::{Entry, EntryKind, Reply};
use crate::trace::Limit;

/// What the drill is still owed, by its path in the drill. A source is a path within the checkout.
#[derive(Default)]
pub struct Lazy {
    unlisted: HashMap<PathBuf, Unlisted>,
    hollow: HashMap<PathBuf, PathBuf>,
    /// Empty files. Most steps touch none of their command files.
    promised: BTreeSet<OsString>,
    withheld: HashSet<PathBuf>,
    /// Those that a runner has for certain, so that even asking for one misleads the script.
    left_out: HashSet<PathBuf>,
}

/// A folder whose entries have not all been brought in.
#[derive(Default)]
struct Unlisted {
    source: PathBuf,
    /// The names that have been asked for. One that the script has removed since stays gone.
    settled: HashSet<OsString>,
}

/// When the checkout's files were written, however late each is really copied.
fn checkout_time() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(RUN_START_EPOCH)
}

impl Lazy {
    pub fn forget_content(&mut self, path: &Path) {
        self.hollow.remove(path);
    }

    /// Whether the file was promised and never touched.
    pub fn withdraw(&mut self, path: &Path) -> bool {
        self.promised.remove(path.as_os_str())
    }

    pub fn is_left_out(&self, path: &Path) -> bool {
        self.left_out.iter().any(|left_out| path.starts_with(left_out))
    }

    pub fn is_withheld(&self, path: &Path) -> bool {
        !self.withheld.is_empty()
            && path.ancestors().any(|ancestor| self.withheld.contains(ancestor))
    }
}

impl Files<'_> {
    pub fn check_out(&mut self, into: &Path) -> io::Result<()> {
        let folder = self.make_folders(into)?;
        self.lazy.unlisted.insert(folder.clone(), Unlisted::default());
        self.lazy.left_out.insert(folder.join(".git"));
        self.checkouts.push(folder);
        Ok(())
    }

    /// Has empty files appear in one folder when they are first touched.
    pub fn promise(&mut self, files: &[String]) -> io::Result<()> {
        let Some(folder) = files.first().and_then(|it| Path::new(it).parent()) else {
            return Ok(());
        };
        let folder = self.make_folders(folder)?;
        let names = files.iter().filter_map(|file| Path::new(file).file_name());
        self.lazy.promised.extend(names.map(|name| folder.join(name).into()));
        Ok(())
    }

    pub(super) fn bring_owed(&mut self, path: &Path) {
        if self.lazy.withdraw(path) {
            let _ = self.create(path, OFlag::O_EXCL, 0o644);
        }
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return };
        let Some(folder) = self.lazy.unlisted.get_mut(folder) else { return };
        if !folder.settled.insert(name.into()) {
            return;
        }
        let source = folder.source.join(name);
        // If the parent has gone, the job's loop notices next.
        if let Ok(Some(kind)) = self.machine.parent.ask(&Reply::Look(source.clone())) {
            self.materialise(path, source, kind);
        }
    }

    /// Whatever is at `path` already stays: the user or an earlier step put it there.
    fn materialise(&mut self, path: &Path, source: PathBuf, kind: EntryKind) {
        self.has_links |= matches!(kind, EntryKind::Link(_));
        match kind {
            EntryKind::Folder => {
                let _ = self.make_folder(path);
                self.lazy.unlisted.insert(path.into(), Unlisted { source, ..Unlisted::default() });
            }
            EntryKind::File { size, executable } => {
                if self
                    .create(path, OFlag::O_EXCL, if executable { 0o755 } else { 0o644 })
                    .is_ok_and(|file| {
                        file.set_len(size).and(file.set_modified(checkout_time())).is_ok()
                    })
                {
                    self.lazy.hollow.insert(path.into(), source);
                }
            }
            EntryKind::Link(target) => drop(
                self.entry(path)
                    .and_then(|(folder, name)| symlinkat(target.as_str(), folder, name)),
            ),
            EntryKind::TooLarge => drop(self.lazy.left_out.insert(path.into())),
            EntryKind::Withheld => drop(self.lazy.withheld.insert(path.into())),
        }
    }

    /// Gives a file its content, or a folder its entries.
    pub(super) fn fill(&mut self, path: &Path) {
        if let Some(source) = self.lazy.hollow.remove(path) {
            let content: Option<Vec<u8>> =
                self.machine.parent.ask(&Reply::Fetch(source)).unwrap_or_default();
            let file = self.create(path, OFlag::O_TRUNC, 0o644).ok();
            if content.zip(file).is_none_or(|(content, mut file)| {
                file.write_all(&content).and(file.set_modified(checkout_time())).is_err()
            }) {
                self.noticed.handicap = Some(Limit::Sandbox(format!(
                    "could not copy {} into the drill",
                    self.display(path)
                )));
            }
            return;
        }
        let is_entry = |file: &&OsString| Path::new(file).parent() == Some(path);
        for file in self.lazy.promised.iter().filter(is_entry).cloned().collect::<Vec<_>>() {
            self.bring_owed(file.as_ref());
        }
        let Some(Unlisted { source, settled }) = self.lazy.unlisted.remove(path) else { return };
        let mut entries: Vec<Entry> =
            self.machine.parent.ask(&Reply::List(source.clone())).unwrap_or_default();
        // The order of creation is the order in which `find` sees them, on some file systems.
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        for Entry { name, kind } in entries {
            if !settled.contains(OsStr::new(&name)) {
                self.materialise(&path.join(&name), source.join(name), kind);
            }
        }
    }

    /// Fills everything below `path`, which is about to move to where nothing is known to be owed.
    pub(super) fn fill_tree(&mut self, path: &Path) {
        self.fill(path);
        if self.kind_of(path) == Some(Found::Folder) {
            for entry in std::fs::read_dir(self.real(path)).into_iter().flatten().flatten() {
                self.fill_tree(&path.join(entry.file_name()));
            }
        }
    }
}
