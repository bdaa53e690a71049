//! The built command on a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::common::Repo;

pub const ENTER: &str = "\r";
pub const ESCAPE: &str = "\x1b";
pub const CONTROL_C: &str = "\x03";
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Terminal {
    child: Child,
    master: File,
    slave: OwnedFd,
    /// All that was printed, with its escape codes.
    pub raw: Vec<u8>,
    /// How much of the text has been matched.
    read: usize,
}

impl Terminal {
    pub fn start(repo: &Repo, columns: u16, env: &[(&str, &str)], args: &[&str]) -> Self {
        let size = Winsize { ws_row: 40, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        let ends = openpty(&size, None).unwrap();
        for end in [&ends.master, &ends.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
        }
        let stream = || ends.slave.try_clone().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_stepdrill"));
        command.current_dir(repo.path()).args(args).env("TERM", "xterm").env_remove("NO_COLOR");
        command.envs(env.iter().copied()).stdin(stream()).stdout(stream()).stderr(stream());
        let child = command.spawn().unwrap();
        Self { child, master: ends.master.into(), slave: ends.slave, raw: Vec::new(), read: 0 }
    }

    pub fn text(&self) -> String {
        anstream::adapter::strip_str(&String::from_utf8_lossy(&self.raw)).to_string()
    }

    /// Tells whether there was anything to read.
    fn listen(&mut self) -> bool {
        let is_ready =
            poll(&mut [PollFd::new(self.master.as_fd(), PollFlags::POLLIN)], 20u8) == Ok(1);
        let mut bytes = [0; 4096];
        let count = if is_ready { self.master.read(&mut bytes).unwrap() } else { 0 };
        self.raw.extend(&bytes[..count]);
        is_ready
    }

    /// Waits until `wanted` is printed after all that has been matched so far.
    #[track_caller]
    pub fn expect(&mut self, wanted: &str) -> &mut Self {
        let started = Instant::now();
        loop {
            let text = self.text();
            if let Some(at) = text.get(self.read..).and_then(|rest| rest.find(wanted)) {
                self.read += at + wanted.len();
                return self;
            }
            let is_over = self.child.try_wait().unwrap().is_some();
            let may_come = self.listen() || !is_over;
            assert!(may_come && started.elapsed() < PATIENCE, "no `{wanted}` in:\n{text}");
        }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn line(&mut self, text: &str) -> &mut Self {
        self.send(text).send(ENTER)
    }

    /// Waits for the exit status, and checks that the terminal was left as it was found.
    #[track_caller]
    pub fn finish(&mut self) -> i32 {
        let started = Instant::now();
        while self.child.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < PATIENCE, "it did not exit:\n{}", self.text());
            self.listen();
        }
        while self.listen() {}
        let usual = LocalFlags::ICANON | LocalFlags::ECHO | LocalFlags::ISIG;
        assert!(tcgetattr(&self.slave).unwrap().local_flags.contains(usual));
        self.child.wait().unwrap().code().unwrap()
    }

    /// The device's number, as `stat -c %r` prints it.
    pub fn device(&self) -> u64 {
        nix::sys::stat::fstat(&self.slave).unwrap().st_rdev
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
