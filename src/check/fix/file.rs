//! A repaired file: its diff, and writing it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use similar::TextDiff;

use crate::check::excerpt::located;
use crate::trace::{BAD, BOLD, CALL, GOOD, Palette};
use crate::{Error, Result};

pub struct Rewrite {
    path: PathBuf,
    /// The path that the user sees.
    name: String,
    before: String,
    after: String,
}

impl Rewrite {
    /// `None` if nothing has changed.
    pub fn new(root: &Path, file: &str, before: &str, after: &str) -> Option<Self> {
        let (path, name) = (root.join(file), file.into());
        (before != after).then(|| Self { path, name, before: before.into(), after: after.into() })
    }

    pub fn within(self, repository: Option<&str>) -> Self {
        Self { name: located(repository, &self.name), ..self }
    }

    /// A unified diff, which `git apply` takes unless it has control characters to spell out.
    pub fn diff(&self, palette: Palette) -> String {
        let [old, new] = ["a", "b"].map(|side| format!("{side}/{}", self.name.escape_debug()));
        let diff = TextDiff::from_lines(&self.before, &self.after);
        let paint = |(index, line): (usize, &str)| {
            let text = line.trim_end_matches(['\r', '\n']);
            let style = match text.chars().next() {
                _ if index < 2 => BOLD,
                Some('+') => GOOD,
                Some('-') => BAD,
                Some('@') => CALL,
                _ => anstyle::Style::new(),
            };
            // A GitHub runner obeys `::` after white space too.
            let shown = if text.trim_start().starts_with("::") {
                text.replacen("::", r":\:", 1)
            } else {
                text.into()
            };
            palette.paint(style, shown) + &line[text.len()..]
        };
        let text = diff.unified_diff().header(&old, &new).to_string();
        text.split_inclusive('\n').enumerate().map(paint).collect()
    }

    /// Replaces the file behind any links in one move, with its mode and owner.
    pub fn write(&self) -> Result<()> {
        let write = || -> io::Result<()> {
            let real = self.path.canonicalize()?;
            match fs::read_to_string(&real)? {
                // Two links may lead to one file.
                now if now == self.after => return Ok(()),
                now if now == self.before => {}
                _ => {
                    return Err(io::Error::other(
                        "it changed during the check, so it is left alone",
                    ));
                }
            }
            let metadata = fs::metadata(&real)?;
            let mut file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
            file.write_all(self.after.as_bytes())?;
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, and others end up owning it as with any editor.
                let _ = fchown(&file, Some(metadata.uid()), Some(metadata.gid()));
            }
            file.as_file().set_permissions(metadata.permissions())?;
            file.as_file().sync_all()?;
            file.persist(&real)?;
            Ok(())
        };
        write().map_err(Error::io(&self.path))
    }
}
