//! Decides where a script's use of a path ends up: with the kernel, at a private copy, or at a program's stand-in.

use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::unistd::{Pid, symlinkat};

use super::super::job::Job;
use super::super::landlock::DEVICES;
use super::super::notify::{Answer, Caller, Question};
use super::super::programs::BIN;
use super::super::tree;
use super::assume::{Need, need_of_tool};
use super::decode::{Operation, PathArgument, PathCall, decode};
use super::{Files, Found, Located, emulate, is_within};
use crate::fakes::base_name;
use crate::sandbox::local::is_in_system_folder;
use crate::trace::Limit;

const STREAMS: [&str; 5] = ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
/// Tools whose walk through a folder of the host would change nothing, slowly.
const SWEEPING: [&str; 4] = ["rm", "chmod", "chown", "chgrp"];

/// Whether a path means one of the caller's descriptors or a harmless device.
pub fn is_stream(path: &Path) -> bool {
    DEVICES.iter().chain(&STREAMS).any(|stream| is_within(path, stream))
}

/// `/proc`, without the processes that are not the job's.
fn is_visible_in_proc(path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix("/proc") else { return false };
    let pid = inside.iter().next().and_then(|first| first.to_str()?.parse().ok());
    pid.is_none_or(|pid| tree::owns(Pid::from_raw(pid)))
}

impl Files<'_> {
    fn has_private_copy(&mut self, path: &Path) -> bool {
        self.system_changed
            && self
                .locate(path, false)
                .is_ok_and(|copy| copy.exists() && (copy.found != Found::Folder || !path.exists()))
    }

    /// The host's file stays where it is, and its new name becomes a link to it.
    fn link_to_host(
        &mut self,
        caller: Caller,
        path: &Path,
        to: PathArgument,
    ) -> nix::Result<Answer> {
        let to = self.locate(&caller.absolute(to.from, &caller.path(to.address)?)?, false)?;
        let to = self.prepare_change(to);
        self.has_links = true;
        let _ = self.remove_file(&to.path);
        self.entry(&to.path)
            .and_then(|(folder, name)| symlinkat(path, folder, name))
            .map(|()| Answer::Value(0))
    }

    /// The real path for `chdir`.
    pub fn folder_to_enter(&mut self, caller: Caller, named: &Path) -> nix::Result<PathBuf> {
        let path = caller.absolute(libc::AT_FDCWD, named)?;
        if named.as_os_str().is_empty()
            || is_visible_in_proc(&path)
            || self.is_hosts(&path) && path.is_dir()
        {
            return Ok(named.into());
        }
        self.locate_folder(&path).map(|folder| self.real(&folder.path))
    }

    pub fn locate_folder(&mut self, path: &Path) -> nix::Result<Located> {
        self.locate(path, true).map(|located| self.need(located, Need::Folder))
    }
}

