//! Files that a script needs and nothing has made. Fakes build nothing, so on request these are assumed to exist.

use std::io::Write;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::OFlag;

use super::{Files, Found, Located};
use crate::fakes::base_name;
use crate::sandbox::HOME;
use crate::trace::Limit;

const MAX_NOTICED: usize = 200;
/// Tools that look at a path to learn whether it is there.
const PROBING: [&str; 10] =
    ["mkdir", "touch", "test", "[", "mktemp", "tee", "which", "realpath", "readlink", "ln"];
const COPYING: [&str; 3] = ["cp", "mv", "install"];
const LISTING: [&str; 4] = ["find", "ls", "du", "rmdir"];

/// What a use of a path takes for granted.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// It only asks, as `[ -f x ]` does.
    Nothing,
    File,
    /// A file that a shell reads, and may run.
    Script,
    Folder,
}

/// What a tool that was given `named` as an argument takes for granted about it.
pub fn need_of_tool(argv: &[String], named: &str) -> Need {
    let Some((program, arguments)) = argv.split_first() else { return Need::Nothing };
    let program = base_name(program);
    let has_flag = |letter| {
        arguments
            .iter()
            .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
    };
    let is_named = |word: &String| word.trim_end_matches('/') == named.trim_end_matches('/');
    if !arguments.iter().any(is_named)
        || PROBING.contains(&program)
        || program == "rm" && has_flag('f')
    {
        return Need::Nothing;
    }
    if COPYING.contains(&program) && arguments.last().is_some_and(is_named) {
        let operands = arguments.iter().filter(|word| !word.starts_with('-')).count();
        return if named.ends_with('/') || operands > 2 && program != "install" {
            Need::Folder
        } else {
            Need::Nothing
        };
    }
    let is_recursive = LISTING.contains(&program)
        || has_flag('R')
        || has_flag('r') && ["cp", "rm", "grep"].contains(&program);
    if named.ends_with('/') || is_recursive && Path::new(named).extension().is_none() {
        Need::Folder
    } else {
        Need::File
    }
}

/// Outside these, a hosted runner has much that a drill lacks.
pub fn is_jobs_own(path: &Path) -> bool {
    path.starts_with(HOME) || path.starts_with("/tmp")
}

impl Files<'_> {
    pub fn never_assume(&mut self, arguments: &[String]) {
        // The `build` of `yarn build` names no file.
        let is_subcommand = |word: &&String| !word.starts_with('-') && !word.contains(['/', '.']);
        let names = arguments
            .iter()
            .skip_while(is_subcommand)
            .filter_map(|word| Path::new(word.split('?').next()?.rsplit('=').next()?).file_name());
        self.lost_names.extend(names.map(Into::into));
    }

    fn is_lost(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.lost_names.contains(name))
    }

    /// Takes note of a path that is not there, and creates it if files are assumed.
    pub(super) fn need(&mut self, located: Located, need: Need) -> Located {
        let path = &located.path;
        if need == Need::Folder
            && located.found == Found::File
            && self.assumed.remove(path)
            && self.make_assumed_folder(path).is_ok()
        {
            return Located { found: Found::Folder, ..located };
        }
        if located.exists() {
            return located;
        }
        if self.assume_files
            && need != Need::Nothing
            && !self.is_lost(path)
            && let Some(found) = self.assume(path, need)
        {
            return Located { found, ..located };
        }
        if need != Need::Nothing && self.lazy.is_withheld(path) || self.lazy.is_left_out(path) {
            self.noticed.handicap = Some(Limit::Withheld(self.display(path)));
        }
        if self.noticed.missing.len() < MAX_NOTICED && path.starts_with(&self.workspace) {
            self.noticed.missing.insert(self.display(path));
        }
        located
    }

    fn assume(&mut self, path: &Path, need: Need) -> Option<Found> {
        let shown = self.display(path);
        self.system_changed |= !is_jobs_own(path);
        if need == Need::Folder {
            self.make_folders(path).ok()?;
            self.noticed.assumed.insert(format!("{shown}/"));
            return Some(Found::Folder);
        }
        // A version, a count or a name: most of what scripts read from a file can be `1`.
        let content = match path.extension().and_then(|extension| extension.to_str()) {
            Some("json") => "{}\n",
            Some("gz" | "tgz" | "tar" | "zip" | "xz" | "zst" | "bz2") => crate::fakes::PLACEHOLDER,
            _ if need == Need::Script => "",
            _ => "1\n",
        };
        self.make_folders(path.parent()?).ok()?;
        self.create(path, OFlag::O_EXCL, 0o755).ok()?.write_all(content.as_bytes()).ok()?;
        self.assumed.insert(path.into());
        self.noticed.assumed.insert(shown);
        Some(Found::File)
    }

    /// What was assumed to be a file has turned out to be a folder.
    pub(super) fn make_assumed_folder(&mut self, path: &Path) -> nix::Result<()> {
        self.remove_file(path).and_then(|()| self.make_folder(path))
    }

    /// Before something is written at a path: gives it a folder, where a runner would have one or one is assumed.
    pub(super) fn prepare_change(&mut self, located: Located) -> Located {
        self.assumed.remove(&located.path);
        if !is_jobs_own(&located.path) {
            self.system_changed = true;
            if self.noticed.system_writes.len() < MAX_NOTICED
                && !self.root.starts_with(&located.path)
            {
                self.noticed.system_writes.insert(self.display(&located.path));
            }
        }
        let (Found::NoFolder, Some(folder)) = (located.found, located.path.parent()) else {
            return located;
        };
        let has_folder = match is_jobs_own(folder) {
            true => self.need(Located { path: folder.into(), ..located }, Need::Folder).exists(),
            false => self.make_folders(folder).is_ok(),
        };
        Located { found: if has_folder { Found::Absent } else { Found::NoFolder }, ..located }
    }

    /// A program that is not there is faked, unless the call that should have fetched it failed.
    pub fn note_absent_program(&mut self, located: &Located) -> nix::Result<()> {
        if self.is_lost(&located.path) && !self.faked_programs.contains(&located.path) {
            return Err(Errno::ENOENT);
        }
        self.faked_programs.insert(located.path.clone());
        Ok(())
    }
}
