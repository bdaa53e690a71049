//! The worker's folder: the relay, the shim, and the tree that stands for `/`.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::sys::statvfs::{FsFlags, Statvfs, statvfs};

use crate::trace::Sandbox;

/// Where the full level mounts a file system of its own.
pub const PRIVATE_MOUNT: &str = "/dev/shm";

const RELAY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/relay"));
const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim.so"));

/// With less room than this, a file system counts as full.
const LEAST_ROOM: u64 = 1 << 20;

pub struct Scratch {
    base: PathBuf,
    root: PathBuf,
}

impl Scratch {
    pub fn create(level: Sandbox) -> io::Result<Self> {
        if level == Sandbox::Full {
            return Self::fill(Path::new(PRIVATE_MOUNT).join("stepdrill"));
        }
        let mut refusals = Vec::new();
        for parent in [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), PRIVATE_MOUNT.into()]
        {
            match Self::create_in(&parent) {
                Ok(scratch) => return Ok(scratch),
                Err(error) => refusals.push(format!("{}: {error}", parent.display())),
            }
        }
        Err(io::Error::other(format!(
            "no usable temporary folder; set TMPDIR to one ({})",
            refusals.join("; ")
        )))
    }

    fn create_in(parent: &Path) -> io::Result<Self> {
        let parent = parent.canonicalize()?;
        let space = statvfs(&parent)?;
        if is_full(&space) {
            return Err(io::Error::other("it is full"));
        }
        if space.flags().contains(FsFlags::ST_NOEXEC) {
            return Err(io::Error::other("it is mounted noexec"));
        }
        // The runner's paths have no such characters, and LD_PRELOAD cannot hold some of them.
        if !parent
            .to_string_lossy()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
        {
            return Err(io::Error::other("its name would need quoting"));
        }
        let private = Permissions::from_mode(0o700);
        Self::fill(
            tempfile::Builder::new()
                .prefix("stepdrill-")
                .permissions(private)
                .tempdir_in(parent)?
                .keep(),
        )
    }

    fn fill(base: PathBuf) -> io::Result<Self> {
        let scratch = Self { root: base.join("root"), base };
        fs::create_dir_all(&scratch.root)?;
        for (path, content) in [(scratch.relay(), RELAY), (scratch.shim(), SHIM)] {
            OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o555)
                .open(path)?
                .write_all(content)?;
        }
        Ok(scratch)
    }

    pub fn base(&self) -> &Path {
        &self.base
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn relay(&self) -> PathBuf {
        self.base.join("relay")
    }

    pub fn shim(&self) -> PathBuf {
        self.base.join("shim.so")
    }

    pub fn is_full(&self) -> bool {
        statvfs(&self.root).is_ok_and(|space| is_full(&space))
    }

    /// Empties the root. The folder itself stays, since Landlock's rule is tied to it. No script may be alive.
    pub fn wipe(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.root)? {
            let entry = entry?;
            if !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path())?;
            } else if fs::remove_dir_all(entry.path()).is_err() {
                unlock(&entry.path())?;
                fs::remove_dir_all(entry.path())?;
            }
        }
        Ok(())
    }
}

/// A file system that does not count its blocks, or its files, reports a total of zero.
fn is_full(space: &Statvfs) -> bool {
    space.blocks() > 0 && space.blocks_available() * space.fragment_size() < LEAST_ROOM
        || space.files() > 0 && space.files_available() == 0
}

/// A script may have left folders that even their owner cannot enter.
fn unlock(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    let folders = fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.into_iter().try_for_each(|entry| unlock(&entry.path()))
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.wipe();
        let _ = fs::remove_dir_all(&self.base);
    }
}
