//! Worker processes, kept warm between sessions.

use std::io::{PipeReader, PipeWriter};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::{env, fs, io};

use serde::Serialize;

use super::Process;
use super::channel::{self, Confinement, Reply};
use crate::trace::Sandbox;
use crate::{Error, Result};

/// Names the level where the caller does not. It cannot turn the sandbox off: that takes a flag.
const LEVEL_VARIABLE: &str = "STEPDRILL_SANDBOX";

static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());
/// Saves asking again for what the machine never allows. A failure that may pass does not set it.
static NO_NAMESPACES: AtomicBool = AtomicBool::new(false);

pub struct Worker {
    process: Process,
    /// For requests and for replies.
    pipes: Option<(PipeWriter, PipeReader)>,
    confinement: Confinement,
    /// The folder that stands for `/`. Empty until the worker is ready.
    root: String,
    leftovers: Option<PathBuf>,
    /// The thread that last used it, whose core and whose questions to jq it is likeliest to share.
    user: ThreadId,
}

/// Starts a worker in the background, so that it is ready by the time a workflow has been read.
#[cfg(feature = "cli")]
pub fn warm_up(level: Option<Sandbox>) {
    let level = level.or_else(|| level_from_environment().ok().flatten()).unwrap_or(Sandbox::Full);
    idle().extend(Worker::start(Confinement { level, readable: Vec::new() }));
}

/// A ready worker at the level asked for, or at the best available.
pub fn take(level: Option<Sandbox>, readable: Vec<PathBuf>) -> Result<Worker> {
    let at = |level| take_confined(Confinement { level, readable: readable.clone() });
    if let Some(level) = level.map_or_else(level_from_environment, |level| Ok(Some(level)))? {
        return at(level);
    }
    if !NO_NAMESPACES.load(Ordering::Relaxed)
        && let Ok(worker) = at(Sandbox::Full)
    {
        return Ok(worker);
    }
    at(Sandbox::Basic)
}

pub fn give_back(worker: Worker) {
    idle().push(worker);
}

/// Ends the idle workers that have files on disk, and waits until those are gone.
pub fn tidy_up() {
    for mut worker in std::mem::take(&mut *idle()) {
        // The others end when this process does.
        if worker.confinement.level != Sandbox::Full {
            worker.dismiss();
        }
        // Waiting for its processes and namespaces to be torn down is slow.
        std::mem::forget(worker);
    }
}

fn idle() -> MutexGuard<'static, Vec<Worker>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn level_from_environment() -> Result<Option<Sandbox>> {
    match env::var(LEVEL_VARIABLE).unwrap_or_default().as_str() {
        "" => Ok(None),
        "full" => Ok(Some(Sandbox::Full)),
        "basic" => Ok(Some(Sandbox::Basic)),
        other => {
            Err(Error::Usage(format!("{LEVEL_VARIABLE} is `{other}`; it takes full or basic")))
        }
    }
}

fn take_confined(confinement: Confinement) -> Result<Worker> {
    let user = thread::current().id();
    let warm = {
        let mut idle = idle();
        idle.retain_mut(|worker| worker.root.is_empty() || worker.process.is_alive());
        let fitting = idle.iter().enumerate().filter(|(_, it)| it.confinement == confinement);
        let best = fitting.max_by_key(|(_, it)| it.user == user).map(|(index, _)| index);
        best.map(|index| idle.remove(index))
    };
    let mut worker = warm.map_or_else(|| Worker::start(confinement), Ok)?;
    worker.user = user;
    if worker.root.is_empty() {
        let Reply::Ready { root, leftovers } = worker.receive()? else {
            return Err(Error::Sandbox("the worker spoke out of turn".into()));
        };
        (worker.root, worker.leftovers) = (root, leftovers);
    }
    Ok(worker)
}

impl Worker {
    fn start(confinement: Confinement) -> Result<Self> {
        Process::on_exit(tidy_up);
        let start = || {
            let ((their_requests, requests), (replies, their_replies)) = (io::pipe()?, io::pipe()?);
            channel::send(&requests, &confinement)?;
            io::Result::Ok((Process::start(their_requests, their_replies)?, (requests, replies)))
        };
        let (process, pipes) =
            start().map_err(|error| Error::Sandbox(format!("cannot start a worker: {error}")))?;
        let (root, user) = (String::new(), thread::current().id());
        Ok(Self { process, pipes: Some(pipes), confinement, root, leftovers: None, user })
    }

    fn pipes(&self) -> io::Result<&(PipeWriter, PipeReader)> {
        self.pipes.as_ref().ok_or(io::ErrorKind::BrokenPipe.into())
    }

    pub fn level(&self) -> Sandbox {
        self.confinement.level
    }

    pub fn root(&self) -> &str {
        &self.root
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        self.pipes().and_then(|(requests, _)| channel::send(requests, message)).map_err(lost)
    }

    pub fn receive(&mut self) -> Result<Reply> {
        match self.pipes().and_then(|(_, replies)| channel::receive(replies)).map_err(lost)? {
            Reply::Broken(reason) => Err(Error::Sandbox(reason)),
            Reply::Rejected(reason) => Err(Error::Usage(reason)),
            Reply::NoNamespaces(reason) => {
                NO_NAMESPACES.store(true, Ordering::Relaxed);
                Err(Error::Sandbox(reason))
            }
            reply => Ok(reply),
        }
    }

    /// Tells it to go, by ending its input, and waits until its scripts and files are gone.
    fn dismiss(&mut self) {
        if let Some((requests, replies)) = self.pipes.take() {
            drop(requests);
            // It says why it stops only when it has cleaned up.
            while !matches!(channel::receive(&replies), Ok(Reply::Broken(_)) | Err(_)) {}
        }
        if let Some(folder) = self.leftovers.take() {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.dismiss();
        self.process.wait();
    }
}

fn lost(error: io::Error) -> Error {
    Error::Sandbox(format!("the worker process ended unexpectedly ({error})"))
}
