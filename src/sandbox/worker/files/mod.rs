//! The file system that a script sees.
//!
//! Apart from the system's programs and libraries, which it may read, every path stands for one below the worker's
//! root. Paths in this module are written as on the runner unless they are called real.

mod assume;
mod decode;
mod emulate;
mod lazy;
mod redirect;
mod seeds;

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, open, openat2, readlink};
use nix::sys::stat::{Mode, SFlag, lstat, mkdirat};
use nix::unistd::{UnlinkatFlags, unlinkat};

pub use self::decode::PATH_CALLS;
use self::lazy::Lazy;
use super::Machine;
use crate::sandbox::SessionSetup;
use crate::sandbox::local::is_in_system_folder;
use crate::trace::Limit;

const MAX_LINKS: u32 = 40;
/// Enough of a file to tell a script, a binary and a placeholder apart.
const START_LENGTH: u64 = 512;

pub struct Files<'a> {
    machine: &'a Machine<'a>,
    root: &'a Path,
    root_text: String,
    root_folder: OwnedFd,
    workspace: PathBuf,
    lazy: Lazy,
    /// Seeds that have been planted, and so stay gone if the script removes them.
    planted: HashSet<PathBuf>,
    checkouts: Vec<PathBuf>,
    /// Whether a private copy may now hide one of the host's files.
    system_changed: bool,
    has_links: bool,
    assume_files: bool,
    /// Names that a failed call was given. Their absence may be that failure's doing.
    lost_names: HashSet<OsString>,
    assumed: HashSet<PathBuf>,
    faked_programs: HashSet<PathBuf>,
    pub noticed: Noticed,
}

/// What has happened to files since a launch last ended.
#[derive(Default)]
pub struct Noticed {
    pub missing: BTreeSet<String>,
    pub assumed: BTreeSet<String>,
    pub system_writes: BTreeSet<String>,
    pub sourced: BTreeSet<String>,
    pub handicap: Option<Limit>,
    pub operations: u64,
    /// Whether the file system was seen to be full, so that a write may have failed.
    pub was_full: bool,
}

/// A path with its links resolved.
#[derive(Clone)]
pub struct Located {
    pub path: PathBuf,
    /// Whether the kernel, given the original path, arrives at the same place.
    pub direct: bool,
    pub found: Found,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    File,
    Folder,
    Pipe,
    Link,
    /// Its folder is there, but it is not.
    Absent,
    NoFolder,
}

impl Located {
    pub fn exists(&self) -> bool {
        !matches!(self.found, Found::Absent | Found::NoFolder)
    }
}

/// `Path::starts_with` by bytes, which is several times faster. A doubled slash only takes the slower way round.
fn is_within(path: &Path, folder: impl AsRef<Path>) -> bool {
    let rest = path
        .as_os_str()
        .as_encoded_bytes()
        .strip_prefix(folder.as_ref().as_os_str().as_encoded_bytes());
    matches!(rest, Some([] | [b'/', ..]))
}

/// The components in reverse, to be popped.
fn stack_of(path: &Path) -> impl Iterator<Item = OsString> {
    let named = path
        .components()
        .rev()
        .filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    named.map(|part| part.as_os_str().to_owned())
}

impl<'a> Files<'a> {
    pub(super) fn new(machine: &'a Machine<'a>, setup: &SessionSetup) -> io::Result<Self> {
        let root = machine.scratch.root();
        let mut files = Self {
            machine,
            root,
            root_text: root.to_string_lossy().into(),
            root_folder: open(root, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty())?,
            workspace: PathBuf::from(&setup.workspace),
            lazy: Lazy::default(),
            planted: HashSet::new(),
            checkouts: Vec::new(),
            system_changed: false,
            has_links: false,
            assume_files: setup.assume_files,
            lost_names: HashSet::new(),
            assumed: HashSet::new(),
            faked_programs: HashSet::new(),
            noticed: Noticed::default(),
        };
        files.make_folders(setup.workspace.as_ref())?;
        Ok(files)
    }

