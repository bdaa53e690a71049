//! One session: starting its processes, and the loop that moves its clock.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::mem::take;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::{self, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{chdir, pipe2};

use super::affinity::Pinning;
use super::agenda::{Agenda, Due, Turn};
use super::files::{Files, Found};
use super::launch::{PIPE_GRACE, Running, Stream};
use super::notify::{Answer, Caller};
use super::perform::Performance;
use super::programs::{ImageId, Programs};
use super::spawner::Order;
use super::terminal::Terminal;
use super::tree::{self, Tree};
use super::{Machine, symptoms, while_doing, wire};
use crate::sandbox::channel::LocalPrograms;
use crate::sandbox::{End, Finished, Launch, LaunchId, Pause, Reach, SessionSetup, Signal};
use crate::trace::{Fault, Limit, Limits, RuleCursor, Sandbox};

/// How long to let busy processes work before looking at them again.
const FIRST_PATIENCE: Duration = Duration::from_micros(15);
const MAX_PATIENCE: Duration = Duration::from_millis(2);
/// A step may work for this many times the real-time limit in all, however many calls it makes in between.
const STRETCHES: u32 = 12;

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
    pub last_progress: Instant,
    pub terminal: Option<Terminal>,
    buffer: Vec<u8>,
    pinning: Option<Pinning>,
}

/// What one look at the descriptors found.
#[derive(PartialEq, PartialOrd)]
pub enum Stir {
    Nothing,
    /// Processes are getting on with their work.
    Work,
    /// One has stopped, so all may have.
    Halt,
}

/// Waits for the parent. Fails if the worker is told to stop first.
pub fn wait_for_request(machine: &Machine) -> io::Result<()> {
    loop {
        let mut watched = [machine.parent.input.as_fd(), machine.signals.as_fd()]
            .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        ppoll(&mut watched, None, None)?;
        if watched[0].any() == Some(true) {
            return Ok(());
        }
        take_signals(machine)?;
    }
}

fn take_signals(machine: &Machine) -> io::Result<()> {
    while let Some(signal) = machine.signals.read_signal()? {
        if signal.ssi_signo != libc::SIGCHLD as u32 {
            return Err(io::Error::other("the worker was told to stop"));
        }
    }
    Ok(())
}

