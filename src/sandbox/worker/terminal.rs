//! A launch that a person types to. It gets a pseudo-terminal of the worker's, and only bytes cross to the caller.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::pty::{Winsize, openpty};
use nix::sys::stat::{fstat, stat};
use nix::sys::termios::{LocalFlags, tcgetattr};

use super::job::Job;
use super::notify::{Answer, Caller};
use super::schedule::{Release, Stir};
use super::while_doing;
use crate::sandbox::{End, Keys, LaunchId, Pause, Screen};

/// How long processes run before the caller gets to look for keys.
const TURN: Duration = Duration::from_millis(8);
const PATIENCE: Duration = Duration::from_micros(200);
const MOST_OUTPUT: u64 = 1 << 16;

pub struct Terminal {
    launch: LaunchId,
    master: File,
    slave: OwnedFd,
    /// Keys for which the terminal has had no room yet.
    backlog: Vec<u8>,
}

impl Terminal {
    /// The terminal, and the three streams for its process.
    pub fn open(launch: LaunchId) -> io::Result<(Self, [OwnedFd; 3])> {
        let ends = openpty(None, None).map_err(while_doing("open a pseudo-terminal"))?;
        for end in [&ends.master, &ends.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        }
        fcntl(&ends.master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let streams = [ends.slave.try_clone()?, ends.slave.try_clone()?, ends.slave.try_clone()?];
        Ok((
            Self { launch, master: ends.master.into(), slave: ends.slave, backlog: Vec::new() },
            streams,
        ))
    }

    /// The answer to opening `/dev/stderr` or the like, where that is this terminal. Landlock would refuse it.
    pub fn reopen(&self, caller: Caller, path: &Path, flags: OFlag) -> Option<Answer> {
        let name = path.file_name()?.to_str()?;
        let standard = ["stdin", "stdout", "stderr"].iter().position(|it| *it == name);
        let descriptor = standard.map(|number| number as i32).or_else(|| name.parse().ok())?;
        let is_ours =
            stat(&caller.link_to(descriptor)).ok()?.st_rdev == fstat(&self.slave).ok()?.st_rdev;
        let file = self.slave.try_clone().ok().filter(|_| is_ours)?;
        Some(Answer::Descriptor { file, close_on_exec: flags.contains(OFlag::O_CLOEXEC) })
    }

    /// Passes keys in and output out. Tells whether any went.
    fn exchange(&mut self, output: &mut Vec<u8>) -> bool {
        let (typed, before) = (self.master.write(&self.backlog).unwrap_or(0), output.len());
        self.backlog.drain(..typed);
        // It fails when there is no more for now, and keeps what it has read.
        let _ = (&self.master).take(MOST_OUTPUT).read_to_end(output);
        typed > 0 || output.len() > before
    }

    /// A line editor turns the kernel's own editing off for as long as it shows its prompt.
    fn is_at_prompt(&self) -> bool {
        tcgetattr(&self.master).is_ok_and(|modes| !modes.local_flags.contains(LocalFlags::ICANON))
    }
}

impl Job<'_> {
    pub fn type_in(&mut self, keys: Keys) {
        let Some(terminal) = &mut self.terminal else { return };
        // A new size or a Ctrl-C makes the terminal send one.
        self.tree.has_signals = true;
        let size = Winsize { ws_row: keys.rows, ws_col: keys.columns, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: this request reads one `Winsize`.
        unsafe { libc::ioctl(terminal.master.as_raw_fd(), libc::TIOCSWINSZ, &size) };
        if !keys.bytes.is_empty() {
            // Each prompt reads the clock, which must not be taken for waiting on it.
            self.clock_reads.clear();
        }
        terminal.backlog.extend(keys.bytes);
    }

    /// Schedules as [`Job::advance`] does, for one turn. The clock stands at a prompt, and Ctrl-C takes the place
    /// of the limits on time and calls.
    pub fn converse(&mut self) -> io::Result<Pause> {
        let (started, mut screen) = (Instant::now(), Screen::default());
        (self.limits.calls, self.spent) = (u32::MAX, 0);
        while started.elapsed() < TURN && screen.end.is_none() {
            if let Some(limit) = self.limit.take() {
                self.give_up(&limit);
            }
            let is_still = self.pump(PATIENCE)? == Stir::Nothing && self.is_still();
            let Some(terminal) = &mut self.terminal else { break };
            screen.end = match self.launches.get(&terminal.launch) {
                Some(running) => running.end.clone().map(|(end, _)| end),
                None => Some(End::Exited(0)),
            };
            let (has_stirred, is_at_prompt) =
                (terminal.exchange(&mut screen.bytes), terminal.is_at_prompt());
            screen.is_idle = !has_stirred
                && is_still
                && self.pump(Duration::ZERO)? == Stir::Nothing
                && self.release_one() == Release::Nobody;
            if let Some(next) = self.agenda.next_time().filter(|_| screen.is_idle)
                && !is_at_prompt
            {
                (self.now, screen.is_idle) = (next, false);
            }
            if screen.is_idle {
                break;
            }
        }
        Ok(Pause::Screen(screen))
    }
}
