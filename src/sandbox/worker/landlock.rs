//! The kernel's own guard on files: whatever slips past the worker's redirection meets this.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    RulesetStatus, Scope, path_beneath_rules,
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

/// Confines the calling thread, and all that it starts, to writing below `root` and reading `readable`.
pub fn confine(root: &Path, readable: &[PathBuf]) -> io::Result<()> {
    match restrict(root, readable).map_err(io::Error::other)? {
        RulesetStatus::NotEnforced => Err(io::Error::other(
            "this kernel has no Landlock (Linux 5.14 or later, with `landlock` among its security modules); \
             for scripts that you would run by hand, pass --sandbox off",
        )),
        _ => Ok(()),
    }
}

fn restrict(root: &Path, readable: &[PathBuf]) -> Result<RulesetStatus, RulesetError> {
    let abi = ABI::V6;
    let status = Ruleset::default()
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
        .add_rules(path_beneath_rules([root], AccessFs::from_all(abi)))?
        .restrict_self()?;
    Ok(status.ruleset)
}
