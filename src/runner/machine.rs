//! A job's clock, and the sandbox that is opened when its first script starts.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use crate::sandbox::{Finished, Launch, LaunchId, Pause, Reach, Session, SessionSetup, Signal};
use crate::trace::Sandbox;
use crate::{Error, Result};

/// What the runner sends to a step's shell, and how long after it decides to stop it.
const STOP_SEQUENCE: [(Duration, Signal); 3] = [
    (Duration::ZERO, Signal::Interrupt),
    (Duration::from_millis(7500), Signal::Terminate),
    (Duration::from_secs(10), Signal::Kill),
];

/// A launch that is over.
pub struct Done {
    pub finished: Box<Finished>,
    pub at: Duration,
    /// Whether it was still running when a signal was due.
    pub signalled: bool,
}

enum Preparation {
    CheckOut(String),
    Write(String, Vec<u8>),
}

struct Alarm {
    at: Duration,
    id: LaunchId,
    signal: Signal,
    reach: Reach,
}

#[derive(Default)]
pub struct Machine {
    session: Option<Session>,
    now: Duration,
    /// What is to be done to the workspace before the next launch.
    pending: Vec<Preparation>,
    alarms: Vec<Alarm>,
    running: BTreeSet<LaunchId>,
    /// Launches whose shell has exited while a child holds its pipes.
    exited: BTreeSet<LaunchId>,
    signalled: BTreeSet<LaunchId>,
    done: HashMap<LaunchId, Done>,
    /// The command files of the launch that was last waited for.
    pub last_collected: Vec<String>,
}

impl Machine {
    pub fn new(start: Duration) -> Self {
        Self { now: start, ..Self::default() }
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    /// `None` until a script has started.
    pub fn level(&self) -> Option<Sandbox> {
        self.session.as_ref().map(Session::level)
    }

    pub fn take_session(&mut self) -> Option<Session> {
        self.session.take()
    }

    pub fn check_out(&mut self, into: String) {
        self.pending.push(Preparation::CheckOut(into));
    }

    /// A trailing slash makes a folder.
    pub fn write(&mut self, path: String, content: impl Into<Vec<u8>>) {
        self.pending.push(Preparation::Write(path, content.into()));
    }

    /// Starts a process. `launch` gets the session, to write paths as the process must see them.
    pub fn launch(
        &mut self,
        setup: impl FnOnce(Duration) -> SessionSetup,
        launch: impl FnOnce(&mut Session) -> Result<Launch>,
    ) -> Result<LaunchId> {
        let session = match &mut self.session {
            Some(session) => session,
            empty => empty.insert(Session::open(setup(self.now))?),
        };
        // The session's clock stands still while only mocked steps take time.
        if self.running.is_empty() && session.now() < self.now {
            session.advance(self.now)?;
        }
        for preparation in self.pending.drain(..) {
            match preparation {
                Preparation::CheckOut(into) => session.check_out(&into)?,
                Preparation::Write(path, content) => session.write(&path, &content)?,
            }
        }
        let launch = launch(session)?;
        let id = session.launch(launch)?;
        self.running.insert(id);
        Ok(id)
    }

    pub fn signal_at(&mut self, at: Duration, id: LaunchId, signal: Signal, reach: Reach) {
        if self.running.contains(&id) {
            self.alarms.push(Alarm { at, id, signal, reach });
        }
    }

    /// Stops the launch at that time as the runner does, if it is still running then.
    pub fn stop_at(&mut self, at: Duration, id: LaunchId) {
        for (delay, signal) in STOP_SEQUENCE {
            self.signal_at(at.saturating_add(delay), id, signal, Reach::Process);
        }
    }

    pub fn is_running(&self, id: LaunchId) -> bool {
        self.running.contains(&id)
    }

    /// Waits for a launch that is killed at `kill_time` at the latest.
    pub fn finish(&mut self, id: LaunchId, kill_time: Duration) -> Result<Done> {
        self.wait(&[id], kill_time.max(self.now) + Duration::from_mins(1))?;
        let done = self.done.remove(&id);
        let done = done.ok_or_else(|| Error::Sandbox("a step outlived its kill".into()))?;
        self.last_collected.clone_from(&done.finished.collected);
        Ok(done)
    }

    /// Lets time pass until `until`, or until one of `ids` is over.
    pub fn wait(&mut self, ids: &[LaunchId], until: Duration) -> Result<()> {
        let until = until.max(self.now);
        while ids.iter().all(|id| self.running.contains(id)) {
            let Some(session) = self.session.as_mut().filter(|_| !self.running.is_empty()) else {
                self.now = until;
                break;
            };
            let next = self.alarms.iter().map(|alarm| alarm.at).fold(until, Duration::min);
            let pause = session.advance(next.max(self.now))?;
            self.now = self.now.max(session.now());
            match pause {
                Pause::Screen(_) => {}
                Pause::Exited(id) => drop(self.exited.insert(id)),
                Pause::Finished(finished) => {
                    let id = finished.id;
                    self.running.remove(&id);
                    self.alarms.retain(|alarm| alarm.id != id);
                    let signalled = self.signalled.remove(&id);
                    self.done.insert(id, Done { finished, at: self.now, signalled });
                }
                Pause::Deadline => {
                    self.now = self.now.max(next);
                    let mut rang = false;
                    for alarm in self.alarms.extract_if(.., |alarm| alarm.at <= self.now) {
                        rang = true;
                        self.signalled.insert(alarm.id);
                        if alarm.reach == Reach::Tree || !self.exited.contains(&alarm.id) {
                            session.signal(alarm.id, alarm.signal, alarm.reach)?;
                        }
                    }
                    if !rang && self.now >= until {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
