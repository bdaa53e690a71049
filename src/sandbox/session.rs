//! The caller's end of a job's machine.

use std::time::Duration;

use super::channel::{Command, Reply, Request};
use super::checkout::Checkout;
use super::pool::{self, Worker};
#[cfg(feature = "cli")]
use super::{Keys, Screen};
use super::{Launch, LaunchId, Pause, Reach, SessionSetup, Signal, local};
use crate::trace::Sandbox;
use crate::{Error, Result};

/// One job's files, processes and clock. Dropping it ends the processes and removes the files.
///
/// Commands are held back until [`Session::advance`], so a step costs one round trip.
pub struct Session {
    /// `None` once it has broken down.
    worker: Option<Worker>,
    level: Sandbox,
    root: String,
    checkout: Checkout,
    commands: Vec<Command>,
    launches: u32,
    now: Duration,
}

impl Session {
    pub fn open(setup: SessionSetup) -> Result<Self> {
        let (programs, readable) = local::gather(&setup)?;
        let worker = pool::take(setup.sandbox, readable)?;
        Ok(Self {
            level: worker.level(),
            root: worker.root().into(),
            worker: Some(worker),
            checkout: Checkout::new(setup.repository.clone()),
            now: setup.start,
            commands: vec![Command::Open(Box::new(setup), programs)],
            launches: 0,
        })
    }

    pub fn level(&self) -> Sandbox {
        self.level
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    /// Where a path of the runner really is. Scripts can use either form, but this one needs no redirection.
    pub fn path(&self, on_runner: &str) -> String {
        format!("{}{on_runner}", self.root)
    }

    /// Writes a file, or makes a folder if `path` ends in a slash. Parents are created.
    pub fn write(&mut self, path: &str, content: &[u8]) -> Result<()> {
        self.queue(Command::Write { path: path.into(), content: content.into() })
    }

    /// Makes the repository's files appear in a folder. Each is copied when a script first touches it.
    pub fn check_out(&mut self, into: &str) -> Result<()> {
        self.queue(Command::CheckOut(into.into()))
    }

    pub fn launch(&mut self, launch: Launch) -> Result<LaunchId> {
        self.launches += 1;
        let id = LaunchId(self.launches);
        self.queue(Command::Launch(id, Box::new(launch))).map(|()| id)
    }

    pub fn signal(&mut self, id: LaunchId, signal: Signal, reach: Reach) -> Result<()> {
        self.queue(Command::Signal(id, signal, reach))
    }

    /// Runs everything until that virtual time, or until a launch has something to report.
    pub fn advance(&mut self, until: Duration) -> Result<Pause> {
        let mut worker = self.worker.take().ok_or_else(broken)?;
        let request = Request::Advance { commands: std::mem::take(&mut self.commands), until };
        worker.send(&request)?;
        // The scripts are parsed while the worker writes files and starts the shell.
        let mut sites = request.launches().map(Launch::sites).collect::<Vec<_>>().into_iter();
        loop {
            match worker.receive()? {
                Reply::Look(path) => worker.send(&self.checkout.look(&path))?,
                Reply::List(folder) => worker.send(&self.checkout.list(&folder))?,
                Reply::Fetch(file) => worker.send(&self.checkout.fetch(&file))?,
                Reply::Sites => worker.send(&sites.next().unwrap_or_default())?,
                Reply::Paused { pause, now } => {
                    (self.worker, self.now) = (Some(worker), now);
                    return Ok(pause);
                }
                Reply::Ready { .. }
                | Reply::Broken(_)
                | Reply::Rejected(_)
                | Reply::NoNamespaces(_) => return Err(broken()),
            }
        }
    }

    /// Types to the launch on a terminal, and lets it run for a moment.
    #[cfg(feature = "cli")]
    pub fn converse(&mut self, keys: Keys) -> Result<Screen> {
        self.queue(Command::Type(keys))?;
        match self.advance(self.now)? {
            Pause::Screen(screen) => Ok(screen),
            Pause::Finished(done) => Ok(Screen { end: Some(done.end), ..Screen::default() }),
            Pause::Deadline | Pause::Exited(_) => Err(broken()),
        }
    }

    fn queue(&mut self, command: Command) -> Result<()> {
        self.worker.as_ref().map(|_| self.commands.push(command)).ok_or_else(broken)
    }
}

fn broken() -> Error {
    Error::Sandbox("the session has broken down".into())
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(mut worker) = self.worker.take()
            && worker.send(&Request::Close).is_ok()
        {
            pool::give_back(worker);
        }
    }
}
