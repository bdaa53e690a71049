//! Cleans up after a worker that is killed, where there is no process namespace to take its scripts with it.

use std::io;

use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, Pid, fork, getppid, setpgid};

use super::scratch::Scratch;
use super::tree;

/// Returns in a new process, while this one stays behind as its keeper. Whichever of the two outlives the other ends
/// the scripts and removes the files.
///
/// The process must have one thread, adopt orphans, and have SIGTERM blocked.
pub fn leave_behind(scratch: Scratch) -> io::Result<Scratch> {
    let keeper = Pid::this();
    // SAFETY: the process has one thread.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        let _ = SigSet::empty().thread_set_mask();
        let _ = waitpid(child, None);
        tree::kill_all();
        drop(scratch);
        // SAFETY: ends the process without running the host program's exit handlers.
        unsafe { libc::_exit(0) }
    }
    // A signal to a whole group must not take both.
    setpgid(Pid::this(), Pid::this())?;
    prctl::set_child_subreaper(true)?;
    prctl::set_pdeathsig(Signal::SIGTERM)?;
    if getppid() == keeper { Ok(scratch) } else { Err(io::Error::other("the keeper has gone")) }
}
