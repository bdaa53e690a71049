//! One session's state, and the commands that act on it at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use nix::sys::signal::{self, kill};

use super::affinity::Pinning;
use super::agenda::Agenda;
use super::files::Files;
use super::launch::Running;
use super::notify::Caller;
use super::perform::Performance;
use super::programs::{ImageId, Programs};
use super::terminal::Terminal;
use super::tree::{self, Tree};
use super::{Machine, while_doing};
use crate::sandbox::channel::LocalPrograms;
use crate::sandbox::{LaunchId, Reach, SessionSetup, Signal};
use crate::trace::{Fault, Limit, Limits, RuleCursor, Sandbox};

pub struct Job<'a> {
    pub machine: &'a Machine<'a>,
    pub now: Duration,
    pub files: Files<'a>,
    pub programs: Programs,
    pub launches: BTreeMap<LaunchId, Running>,
    pub agenda: Agenda,
    pub performances: HashMap<ImageId, Performance>,
    pub faults: RuleCursor<Fault>,
    pub replies: RuleCursor<String>,
    pub matched: BTreeSet<usize>,
    pub tree: Tree,
    /// The process that may print without waiting for its turn.
    pub speaker: Option<Caller>,
    /// How often each program, or each place that starts one, has read the clock at one instant, and which.
    pub clock_reads: HashMap<(ImageId, Option<u32>), (u32, Duration)>,
    pub limits: Limits,
    /// The limit that has been reached.
    pub limit: Option<Limit>,
    /// Calls and sleeps since the last launch.
    pub spent: u32,
    pub calls_begun: u32,
    pub forks: u32,
    /// The line and command at which a subshell last stopped early.
    pub subshell_exit: Option<(u32, String)>,
    /// The process in which a repository's script last stopped early.
    pub last_to_leave: Option<Caller>,
    pub last_progress: Instant,
    pub terminal: Option<Terminal>,
    /// For reading the launches' output.
    pub buffer: Vec<u8>,
    pub pinning: Option<Pinning>,
    has_begun: bool,
}

impl<'a> Job<'a> {
    pub fn open(
        machine: &'a Machine<'a>,
        setup: SessionSetup,
        local: LocalPrograms,
    ) -> io::Result<Self> {
        let mut files = Files::new(machine, &setup)?;
        Ok(Self {
            machine,
            now: setup.start,
            programs: Programs::new(local, setup.real, &mut files)?,
            files,
            launches: BTreeMap::new(),
            agenda: Agenda::default(),
            performances: HashMap::new(),
            faults: RuleCursor::new(setup.fail),
            replies: RuleCursor::new(setup.reply),
            matched: BTreeSet::new(),
            tree: Tree::new(machine.spawner.thread)
                .map_err(while_doing("list child processes in /proc"))?,
            speaker: None,
            clock_reads: HashMap::new(),
            limits: setup.limits,
            limit: None,
            spent: 0,
            calls_begun: 0,
            forks: 0,
            subshell_exit: None,
            last_to_leave: None,
            last_progress: Instant::now(),
            terminal: None,
            buffer: vec![0; 1 << 16],
            pinning: None,
            has_begun: false,
        })
    }

    /// Comes before the job's first process, and before any question is served. Only the first call counts.
    pub fn begin(&mut self) {
        if std::mem::replace(&mut self.has_begun, true) {
            return;
        }
        self.machine.spawner.standby();
        if self.machine.level == Sandbox::Full {
            // Makes `$$` and `$!` repeat. Only they vary on a kernel without this file.
            let _ = std::fs::write("/proc/sys/kernel/ns_last_pid", "1999");
        }
        self.pinning = Pinning::to_current_core(self.machine.spawner.thread);
    }

    pub fn write(&mut self, path: &str, content: &[u8]) -> io::Result<()> {
        let written = match path.ends_with('/') {
            true => self.files.make_folders(path.as_ref()).map(drop),
            false => self.files.write_with_parents(path.as_ref(), content, 0o644),
        };
        written.map_err(|error| {
            let is_misplaced = matches!(
                error.kind(),
                ErrorKind::IsADirectory | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
            );
            let message = format!("cannot write {}: {error}", self.files.plain(path));
            io::Error::new(
                if is_misplaced { ErrorKind::InvalidInput } else { ErrorKind::Other },
                message,
            )
        })
    }

    pub fn signal(&mut self, id: LaunchId, signal: Signal, reach: Reach) {
        let Some(pid) = self
            .launches
            .get(&id)
            .filter(|running| running.end.is_none())
            .and_then(|running| running.pid)
        else {
            return;
        };
        let signal = match signal {
            Signal::Interrupt => signal::SIGINT,
            Signal::Terminate => signal::SIGTERM,
            Signal::Kill => signal::SIGKILL,
        };
        self.tree.has_signals = true;
        let below = if reach == Reach::Tree { tree::descendants(pid) } else { Vec::new() };
        for pid in std::iter::once(pid).chain(below) {
            let _ = kill(pid, signal);
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        if !self.tree.is_empty() {
            tree::kill_all();
        }
    }
}