    pub fn real(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// `text`, with real paths written as on the runner.
    pub fn plain(&self, text: &str) -> String {
        text.replace(&self.root_text, "")
    }

    /// A path for the trace: relative to the workspace where it is in it.
    pub fn display(&self, path: &Path) -> String {
        path.strip_prefix(&self.workspace).unwrap_or(path).to_string_lossy().into()
    }

    /// A script's path for the trace: the one that it has in the repository, wherever that is checked out.
    pub fn script_name(&self, path: &Path) -> String {
        let mut whole = PathBuf::new();
        for part in self.workspace.join(path).components() {
            match part {
                Component::ParentDir => drop(whole.pop()),
                _ => whole.push(part),
            }
        }
        let within = self.checkouts.iter().filter_map(|folder| whole.strip_prefix(folder).ok());
        self.display(within.min_by_key(|it| it.as_os_str().len()).unwrap_or(&whole))
    }

    /// The name of a sourced file, which bash knows by the path that it was given in some folder.
    pub fn sourced_name(&self, source: &str) -> String {
        let name = self.script_name(source.as_ref());
        let is_it = |known: &&String| Path::new(known).ends_with(&name);
        let known =
            self.noticed.sourced.get(&name).or_else(|| self.noticed.sourced.iter().find(is_it));
        known.cloned().unwrap_or(name)
    }

    /// Whether the file that a shell is reading is another than the script among its arguments.
    pub fn is_sourced(&self, source: &str, argv: &[String]) -> bool {
        source.contains(['/', '.']) && argv.iter().all(|argument| self.plain(argument) != source)
    }

    pub fn check_space(&mut self) {
        self.noticed.was_full |= self.machine.scratch.is_full();
    }

    pub fn is_own(&self, real: &Path) -> bool {
        is_within(real, self.root)
    }

    /// Whether scripts may read this path of the host.
    pub fn is_hosts(&self, path: &Path) -> bool {
        self.machine.readable.iter().any(|readable| is_within(path, readable))
    }

    /// Walks an absolute path, in either form, and brings into being what is owed along it.
    pub fn locate(&mut self, path: &Path, follow_last: bool) -> nix::Result<Located> {
        if let Some(located) = self.locate_plainly(path) {
            return Ok(located);
        }
        let (mut rest, mut direct): (Vec<OsString>, bool) = match path.strip_prefix(self.root) {
            Ok(inside) => (stack_of(inside).collect(), true),
            Err(_) => (stack_of(path).collect(), false),
        };
        let (mut at, mut found, mut links) = (PathBuf::from("/"), Found::Folder, 0);
        while let Some(name) = rest.pop() {
            if found == Found::File && self.assumed.remove(&at) {
                self.make_assumed_folder(&at)?;
            } else if matches!(found, Found::File | Found::Pipe) {
                return Err(Errno::ENOTDIR);
            }
            if name == ".." {
                direct &= at.pop();
                found = if found == Found::Folder {
                    found
                } else {
                    self.kind_of(&at).unwrap_or(Found::NoFolder)
                };
                continue;
            }
            at.push(name);
            if at == self.root {
                (at, found, direct) = (PathBuf::from("/"), Found::Folder, false);
                continue;
            }
            found = if matches!(found, Found::Absent | Found::NoFolder) {
                Found::NoFolder
            } else {
                self.bring(&at)
            };
            if found == Found::Link && (follow_last || !rest.is_empty()) {
                links += 1;
                let target = PathBuf::from(if links > MAX_LINKS {
                    Err(Errno::ELOOP)
                } else {
                    readlink(&self.real(&at))
                }?);
                at.pop();
                if target.is_absolute() {
                    (at, direct) = (PathBuf::from("/"), direct && self.is_own(&target));
                }
                rest.extend(stack_of(target.strip_prefix(self.root).unwrap_or(&target)));
                found = Found::Folder;
            }
        }
        Ok(Located { path: at, direct, found })
    }

    /// Like `locate`, but while the system's folders have no private file it does not look in them.
    pub fn locate_program(&mut self, path: &Path) -> nix::Result<Located> {
        match !self.system_changed && is_in_system_folder(path) {
            true => Ok(Located { path: path.into(), direct: false, found: Found::Absent }),
            false => self.locate(path, true),
        }
    }

    /// Until there are links, a path whose folder exists needs no walk on the disk.
    fn locate_plainly(&mut self, path: &Path) -> Option<Located> {
        let inside = path.strip_prefix(self.root);
        let (direct, inside) = (inside.is_ok(), inside.or(path.strip_prefix("/")).ok()?);
        let mut at = PathBuf::from("/");
        // Each name that is brought in may be the first link.
        for part in inside.components() {
            at.push(matches!(part, Component::Normal(_) if !self.has_links).then_some(part)?);
            self.bring_owed(&at);
        }
        (!self.has_links && !is_within(&at, self.root)).then_some(())?;
        let found = self.kind_of(&at).or_else(|| {
            let has_folder = self.kind_of(at.parent()?) == Some(Found::Folder);
            has_folder.then(|| self.plant(&at).unwrap_or(Found::Absent))
        })?;
        Some(Located { path: at, direct, found })
    }

    fn kind_of(&self, path: &Path) -> Option<Found> {
        Some(
            match SFlag::from_bits_truncate(
                lstat(&self.real(path)).ok()?.st_mode & SFlag::S_IFMT.bits(),
            ) {
                SFlag::S_IFDIR => Found::Folder,
                SFlag::S_IFLNK => Found::Link,
                SFlag::S_IFIFO => Found::Pipe,
                _ => Found::File,
            },
        )
    }

    fn bring(&mut self, path: &Path) -> Found {
        self.bring_owed(path);
        self.kind_of(path).or_else(|| self.plant(path)).unwrap_or(Found::Absent)
    }

    /// Opens a located path. No link is followed, so a script that swaps one in meanwhile cannot lead the worker out.
    fn open(&self, path: &Path, flags: OFlag, mode: u32) -> nix::Result<OwnedFd> {
        let mode = Mode::from_bits_truncate(
            if flags.contains(OFlag::O_CREAT) || flags.contains(OFlag::O_TMPFILE) {
                mode
            } else {
                0
            },
        );
        let confined = ResolveFlag::RESOLVE_IN_ROOT | ResolveFlag::RESOLVE_NO_SYMLINKS;
        openat2(
            &self.root_folder,
            path,
            OpenHow::new().flags(flags | OFlag::O_CLOEXEC).mode(mode).resolve(confined),
        )
    }

    /// The folder of a located path, and its name there.
    fn entry<'p>(&self, path: &'p Path) -> nix::Result<(OwnedFd, &'p std::ffi::OsStr)> {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::EBUSY)?;
        Ok((self.open(folder, OFlag::O_PATH | OFlag::O_DIRECTORY, 0)?, name))
    }

