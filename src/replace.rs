//! Writing a file of the user's, so that a reader sees the old text or the new and never a part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Creates the file, or replaces the one behind any links and keeps its mode and owner.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    // Made as any other file is, since a temporary one is for its owner's eyes only.
    let create = |path: &Path| File::create_new(path);
    let mut new = tempfile::Builder::new().make_in(path.with_file_name(""), create)?;
    if let Ok(old) = fs::metadata(&path) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and others end up owning it as with any editor.
            let _ = fchown(&new, Some(old.uid()), Some(old.gid()));
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
