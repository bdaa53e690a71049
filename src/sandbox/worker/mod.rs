//! The worker: the current executable started again, supervising one job at a time.
//!
//! Scripts run under a seccomp filter that hands their path operations, signals and requests to this process.

mod affinity;
mod agenda;
mod call;
mod dispatch;
mod exec;
mod files;
mod filter;
mod finish;
mod isolate;
mod job;
mod jq;
mod keeper;
mod landlock;
mod launch;
mod notify;
mod perform;
mod process;
mod programs;
mod recall;
mod schedule;
mod scratch;
mod sites;
mod spawner;
mod standby;
mod start;
mod symptoms;
mod terminal;
mod tree;
mod trivial;
mod view;
#[path = "../../../stubs/wire.rs"]
mod wire;

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd};
use std::path::PathBuf;
use std::sync::Arc;

use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::job::Job;
use self::notify::Listener;
pub use self::process::Process;
use self::scratch::Scratch;
use self::spawner::Spawner;
use super::channel::{self, Command, Confinement, Reply, Request};
use crate::trace::Sandbox;

/// Runs before `main`, so that a test binary can be a worker too, and while there is still only one thread.
#[used]
#[unsafe(link_section = ".init_array")]
static ENTRY: extern "C" fn(c_int, *const *const c_char) = enter;

extern "C" fn enter(argc: c_int, argv: *const *const c_char) {
    // SAFETY: glibc passes `main`'s arguments to initialisers.
    if argc == 1 && unsafe { CStr::from_ptr(*argv) } == channel::WORKER_NAME {
        become_worker();
    }
}

/// Serves the requests on standard input, and exits.
fn become_worker() -> ! {
    // SAFETY: this never returns to the host program, so nothing else uses a descriptor again.
    let parent = unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        Parent { input: File::from_raw_fd(0), output: File::from_raw_fd(1) }
    };
    let served = std::panic::catch_unwind(|| serve(&parent));
    if let Err(error) = served.unwrap_or_else(|_| Err(io::Error::other("the worker panicked"))) {
        let reply = match error.kind() {
            io::ErrorKind::InvalidInput => Reply::Rejected,
            _ if error.get_ref().is_some_and(|inner| inner.is::<isolate::NoNamespaces>()) => {
                Reply::NoNamespaces
            }
            _ => Reply::Broken,
        };
        let _ = parent.send(&reply(error.to_string()));
    }
    // SAFETY: ends the process without running the host program's exit handlers.
    unsafe { libc::_exit(0) }
}

/// The pipes to the process that started this one.
struct Parent {
    input: File,
    output: File,
}

impl Parent {
    fn send(&self, message: &impl Serialize) -> io::Result<()> {
        channel::send(&self.output, message)
    }

    fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        channel::receive(&self.input)
    }

    fn ask<T: DeserializeOwned>(&self, question: &Reply) -> io::Result<T> {
        self.send(question).and_then(|()| self.receive())
    }
}

/// What lasts from one job to the next.
struct Machine<'a> {
    parent: &'a Parent,
    scratch: Scratch,
    spawner: Spawner,
    listener: Arc<Listener>,
    /// Children's exits, and requests to stop.
    signals: SignalFd,
    /// The host's files that scripts may read.
    readable: Vec<PathBuf>,
    level: Sandbox,
    memory: RefCell<recall::Memory>,
}

impl Machine<'_> {
    /// Waits for the parent. Fails if the worker is told to stop first.
    fn wait_for_request(&self) -> io::Result<()> {
        loop {
            let mut watched = [self.parent.input.as_fd(), self.signals.as_fd()]
                .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            ppoll(&mut watched, None, None)?;
            if watched[0].any() == Some(true) {
                return Ok(());
            }
            self.take_signals()?;
        }
    }

    fn take_signals(&self) -> io::Result<()> {
        while let Some(signal) = self.signals.read_signal()? {
            if signal.ssi_signo != libc::SIGCHLD as u32 {
                return Err(io::Error::other("the worker was told to stop"));
            }
        }
        Ok(())
    }
}

fn serve(parent: &Parent) -> io::Result<()> {
    let Confinement { level, mut readable } = parent.receive()?;
    isolate::enter(level)?;
    let watched =
        SigSet::from_iter([Signal::SIGCHLD, Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    watched.thread_block()?;
    let scratch = match level {
        Sandbox::Full => Scratch::create(level)?,
        Sandbox::Basic | Sandbox::Off => keeper::leave_behind(Scratch::create(level)?)?,
    };
    let signals = SignalFd::with_flags(&watched, SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)?;
    readable.extend(
        landlock::SYSTEM.iter().map(PathBuf::from).chain([scratch.relay(), scratch.shim()]),
    );
    let confining = Spawner::start(level, &scratch, &readable)?;
    let root = scratch.root().to_string_lossy().into();
    parent.send(&Reply::Ready {
        root,
        leftovers: (level != Sandbox::Full).then(|| scratch.base().into()),
    })?;

    let (spawner, listener) = confining()?;
    let machine = Machine {
        parent,
        scratch,
        spawner,
        listener,
        signals,
        readable,
        level,
        memory: RefCell::default(),
    };
    let mut job = None;
    loop {
        machine.wait_for_request()?;
        let Request::Advance { commands, until } = parent.receive()? else {
            job = None;
            machine.scratch.wipe()?;
            continue;
        };
        for command in commands {
            match (command, &mut job) {
                (Command::Open(setup, programs), _) => {
                    job = Some(Job::open(&machine, *setup, programs)?)
                }
                (Command::Write { path, content }, Some(job)) => job.write(&path, &content)?,
                (Command::CheckOut(folder), Some(job)) => job.files.check_out(folder.as_ref())?,
                (Command::Launch(id, launch), Some(job)) => job.launch(id, *launch)?,
                (Command::Signal(id, signal, reach), Some(job)) => job.signal(id, signal, reach),
                (Command::Type(keys), Some(job)) => job.type_in(keys),
                (_, None) => {}
            }
        }
        let job = job.as_mut().ok_or_else(|| io::Error::other("no session is open"))?;
        // Processes may have exited since the last turn, and the wait for this request took the signals.
        job.begin();
        job.reap();
        let pause = if job.terminal.is_some() { job.converse()? } else { job.advance(until)? };
        parent.send(&Reply::Paused { pause, now: job.now })?;
    }
}

/// For `map_err`: says what was being done.
fn while_doing<E: Into<io::Error>>(what: &str) -> impl FnOnce(E) -> io::Error {
    move |error| io::Error::other(format!("cannot {what}: {}", error.into()))
}
