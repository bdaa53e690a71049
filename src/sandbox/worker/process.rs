//! Starting a worker, from the side of the process that wants one.

use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, dup2_stderr, dup2_stdin, dup2_stdout, fork, setpgid};

use super::affinity;
use crate::sandbox::channel::WORKER_NAME;

/// A worker. It is in a process group of its own, so it outlives a Ctrl-C for long enough to clean up.
pub struct Process(Pid);

impl Process {
    /// Forks where that is safe, since it saves loading the executable again.
    pub fn start(requests: PipeReader, replies: PipeWriter) -> io::Result<Self> {
        let threads = std::fs::read_dir("/proc/self/task")?.count();
        if threads > 1 {
            let mut command = Command::new("/proc/self/exe");
            command.arg0(&*WORKER_NAME.to_string_lossy()).process_group(0);
            let child = command.stdin(requests).stdout(replies).stderr(Stdio::null()).spawn()?;
            return Ok(Self(Pid::from_raw(child.id() as i32)));
        }
        let null = std::fs::File::options().write(true).open("/dev/null")?;
        // SAFETY: there is one thread, so no lock is held and the child may do anything.
        if let ForkResult::Parent { child } = unsafe { fork() }? {
            affinity::move_to_another_core(child);
            return Ok(Self(child));
        }
        // Should any of these fail, the parent hears nothing and says so.
        let _ = (dup2_stdin(requests), dup2_stdout(replies), dup2_stderr(null));
        let _ = setpgid(Pid::this(), Pid::this());
        super::become_worker()
    }

    pub fn is_alive(&self) -> bool {
        waitpid(self.0, Some(WaitPidFlag::WNOHANG)) == Ok(WaitStatus::StillAlive)
    }

    pub fn wait(&self) {
        let _ = waitpid(self.0, None);
    }

    /// Has `handler` run when the calling process exits. Only the first call counts.
    pub fn on_exit(handler: fn()) {
        static HANDLER: OnceLock<fn()> = OnceLock::new();
        extern "C" fn run() {
            HANDLER.get().into_iter().for_each(|handler| handler());
        }
        if HANDLER.set(handler).is_ok() {
            // SAFETY: `run` lives as long as the process.
            unsafe { libc::atexit(run) };
        }
    }
}