    fn make_folder(&self, path: &Path) -> nix::Result<()> {
        self.entry(path)
            .and_then(|(folder, name)| mkdirat(folder, name, Mode::from_bits_truncate(0o755)))
    }

    fn create(&self, path: &Path, how: OFlag, mode: u32) -> nix::Result<File> {
        self.open(path, OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_NONBLOCK | how, mode)
            .map(File::from)
    }

    fn remove_file(&self, path: &Path) -> nix::Result<()> {
        self.entry(path)
            .and_then(|(folder, name)| unlinkat(folder, name, UnlinkatFlags::NoRemoveDir))
    }

    /// Gives the path with its links resolved.
    pub fn make_folders(&mut self, path: &Path) -> io::Result<PathBuf> {
        let Located { path, found, .. } = self.locate(path, true)?;
        match found {
            Found::Absent => self.make_folder(&path)?,
            Found::NoFolder => {
                let absent: Vec<&Path> =
                    path.ancestors().take_while(|folder| self.kind_of(folder).is_none()).collect();
                absent.into_iter().rev().try_for_each(|folder| self.make_folder(folder))?
            }
            _ => {}
        }
        Ok(path)
    }

    pub fn write_with_parents(&mut self, path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
        let located = self.locate(path, true)?;
        if let (Found::NoFolder, Some(folder)) = (located.found, located.path.parent()) {
            self.make_folders(folder)?;
        }
        self.system_changed |= !assume::is_jobs_own(&located.path);
        self.lazy.forget_content(&located.path);
        self.create(&located.path, OFlag::O_TRUNC, mode)?.write_all(content)
    }

