//! The kernel's own guard on files: whatever slips past the worker's redirection meets this.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope, path_beneath_rules,
};

/// What programs need in order to run. All of `/usr` would be too much: containers keep checkouts in `/usr/src`.
pub const SYSTEM: [&str; 16] = [
    "/lib",
    "/usr/lib",
    "/etc/ld.so.cache",
    "/etc/ld.so.preload",
    "/usr/share",
    "/lib64",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/local/lib",
    "/etc/alternatives",
    "/sys/devices/system/cpu",
    "/usr/bin",
    "/bin",
    "/usr/local/bin",
    "/usr/sbin",
    "/sbin",
];

pub const DEVICES: [&str; 5] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// Allows writing below `root` and reading `readable`.
pub struct Rules(RulesetCreated);

impl Rules {
    pub fn new(root: &Path, readable: &[PathBuf]) -> io::Result<Self> {
        ruleset(root, readable).map(Self).map_err(io::Error::other)
    }

    /// Confines the calling thread, and all that it starts.
    pub fn enforce(self) -> io::Result<()> {
        match self.0.restrict_self().map_err(io::Error::other)?.ruleset {
            RulesetStatus::NotEnforced => Err(io::Error::other(
                "this kernel has no Landlock (Linux 5.14 or later, with `landlock` among its security modules); \
             for scripts that you would run by hand, pass --sandbox off",
            )),
            _ => Ok(()),
        }
    }
}

fn ruleset(root: &Path, readable: &[PathBuf]) -> Result<RulesetCreated, RulesetError> {
    let abi = ABI::V6;
    Ruleset::default()
        .handle_access(AccessFs::from_all(abi))?
        .handle_access(AccessNet::from_all(abi))?
        .scope(Scope::from_all(abi))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(["/proc"], AccessFs::ReadFile | AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(
            DEVICES,
            AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::IoctlDev,
        ))?
        .add_rules(path_beneath_rules([root], AccessFs::from_all(abi)))
}
