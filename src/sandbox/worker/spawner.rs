//! A confined thread that starts every step. Landlock and seccomp are per thread and inherited, so they are set up
//! once for all steps, while the worker's main thread stays free to supervise.

use std::cell::LazyCell;
use std::ffi::CString;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{io, thread};

use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawn};
use nix::sys::signal::{SigSet, Signal};
use nix::unistd::{Pid, gettid};

use super::landlock::Rules;
use super::notify::Listener;
use super::scratch::Scratch;
use super::standby::Standby;
use super::wire::{self, Ticket};
use super::{filter, isolate, tree, while_doing};
use crate::sandbox::local::on_this_machine;
use crate::trace::Sandbox;

/// A process to start.
pub struct Order {
    pub program: PathBuf,
    pub argv: Vec<CString>,
    pub env: Vec<CString>,
    /// The worker's own.
    pub directory: PathBuf,
    /// Its stdin, stdout and stderr.
    pub streams: [OwnedFd; 3],
}

pub struct Spawner {
    orders: SyncSender<Order>,
    started: Receiver<nix::Result<Pid>>,
    /// The thread whose children the steps are.
    pub thread: Pid,
    /// It loads while the first job's files are written.
    standby: LazyCell<Option<Standby>, Box<dyn FnOnce() -> Option<Standby>>>,
}

impl Spawner {
    /// The function that this gives waits until the thread is confined.
    pub fn start(
        level: Sandbox,
        scratch: &Scratch,
        readable: &[PathBuf],
    ) -> io::Result<impl FnOnce() -> io::Result<(Self, Arc<Listener>)> + use<>> {
        let shim = scratch.shim();
        let (orders, inbox) = sync_channel::<Order>(1);
        let (outbox, started) = sync_channel(1);
        let (report, confined) = sync_channel(1);
        let (announce, loaded) = sync_channel(1);
        let (hand_over, rules) = sync_channel(1);
        let bash = on_this_machine("bash");
        thread::Builder::new().spawn(move || {
            let confine = || -> io::Result<_> {
                isolate::drop_capabilities()?;
                let filter = filter::install(level != Sandbox::Off)
                    .map_err(while_doing("install the seccomp filter"))?;
                let rules: Option<Rules> = rules.recv().map_err(io::Error::other)?;
                rules.map_or(Ok(()), Rules::enforce).map(|()| filter)
            };
            let listener = confine().map(|it| Arc::new(Listener::new(it)));
            let for_standby = listener.as_ref().ok().cloned();
            let _ = report.send(listener.map(|listener| (gettid(), listener)));
            let Some(listener) = for_standby else { return };
            let _ = announce.send(bash.and_then(|bash| Standby::start(bash, &shim, &listener)));
            for order in inbox {
                let _ = outbox.send(spawn(order));
            }
        })?;
        // Drawing them up takes as long as installing the filter.
        let rules = (level != Sandbox::Off).then(|| Rules::new(scratch.root(), readable));
        let _ = hand_over.send(rules.transpose()?);
        Ok(move || {
            let (thread, listener) = confined.recv().map_err(io::Error::other)??;
            let standby: Box<dyn FnOnce() -> _> = Box::new(move || {
                loaded.recv().ok()?.inspect(|standby: &Standby| tree::set_apart(standby.pid))
            });
            Ok((Self { orders, started, thread, standby: LazyCell::new(standby) }, listener))
        })
    }

    /// Waits until it has loaded. Until then the listener is the confined thread's.
    pub fn standby(&self) -> Option<&Standby> {
        self.standby.as_ref()
    }

    pub fn spawn(&self, order: Order) -> io::Result<nix::Result<Pid>> {
        self.orders.send(order).map_err(|_| io::Error::other("the spawner has gone"))?;
        self.started.recv().map_err(io::Error::other)
    }
}

/// The entries of the environment that load the shim and tell it who it is.
pub fn own_variables(ticket: Ticket, shim: &Path) -> [CString; 2] {
    let preload = [b"LD_PRELOAD=", shim.as_os_str().as_encoded_bytes()].concat();
    [ticket.entry()[..wire::TICKET_ENTRY_LEN].to_vec(), preload]
        .map(|entry| CString::new(entry).unwrap_or_default())
}

pub fn spawn(order: Order) -> nix::Result<Pid> {
    let mut actions = PosixSpawnFileActions::init()?;
    for (stream, number) in order.streams.iter().zip(0..) {
        actions.add_dup2(stream.as_raw_fd(), number)?;
    }
    // The runner leaves SIGPIPE ignored. Without SIGXFSZ, our limit on file size shows as an error message.
    let mut reset = SigSet::all();
    reset.remove(Signal::SIGPIPE);
    reset.remove(Signal::SIGXFSZ);
    let mut attributes = PosixSpawnAttr::init()?;
    attributes.set_sigdefault(&reset)?;
    attributes.set_sigmask(&SigSet::empty())?;
    let own_session = PosixSpawnFlags::from_bits_retain(libc::POSIX_SPAWN_SETSID.into());
    attributes.set_flags(
        PosixSpawnFlags::POSIX_SPAWN_SETSIGDEF
            | PosixSpawnFlags::POSIX_SPAWN_SETSIGMASK
            | own_session,
    )?;
    posix_spawn(&order.program, &actions, &attributes, &order.argv, &order.env)
}