impl<'a> Job<'a> {
    pub fn open(
        machine: &'a Machine<'a>,
        setup: SessionSetup,
        local: LocalPrograms,
    ) -> io::Result<Self> {
        if machine.level == Sandbox::Full {
            // Makes `$$` and `$!` repeat. Only they vary on a kernel without this file.
            let _ = std::fs::write("/proc/sys/kernel/ns_last_pid", "1999");
        }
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
            last_progress: Instant::now(),
            terminal: None,
            buffer: vec![0; 1 << 16],
            pinning: Pinning::to_current_core(machine.spawner.thread),
        })
    }

    pub fn write(&mut self, path: &str, content: &[u8]) -> io::Result<()> {
        let written = match path.ends_with('/') {
            true => self.files.make_folders(path.as_ref()),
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

    pub fn launch(&mut self, id: LaunchId, launch: Launch) -> io::Result<()> {
        self.spent = 0;
        self.launches.insert(id, Running::new(launch));
        if let Err(reason) = self.start(id)? {
            self.launches.entry(id).or_default().end =
                Some((End::NotStarted(self.files.plain(&reason)), self.now));
        }
        Ok(())
    }

    /// The inner error is the workflow's own.
    fn start(&mut self, id: LaunchId) -> io::Result<Result<(), String>> {
        let directory = self.launches[&id].launch.directory.clone();
        let folder = self.files.locate_folder(Path::new(&directory));
        if !folder.is_ok_and(|folder| {
            folder.found == Found::Folder && chdir(&self.files.real(&folder.path)).is_ok()
        }) {
            return Ok(Err(format!("the working directory '{directory}' does not exist")));
        }
        let (program, mut ticket) = match self.first_image(id)? {
            Ok(started) => started,
            Err(reason) => return Ok(Err(reason)),
        };
        let running = self.launches.entry(id).or_default();
        if running.launch.on_terminal {
            ticket.flags |= wire::TERMINAL;
        }
        let ours = [
            String::from_utf8_lossy(&ticket.entry()[..wire::TICKET_ENTRY_LEN]).into_owned(),
            format!("LD_PRELOAD={}", self.machine.scratch.shim().display()),
        ];
        let theirs = running.launch.env.iter().filter(|(name, _)| name != "LD_PRELOAD");
        let has_tmpdir = theirs.clone().any(|(name, _)| name == "TMPDIR");
        let tmpdir =
            (!has_tmpdir).then(|| format!("TMPDIR={}/tmp", self.machine.scratch.root().display()));
        let env = ours
            .into_iter()
            .chain(tmpdir)
            .chain(theirs.map(|(name, value)| format!("{name}={value}")));
        let c_string = |text: String| CString::new(text.replace('\0', "")).unwrap_or_default();
        let (ends, streams) = if running.launch.on_terminal {
            let (terminal, ends) = Terminal::open(id)?;
            self.terminal = Some(terminal);
            (ends, Vec::new())
        } else {
            let ((stdout, stdout_end), (stderr, stderr_end)) = (Stream::open()?, Stream::open()?);
            ([pipe2(OFlag::O_CLOEXEC)?.0, stdout_end, stderr_end], vec![stdout, stderr])
        };
        let order = Order {
            program,
            argv: running.launch.argv.iter().cloned().map(c_string).collect(),
            env: env.map(c_string).collect(),
            streams: ends,
        };
        match self.machine.spawner.spawn(order)? {
            Ok(pid) => {
                (running.pid, running.streams, self.speaker) =
                    (Some(pid), streams, Some(Caller(pid)))
            }
            Err(error @ (Errno::E2BIG | Errno::ENOEXEC)) => return Ok(Err(error.desc().into())),
            Err(error) => return Err(while_doing("start the shell")(error)),
        }
        running.shim_loaded = ticket.flags & wire::STEP == 0;
        Ok(Ok(()))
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
        let below = if reach == Reach::Tree { tree::descendants(pid) } else { Vec::new() };
        for pid in std::iter::once(pid).chain(below) {
            let _ = kill(pid, signal);
        }
    }

    /// The one scheduling rule: when everything is blocked, release exactly one waiter, or else move the clock.
    pub fn advance(&mut self, until: Duration) -> io::Result<Pause> {
        self.last_progress = Instant::now();
        let (started, mut patience) = (self.last_progress, Duration::ZERO);
        loop {
            if self.last_progress.elapsed().max(started.elapsed() / STRETCHES)
                > self.limits.real_time
            {
                self.limit.get_or_insert(Limit::RealTime(self.limits.real_time));
            }
            self.pinning.take_if(|pinning| pinning.is_overdue());
            if let Some(limit) = self.limit.take() {
                self.give_up(&limit);
            }
            if let Some(id) = self.find_launch(|running| {
                matches!(running.end, Some((End::Limit(_) | End::NotStarted(_), _)))
            }) {
                return self.finish(id);
            }
            match self.pump(patience)? {
                Stir::Halt => patience = Duration::ZERO,
                Stir::Work => {
                    patience =
                        if self.agenda.is_empty() { MAX_PATIENCE / 2 } else { 8 * FIRST_PATIENCE }
                }
                Stir::Nothing if !self.tree.is_still() => {
                    patience = (patience * 2).clamp(FIRST_PATIENCE, MAX_PATIENCE)
                }
                // A process can be blocked on a question or a write that has arrived since.
                Stir::Nothing if self.pump(Duration::ZERO)? != Stir::Nothing => {
                    patience = Duration::ZERO
                }
                Stir::Nothing if self.release_one() => patience = 8 * FIRST_PATIENCE,
                Stir::Nothing => {
                    if let Some(pause) = self.move_clock(until)? {
                        return Ok(pause);
                    }
                    // Nothing has run, so everything is still blocked.
                    patience = if self.release_one() { 8 * FIRST_PATIENCE } else { Duration::ZERO };
                }
            }
        }
    }

    fn find_launch(&self, wanted: impl Fn(&Running) -> bool) -> Option<LaunchId> {
        self.launches
            .iter()
            .find(|(_, running)| !running.reported && wanted(running))
            .map(|(&id, _)| id)
    }

    /// Serves whatever is ready within `patience`.
    pub fn pump(&mut self, patience: Duration) -> io::Result<Stir> {
        let machine = self.machine;
        let mut streams = Vec::new();
        let mut watched =
            vec![machine.parent.input.as_fd(), machine.signals.as_fd(), machine.listener.as_fd()];
        for (&id, running) in &self.launches {
            for (index, stream) in running.streams.iter().enumerate() {
                watched.extend(
                    stream.pipe.as_ref().map(AsFd::as_fd).inspect(|_| streams.push((id, index))),
                );
            }
        }
        let mut watched: Vec<PollFd> =
            watched.into_iter().map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        if ppoll(&mut watched, Some(patience.into()), None)? == 0 {
            return Ok(Stir::Nothing);
        }
        let ready: Vec<bool> = watched.iter().map(|fd| fd.any() == Some(true)).collect();
        if ready[0] {
            return Err(io::Error::other("the session has gone"));
        }
        // Output first: it was written before the question that is waiting was asked.
        let mut halted = false;
        for (&(id, stream), _) in streams.iter().zip(&ready[3..]).filter(|(_, ready)| **ready) {
            let running = self.launches.entry(id).or_default();
            if running.drain(stream, &mut self.buffer, self.now) > self.limits.output {
                self.limit = Some(Limit::Output(self.limits.output));
            }
            halted |= running.end.is_some();
        }
        if ready[1] {
            take_signals(machine)?;
            self.reap();
            halted = true;
        }
        if ready[2]
            && let Some(question) = machine.listener.receive()
        {
            let answer = self.dispatch(question);
            halted |= matches!(answer, Ok(Answer::Later));
            machine.listener.answer(question.id, answer);
        }
        Ok(if halted { Stir::Halt } else { Stir::Work })
    }

    fn reap(&mut self) {
        loop {
            let (pid, status) =
                match waitpid(None, Some(WaitPidFlag::WNOHANG | WaitPidFlag::__WALL)) {
                    Ok(WaitStatus::Exited(pid, status)) => (pid, status),
                    Ok(WaitStatus::Signaled(pid, signal, _)) => (pid, 128 + signal as i32),
                    _ => return,
                };
            if let Some(id) =
                self.find_launch(|running| running.pid == Some(pid) && running.end.is_none())
            {
                self.launches.entry(id).or_default().end = Some((End::Exited(status), self.now));
            }
        }
    }

    pub fn release_one(&mut self) -> bool {
        let listener = &self.machine.listener;
        for waiter in self.agenda.take_departed(|id| listener.is_waiting(id)) {
            if let Turn::Resume(_, image) = waiter.turn {
                self.close_record(image, None);
            }
        }
        match self.agenda.take_due(self.now) {
            None => return false,
            Some(Due::Timer(Caller(pid), signal)) if tree::owns(pid) => {
                // SAFETY: takes no pointer. nix has no name for the real-time signal that the shim uses.
                unsafe { libc::kill(pid.as_raw(), signal) };
            }
            Some(Due::Timer(..)) => {}
            Some(Due::Waiter(waiter)) => {
                self.speaker = Some(waiter.question.caller);
                let answer = match waiter.turn {
                    Turn::Print(_) => Ok(Answer::Proceed),
                    Turn::Wake => Ok(self.time_of_day()),
                    Turn::Begin(.., image) => self.begin_call(image, waiter.question),
                    Turn::Resume(_, image) => self.resume_call(image, waiter.question),
                };
                listener.answer(waiter.question.id, answer);
            }
        }
        true
    }

    /// With nothing left to do at this instant: reports a launch that is over, or moves on to the next event.
    fn move_clock(&mut self, until: Duration) -> io::Result<Option<Pause>> {
        let grace_end = |running: &Running| running.end.as_ref().map(|(_, at)| *at + PIPE_GRACE);
        let is_over = |running: &Running| {
            grace_end(running).is_some_and(|end| end <= self.now || !running.has_open_pipes())
        };
        if let Some(id) = self.find_launch(is_over) {
            return self.finish(id).map(Some);
        }
        if let Some(id) = self.find_launch(|running| running.end.is_some() && !running.announced) {
            self.launches.entry(id).or_default().announced = true;
            return Ok(Some(Pause::Exited(id)));
        }
        let graces =
            self.launches.values().filter(|running| !running.reported).filter_map(grace_end);
        match graces.chain(self.agenda.next_time()).min().filter(|&next| next < until) {
            Some(next) => self.now = next,
            None => {
                self.now = self.now.max(until);
                return Ok(Some(Pause::Deadline));
            }
        }
        Ok(None)
    }

    pub fn give_up(&mut self, limit: &Limit) {
        tree::kill_all();
        self.agenda = Agenda::default();
        self.last_progress = Instant::now();
        for running in self.launches.values_mut() {
            running.end = Some((End::Limit(limit.clone()), self.now));
        }
    }

    fn finish(&mut self, id: LaunchId) -> io::Result<Pause> {
        self.close_records_of(id);
        self.note_findings(id);
        let running = self.launches.entry(id).or_default();
        running.flush(self.now);
        running.reported = true;
        let end = match running.end.clone().map_or(End::Exited(0), |(end, _)| end) {
            End::Exited(..128) if !running.shim_loaded => {
                return Err(io::Error::other(
                    "the shell did not load the shim; it must be linked dynamically with glibc",
                ));
            }
            End::Exited(status @ 1..) => {
                let ours = symptoms::of_our_making(&running.log);
                let full = || {
                    self.machine
                        .scratch
                        .is_full()
                        .then(|| "filled the drill's temporary space".into())
                };
                running
                    .handicap
                    .take()
                    .or(ours.or_else(full).map(Limit::Sandbox))
                    .map_or(End::Exited(status), End::Limit)
            }
            end => end,
        };
        let mut log = take(&mut running.log);
        log.iter_mut().for_each(|line| line.text = self.files.plain(&line.text));
        let collected = take(&mut running.launch.collect)
            .iter()
            .map(|path| self.files.collect(path.as_ref()))
            .collect();
        let finished = Finished {
            id,
            end,
            log,
            calls: take(&mut running.calls),
            sleeps: take(&mut running.sleeps),
            early_exit: running.early_exit.take(),
            footprint: take(&mut running.footprint),
            collected,
            matched: self.matched.iter().copied().collect(),
        };
        if !running.has_open_pipes() && self.agenda.is_empty() {
            self.launches.remove(&id);
        }
        Ok(Pause::Finished(Box::new(finished)))
    }

    /// Files are not traced to a process, so what was noticed goes to the launch that ends next.
    fn note_findings(&mut self, id: LaunchId) {
        let running = self.launches.entry(id).or_default();
        let noticed = take(&mut self.files.noticed);
        running.footprint.missing = noticed.missing.into_iter().collect();
        running.footprint.assumed = noticed.assumed.into_iter().collect();
        running.footprint.system_writes = noticed.system_writes.into_iter().collect();
        running.handicap = running.handicap.take().or(noticed.handicap);
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        tree::kill_all();
    }
}
