//! File operations that the worker carries out for a script, on the private copy.

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{
    AT_FDCWD, AtFlags, FcntlArg, OFlag, RenameFlags, fcntl, open, readlink, readlinkat, renameat2,
};
use nix::sys::stat::{
    FchmodatFlags, Mode, SFlag, UtimensatFlags, fchmodat, mkdirat, mknodat, utimensat,
};
use nix::sys::time::TimeSpec;
use nix::unistd::{AccessFlags, UnlinkatFlags, access, linkat, symlinkat, unlinkat};

use super::super::notify::{Answer, Caller};
use super::decode::Operation;
use super::{Files, Located};

const DONE: Answer = Answer::Value(0);

/// Reaches exactly the file that the descriptor is open on.
fn path_of(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Setuid and setgid mean nothing here, and must not outlive a drill that is killed.
fn permissions(mode: u32) -> Mode {
    Mode::from_bits_truncate(mode & 0o1777)
}

/// The mode of a new file, under the caller's umask.
fn masked(caller: Caller, mode: u32) -> Mode {
    let status = std::fs::read_to_string(format!("/proc/{}/status", caller.0)).unwrap_or_default();
    let umask = status
        .lines()
        .find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok());
    permissions(mode & !umask.unwrap_or(0))
}

/// Looks at or reads a program of the host in place of the one named.
pub fn on_stand_in(caller: Caller, program: &Path, operation: Operation) -> nix::Result<Answer> {
    let file = open(program, OFlag::O_RDONLY | OFlag::O_CLOEXEC, Mode::empty())?;
    match operation {
        Operation::Open { flags, .. } => {
            Ok(Answer::Descriptor { file, close_on_exec: flags.contains(OFlag::O_CLOEXEC) })
        }
        Operation::ReadLink { .. } => Err(Errno::EINVAL),
        _ => on_file(caller, &file, operation),
    }
}

/// The operations that need only the file, not its name.
fn on_file(caller: Caller, file: &OwnedFd, operation: Operation) -> nix::Result<Answer> {
    let descriptor = file.as_raw_fd();
    match operation {
        Operation::Stat { into } => {
            // SAFETY: `fstat` writes at most one `stat`.
            copy_out(caller, into, |status| unsafe { libc::fstat(descriptor, status) })?
        }
        // SAFETY: `statx` writes at most one `statx`, and the path is a C string.
        Operation::Statx { mask, into } => copy_out(caller, into, |status| unsafe {
            libc::statx(descriptor, c"".as_ptr(), libc::AT_EMPTY_PATH, mask, status)
        })?,
        Operation::Access { mode } => {
            access(&path_of(file), AccessFlags::from_bits_truncate(mode))?
        }
        Operation::ReadLink { into, size } => {
            let target = readlinkat(file, "").map_err(|_| Errno::EINVAL)?;
            let target = &target.as_bytes()[..target.len().min(size as usize)];
            return caller.write(into, target).map(|()| Answer::Value(target.len() as i64));
        }
        Operation::Chmod { mode } => {
            fchmodat(AT_FDCWD, &path_of(file), permissions(mode), FchmodatFlags::FollowSymlink)?
        }
        Operation::SetTimes { times } => {
            let now = libc::UTIME_NOW as u64;
            let words = if times == 0 { [0, now, 0, now] } else { caller.words(times)? };
            let [accessed, modified] =
                [0, 2].map(|at| TimeSpec::new(words[at] as i64, words[at + 1] as i64));
            utimensat(
                AT_FDCWD,
                &path_of(file),
                &accessed,
                &modified,
                UtimensatFlags::FollowSymlink,
            )?;
        }
        // A drill has one user, so a change of owner is taken as done.
        _ => {}
    }
    Ok(DONE)
}

/// Has `fill` write a C structure, and copies its bytes to the caller.
fn copy_out<T>(caller: Caller, into: u64, fill: impl FnOnce(*mut T) -> i32) -> nix::Result<()> {
    let mut value = MaybeUninit::<T>::zeroed();
    Errno::result(fill(value.as_mut_ptr()))?;
    // SAFETY: every byte was zeroed or written by the kernel.
    caller.write(into, unsafe { std::slice::from_raw_parts(value.as_ptr().cast(), size_of::<T>()) })
}

impl Files<'_> {
    pub(super) fn emulate(
        &self,
        caller: Caller,
        path: &Path,
        operation: Operation,
    ) -> nix::Result<Answer> {
        let is_root = path.parent().is_none();
        match operation {
            Operation::Open { flags, mode } => {
                // The kernel cannot pass on an O_PATH descriptor, and the worker must never wait in an open.
                let file = self.open(
                    path,
                    flags.difference(OFlag::O_PATH) | OFlag::O_NONBLOCK,
                    if flags.contains(OFlag::O_CREAT) { masked(caller, mode).bits() } else { mode },
                )?;
                fcntl(&file, FcntlArg::F_SETFL(flags))?;
                return Ok(Answer::Descriptor {
                    file,
                    close_on_exec: flags.contains(OFlag::O_CLOEXEC),
                });
            }
            Operation::MakeFolder { .. } if is_root => return Err(Errno::EEXIST),
            _ if is_root && operation.changes_metadata() => {}
            Operation::MakeFolder { mode } => self
                .entry(path)
                .and_then(|(folder, name)| mkdirat(folder, name, masked(caller, mode)))?,
            Operation::MakeNode { mode } if mode & libc::S_IFMT == libc::S_IFIFO => {
                self.entry(path).and_then(|(folder, name)| {
                    mknodat(folder, name, SFlag::S_IFIFO, masked(caller, mode), 0)
                })?;
            }
            Operation::MakeNode { .. } => drop(self.create(path, OFlag::O_EXCL, 0o644)?),
            Operation::Symlink { target } => self
                .entry(path)
                .and_then(|(folder, name)| symlinkat(&caller.path(target)?, folder, name))?,
            Operation::Remove { folder } => {
                let kind =
                    if folder { UnlinkatFlags::RemoveDir } else { UnlinkatFlags::NoRemoveDir };
                self.entry(path).and_then(|(folder, name)| unlinkat(folder, name, kind))?;
            }
            _ => {
                return on_file(
                    caller,
                    &self.open(path, OFlag::O_PATH | OFlag::O_NOFOLLOW, 0)?,
                    operation,
                );
            }
        }
        Ok(DONE)
    }

    /// A rename or a hard link.
    pub(super) fn relink(
        &self,
        from: &Located,
        to: &Located,
        operation: Operation,
    ) -> nix::Result<Answer> {
        let ((old_folder, old_name), (new_folder, new_name)) =
            (self.entry(&from.path)?, self.entry(&to.path)?);
        match operation {
            Operation::Rename { flags, .. } => renameat2(
                old_folder,
                old_name,
                new_folder,
                new_name,
                RenameFlags::from_bits_truncate(flags),
            ),
            _ => linkat(old_folder, old_name, new_folder, new_name, AtFlags::empty()),
        }
        .map(|()| DONE)
    }

    /// `fchmod` and its kin work through a descriptor opened only for reading, so the file may be the host's.
    pub(super) fn change_through_descriptor(
        &self,
        caller: Caller,
        descriptor: i32,
        operation: Operation,
    ) -> nix::Result<Answer> {
        let file =
            open(&caller.link_to(descriptor), OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty())
                .map_err(|_| Errno::EBADF)?;
        let real = PathBuf::from(readlink(&path_of(&file))?);
        if self.is_own(&real) && real != self.root {
            on_file(caller, &file, operation)
        } else {
            Ok(DONE)
        }
    }
}