    /// At most `limit` bytes of a regular file.
    fn read(&mut self, located: &Located, limit: u64) -> Option<Vec<u8>> {
        (located.found == Found::File).then(|| self.fill(&located.path))?;
        let file =
            File::from(self.open(&located.path, OFlag::O_RDONLY | OFlag::O_NONBLOCK, 0).ok()?);
        let mut content = Vec::new();
        file.take(limit).read_to_end(&mut content).ok().map(|_| content)
    }

    /// The real path of a regular file, and its first bytes. An assumed file counts as empty.
    pub fn start_of_file(&mut self, path: &Path) -> Option<(PathBuf, Vec<u8>)> {
        self.locate(path, true).ok().and_then(|located| self.start_of(&located))
    }

    pub fn start_of(&mut self, located: &Located) -> Option<(PathBuf, Vec<u8>)> {
        let start = self
            .read(located, if self.assumed.contains(&located.path) { 0 } else { START_LENGTH })?;
        Some((self.real(&located.path), start))
    }

    /// Takes a command file's text away.
    pub fn collect(&mut self, path: &Path) -> String {
        if self.lazy.withdraw(self.plain(&path.to_string_lossy()).as_ref()) {
            return String::new();
        }
        let Ok(located) = self.locate(path, true) else { return String::new() };
        let content = self.read(&located, u64::MAX).unwrap_or_default();
        let _ = self.remove_file(&located.path);
        String::from_utf8_lossy(&content).into_owned()
    }

    pub fn exists(&mut self, path: &Path) -> bool {
        self.locate(path, true).is_ok_and(|located| located.exists())
    }

    pub fn has_entries(&mut self, path: &Path) -> bool {
        let Ok(Located { path, found: Found::Folder, .. }) = self.locate(path, true) else {
            return false;
        };
        self.fill(&path);
        std::fs::read_dir(self.real(&path)).is_ok_and(|mut entries| entries.next().is_some())
    }

    pub fn in_repository(&mut self, folder: &Path) -> bool {
        let Ok(Located { path, .. }) = self.locate(folder, true) else { return false };
        path.ancestors().any(|top| {
            self.checkouts.iter().any(|checkout| checkout == top)
                || self.kind_of(&top.join(".git")).is_some()
        })
    }

    pub fn read_if_there(&mut self, path: &Path) -> Option<Vec<u8>> {
        self.locate(path, true).ok().and_then(|located| self.read(&located, u64::MAX))
    }

    pub fn read_for_fake(&mut self, path: &Path) -> Option<Vec<u8>> {
        let located = self.locate(path, true).ok()?;
        let located = self.need(located, assume::Need::File);
        self.read(&located, u64::MAX)
    }

    pub fn can_write(&mut self, path: &Path) -> bool {
        redirect::is_stream(path)
            || self.locate(path, true).is_ok_and(|located| {
                matches!(self.prepare_change(located).found, Found::File | Found::Absent)
            })
    }

    pub fn write_for_fake(&mut self, path: &Path, content: &[u8], append: bool) -> io::Result<()> {
        if redirect::is_stream(path) {
            return Ok(());
        }
        let located = self.locate(path, true)?;
        let Located { path, .. } = self.prepare_change(located);
        self.fill(&path);
        self.create(&path, if append { OFlag::O_APPEND } else { OFlag::O_TRUNC }, 0o644)?
            .write_all(content)
    }
}
