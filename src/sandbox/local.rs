//! Finds the programs behind `--real` and `--stub` on this machine.

use std::fs;
use std::path::{Path, PathBuf};

use super::SessionSetup;
use super::channel::LocalPrograms;
use crate::{Error, Result};

/// Searched before `PATH`, whose first entries are often version managers that cannot work without the real home.
pub const SYSTEM_FOLDERS: [&str; 5] = ["/usr/bin", "/bin", "/usr/local/bin", "/usr/sbin", "/sbin"];

/// The programs, and what the sandbox must be allowed to read for them.
pub fn gather(setup: &SessionSetup) -> Result<(LocalPrograms, Vec<PathBuf>)> {
    let mut programs = LocalPrograms::default();
    let mut readable = Vec::new();
    for name in &setup.real {
        match find(name) {
            Some(path) => {
                readable.extend(needs(&path));
                programs.real.insert(name.clone(), path);
            }
            // It may be one of the repository's own programs.
            None if setup.repository.join(name).is_file() => {}
            None => {
                return Err(Error::Usage(format!(
                    "`{name}` cannot run for real: it is not installed here"
                )));
            }
        }
    }
    for (name, file) in &setup.stub {
        let content = fs::read(file).map_err(Error::io(file))?;
        programs.stubs.insert(name.clone(), with_real_interpreter(content, file, &mut readable)?);
    }
    Ok((programs, readable))
}

/// Whether running a program for real lets the sandbox read more than it always may.
pub fn widens(name: &str) -> bool {
    let open = ["/usr/lib", "/usr/libexec", "/usr/local/lib", "/usr/share"];
    let is_open = |path: &PathBuf| open.iter().any(|folder| path.starts_with(folder));
    find(name).is_some_and(|program| !needs(&program).iter().all(is_open))
}

pub fn is_in_system_folder(path: &Path) -> bool {
    path.file_name().is_some()
        && path.parent().is_some_and(|folder| SYSTEM_FOLDERS.iter().any(|system| folder == *system))
}

/// A program in the system's folders.
pub fn on_this_machine(name: &str) -> Option<PathBuf> {
    SYSTEM_FOLDERS.iter().map(|folder| Path::new(folder).join(name)).find(|path| path.is_file())
}

/// Whether this version of jq lacks syntax that the runner's 1.7 has.
pub fn is_old_jq(version: &str) -> bool {
    ["1.5", "1.6"].iter().any(|old| version.trim_start_matches("jq-").starts_with(old))
}

fn find(name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        // Only an executable: whatever is found becomes readable in the sandbox.
        return Path::new(name).is_absolute().then(|| which::which(name).ok()).flatten();
    }
    // The runner's `python` is Python 3, which many machines have only under the longer name.
    on_this_machine(name)
        .or_else(|| (name == "python").then(|| on_this_machine("python3")).flatten())
        .or_else(|| which::which(name).ok())
}

/// The program and the `lib` folder of its installation, but nothing else around it: that may be the user's home.
fn needs(program: &Path) -> Vec<PathBuf> {
    let resolved = fs::canonicalize(program).unwrap_or_else(|_| program.into());
    if SYSTEM_FOLDERS.iter().any(|folder| resolved.starts_with(folder)) {
        return Vec::new();
    }
    let library = resolved.ancestors().nth(2).map(|prefix| prefix.join("lib"));
    library.into_iter().chain([resolved]).collect()
}

/// A stub's `#!/usr/bin/env python3` means the real interpreter, not a fake of it.
fn with_real_interpreter(
    content: Vec<u8>,
    file: &Path,
    readable: &mut Vec<PathBuf>,
) -> Result<Vec<u8>> {
    if content.starts_with(b"\x7fELF") {
        return Ok(content);
    }
    let text = String::from_utf8_lossy(&content).replace("\r\n", "\n");
    let text = text.trim_start_matches('\u{feff}');
    let Some(script) = text.strip_prefix("#!") else {
        return Ok(format!("#!/bin/sh\n{text}").into_bytes());
    };
    let (shebang, body) = script.split_once('\n').unwrap_or((script, ""));
    let mut words =
        shebang.split_whitespace().skip_while(|word| word.ends_with("/env") || *word == "-S");
    let name = words.next().unwrap_or_default();
    let interpreter = find(name).ok_or_else(|| Error::Invalid {
        path: file.into(),
        line: 1,
        message: format!("the interpreter `{name}` is not installed here"),
    })?;
    readable.extend(needs(&interpreter));
    Ok(format!("#!{} {}\n{body}", interpreter.display(), words.collect::<Vec<_>>().join(" "))
        .into_bytes())
}