impl Job<'_> {
    pub fn on_path_call(&mut self, question: Question) -> nix::Result<Answer> {
        let caller = question.caller;
        let PathCall { path, follow, operation } =
            decode(question.call, question.args).ok_or(Errno::ENOSYS)?;
        self.files.noticed.operations += 1;
        self.files.has_links |= matches!(operation, Operation::Symlink { .. });
        let named = if path.address == 0 { PathBuf::new() } else { caller.path(path.address)? };
        if named.as_os_str().is_empty() {
            return match operation.changes_metadata() {
                true => self.files.change_through_descriptor(caller, path.from, operation),
                false => Ok(Answer::Proceed),
            };
        }
        let sourced = self.sourced(caller, &named, operation);
        let (absolute, is_as_named) =
            (caller.absolute(path.from, sourced.unwrap_or(&named))?, sourced.is_none());
        if !self.files.is_own(&absolute)
            && let Some(answer) = self.on_host(caller, &absolute, operation)
        {
            return answer;
        }
        let mut located = self
            .files
            .locate(&absolute, follow || named.as_os_str().as_encoded_bytes().ends_with(b"/"))?;
        // A link of the script's own may lead to the host's files.
        if !located.exists()
            && located.path != absolute
            && self.files.real(&located.path) != absolute
            && let Some(answer) = self.on_host(caller, &located.path, operation)
        {
            return answer;
        }
        let is_shell_file = located.path.extension().is_some_and(|it| it == "sh" || it == "bash");
        if is_shell_file && located.found == Found::File && self.is_read_by_shell(caller, operation)
        {
            let name = self.files.script_name(&located.path);
            self.files.noticed.sourced.insert(name);
        }
        // A script that clears up after a failed write would hide the cause.
        if located.exists() && operation.may_free_space() {
            self.files.check_space();
        }
        located = match operation.writes() {
            true if located.found == Found::Folder => located,
            true => self.files.prepare_change(located),
            false => {
                let need = self.need_of(caller, &named, &located, operation);
                self.files.need(located, need)
            }
        };
        match operation {
            Operation::Rename { to, .. } | Operation::Link { to } => {
                let to = self
                    .files
                    .locate(&caller.absolute(to.from, &caller.path(to.address)?)?, false)?;
                let to = self.files.prepare_change(to);
                self.files.fill_tree(&located.path);
                self.files.fill(&to.path);
                return self.files.relink(&located, &to, operation);
            }
            Operation::Remove { folder: false } => self.files.lazy.forget_content(&located.path),
            Operation::Open { .. } if located.found == Found::Pipe && !located.direct => {
                let what = format!(
                    "opens the named pipe {}, which works only below $TMPDIR or the workspace",
                    located.path.display()
                );
                self.limit = Some(Limit::Sandbox(what));
                return Ok(Answer::Later);
            }
            Operation::MakeFolder { .. } => {}
            // `cp` and `mv` open their target folder so, and never read its entries.
            Operation::Open { flags, .. } if flags.contains(OFlag::O_PATH | OFlag::O_DIRECTORY) => {
            }
            // `du` counts blocks, which a hollow file lacks.
            _ if operation.only_looks() && !self.runs_any(caller, &["du"]) => {}
            _ => self.files.fill(&located.path),
        }
        match located.direct && is_as_named && !operation.changes_metadata() {
            true => Ok(Answer::Proceed),
            false => self.files.emulate(caller, &located.path, operation),
        }
    }

    /// The answer for a path that is the host's and has no private copy.
    fn on_host(
        &mut self,
        caller: Caller,
        path: &Path,
        operation: Operation,
    ) -> Option<nix::Result<Answer>> {
        // These lead elsewhere than their start suggests, or describe the host's network: they are private paths.
        if path.iter().any(|part| part == "..")
            || path.starts_with("/proc") && path.iter().nth(3).is_some_and(|part| part == "root")
            || path.starts_with("/proc") && path.iter().any(|part| part == "net")
        {
            return None;
        }
        if is_stream(path) {
            let descriptor = path
                .strip_prefix("/proc/self/fd")
                .ok()
                .and_then(|number| number.to_str()?.parse().ok());
            return Some(match (operation, descriptor) {
                (_, Some(descriptor)) if operation.changes_metadata() => {
                    self.files.change_through_descriptor(caller, descriptor, operation)
                }
                (Operation::Open { flags, .. }, _) => {
                    let own = self.terminal.as_ref().and_then(|it| it.reopen(caller, path, flags));
                    Ok(own.unwrap_or(Answer::Proceed))
                }
                _ if operation.only_looks() => Ok(Answer::Proceed),
                _ => Ok(Answer::Value(0)),
            });
        }
        if path == Path::new("/dev/tty") {
            return Some(Err(Errno::ENXIO));
        }
        let is_hosts = self.files.is_hosts(path);
        if let (Operation::Rename { to, .. } | Operation::Link { to }, true) =
            (operation, is_hosts && !self.files.has_private_copy(path))
        {
            return Some(self.files.link_to_host(caller, path, to));
        }
        if !is_hosts && !is_visible_in_proc(path)
            || operation.writes()
            || self.files.has_private_copy(path)
        {
            return None;
        }
        if is_in_system_folder(path)
            && let Some(name) = path.file_name().and_then(|name| name.to_str())
        {
            let found = if path.parent() == Some(Path::new(BIN)) {
                self.look_up(name)
            } else {
                self.programs.real_path(name).filter(|_| path.exists())
            };
            return match found {
                None if operation.only_looks() => Some(Err(Errno::ENOENT)),
                None => None,
                Some(_) if !operation.only_reads() => Some(Ok(Answer::Value(0))),
                // A tool that is a script, such as `gunzip`, is opened by its interpreter.
                Some(program) if program == path || !operation.only_looks() && path.exists() => {
                    Some(Ok(Answer::Proceed))
                }
                Some(program) => Some(emulate::on_stand_in(caller, &program, operation)),
            };
        }
        match operation {
            Operation::Open { flags, .. }
                if flags.contains(OFlag::O_DIRECTORY) && self.runs_any(caller, &SWEEPING) =>
            {
                self.files.make_folders(path).ok().and(None)
            }
            _ if operation.only_reads() => Some(Ok(Answer::Proceed)),
            // The runner's user has sudo, so such a change would work there.
            _ => path.symlink_metadata().is_ok().then_some(Ok(Answer::Value(0))),
        }
    }

    /// `source NAME` searches `PATH` first, where every name is a fake. It means the file in the working directory.
    fn sourced<'p>(
        &self,
        caller: Caller,
        named: &'p Path,
        operation: Operation,
    ) -> Option<&'p Path> {
        let name = named.strip_prefix(BIN).ok()?;
        (self.is_read_by_shell(caller, operation)
            && !named.exists()
            && !self.files.real(named).exists())
        .then_some(name)
    }

    fn is_read_by_shell(&self, caller: Caller, operation: Operation) -> bool {
        matches!(operation, Operation::Open { .. })
            && operation.only_reads()
            && self.programs.tool_arguments(caller).is_none()
    }

    fn runs_any(&self, caller: Caller, tools: &[&str]) -> bool {
        self.programs
            .tool_arguments(caller)
            .is_some_and(|argv| tools.contains(&base_name(&argv[0])))
    }

    fn need_of(
        &self,
        caller: Caller,
        named: &Path,
        located: &Located,
        operation: Operation,
    ) -> Need {
        if located.exists() {
            return Need::Nothing;
        }
        match (self.programs.tool_arguments(caller), operation) {
            (Some(argv), _) => need_of_tool(argv, &self.files.plain(&named.to_string_lossy())),
            // glibc opens its own optional files with O_CLOEXEC, and a glob opens folders.
            (None, Operation::Open { flags, .. })
                if !flags.intersects(OFlag::O_CLOEXEC | OFlag::O_DIRECTORY) =>
            {
                Need::Script
            }
            (None, _) => Need::Nothing,
        }
    }
}
