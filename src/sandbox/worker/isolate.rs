//! What the worker does to itself: giving up root, entering namespaces and setting the limits that scripts inherit.

use std::{fs, io};

use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::personality::{self, Persona};
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::stat::{Mode, umask};
use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, Gid, Uid, chdir, fork, setgroups, setresgid, setresuid};

use super::scratch::PRIVATE_MOUNT;
use super::while_doing;
use crate::trace::Sandbox;

const NOBODY: u32 = 65534;
/// The id of the user `runner` on GitHub's images.
const RUNNER: u32 = 1001;
const MAX_FILE_SIZE: u64 = 256 << 20;
const MAX_MEMORY: u64 = 2 << 30;

/// A refusal that asking again would not change.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct NoNamespaces(io::Error);

/// Must be called while the process has one thread.
pub fn enter(level: Sandbox) -> io::Result<()> {
    chdir("/")?;
    give_up_root()?;
    if level == Sandbox::Full {
        enter_namespaces().map_err(refusal)?;
    }
    // Keeps scripts, which run as the same user, out of this process's memory and descriptors.
    prctl::set_dumpable(false)?;
    prctl::set_child_subreaper(true)?;
    prctl::set_timerslack(1000)?;
    umask(Mode::from_bits_truncate(0o022));
    for ignored in [Signal::SIGPIPE, Signal::SIGXFSZ] {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { signal(ignored, SigHandler::SigIgn) }?;
    }
    // Each fails only where the user's own limit is lower already.
    for (resource, limit) in [
        (Resource::RLIMIT_CORE, 0),
        (Resource::RLIMIT_FSIZE, MAX_FILE_SIZE),
        (Resource::RLIMIT_DATA, MAX_MEMORY),
    ] {
        let _ = setrlimit(resource, limit, limit);
    }
    // Some builds of `mktemp` mix an address into their names. Containers refuse this, and then only those names vary.
    let _ = personality::set(Persona::ADDR_NO_RANDOMIZE);
    Ok(())
}

/// Tells a machine that is only short of something from one that has [`NoNamespaces`].
fn refusal(error: io::Error) -> io::Error {
    let (may_pass, reason) = match error.raw_os_error().map(Errno::from_raw) {
        Some(Errno::EAGAIN | Errno::ENOMEM | Errno::EMFILE | Errno::ENFILE | Errno::EINTR) => {
            (true, error)
        }
        // Too many namespaces, which is also how a machine that allows none says so.
        Some(Errno::ENOSPC) => (
            fs::read_to_string("/proc/sys/user/max_user_namespaces")
                .is_ok_and(|most| most.trim() != "0"),
            io::Error::other("the machine allows no more"),
        ),
        _ => (false, error),
    };
    let error = while_doing("set up the namespaces of the full level")(reason);
    if may_pass { error } else { io::Error::other(NoNamespaces(error)) }
}

fn give_up_root() -> io::Result<()> {
    if !Uid::effective().is_root() {
        return Ok(());
    }
    let (user, group) = (Uid::from_raw(NOBODY), Gid::from_raw(NOBODY));
    match setgroups(&[])
        .and_then(|()| setresgid(group, group, group))
        .and_then(|()| setresuid(user, user, user))
    {
        // Changing user made `/proc/self` root's, and the id maps are written there.
        Ok(()) => Ok(prctl::set_dumpable(true)?),
        // Root of a user namespace that has no other user. Scripts still lose every capability.
        Err(Errno::EINVAL | Errno::EPERM) => Ok(()),
        Err(error) => Err(while_doing("give up root")(error)),
    }
}

/// Returns in a new process, which is number 1 of its namespace.
fn enter_namespaces() -> io::Result<()> {
    let (user, group) = (Uid::effective(), Gid::effective());
    // A network namespace would have nothing to guard, since the filter refuses every socket.
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWPID)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{RUNNER} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{RUNNER} {group} 1"))?;
    // SAFETY: the process has one thread.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        let _ = waitpid(child, None);
        // SAFETY: this half has nothing to clean up.
        unsafe { libc::_exit(0) }
    }
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    make_mounts_read_only()?;
    let plain = MsFlags::MS_NOSUID | MsFlags::MS_NODEV;
    mount(
        Some("tmpfs"),
        PRIVATE_MOUNT,
        Some("tmpfs"),
        plain,
        Some("size=1g,nr_inodes=1m,mode=700"),
    )?;
    Ok(mount(Some("proc"), "/proc", Some("proc"), plain | MsFlags::MS_NOEXEC, None::<&str>)?)
}

fn make_mounts_read_only() -> nix::Result<()> {
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: the path is a C string, and the size is that of `change`.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            c"/".as_ptr(),
            libc::AT_RECURSIVE,
            &change,
            size_of_val(&change),
        )
    };
    Errno::result(result).map(drop)
}

/// Clears the calling thread's capabilities, for it and all that it starts.
pub fn drop_capabilities() -> nix::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let (mut header, none) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: version 3 takes a header of two words and six words of sets.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), none.as_ptr()) })?;
    prctl::set_no_new_privs()
}
