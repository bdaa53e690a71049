//! One launched process: its pipes, and the record of what it and its descendants did.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::time::Duration;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::stat::fstat;
use nix::unistd::{Pid, pipe2};

use crate::sandbox::{CallSite, End, Launch, RawLine};
use crate::trace::{Call, EarlyExit, Footprint, Sleep};

/// How long the runner waits for children to let go of the pipes.
pub const PIPE_GRACE: Duration = Duration::from_secs(5);
/// What a line counts for at least, so that a flood of short lines ends as soon as one of long lines.
const LINE_WEIGHT: usize = 32;

/// The worker's end of stdout or stderr.
pub struct Stream {
    /// `None` once every writer has closed it.
    pub pipe: Option<File>,
    pub inode: u64,
    partial: Vec<u8>,
    after_carriage_return: bool,
}

impl Stream {
    /// The stream and the end to write to.
    pub fn open() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = pipe2(OFlag::O_CLOEXEC)?;
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let inode = fstat(&reader)?.st_ino;
        Ok((
            Self {
                pipe: Some(reader.into()),
                inode,
                partial: Vec::new(),
                after_carriage_return: false,
            },
            writer,
        ))
    }

    /// The lines that one read completes. A lone CR ends a line too.
    fn read_lines(&mut self, buffer: &mut [u8]) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        match self.pipe.as_mut().map(|pipe| pipe.read(buffer)) {
            Some(Ok(0)) => self.pipe = None,
            Some(Ok(count)) => {
                for &byte in &buffer[..count] {
                    match byte {
                        b'\n' if self.after_carriage_return => {}
                        b'\n' | b'\r' => lines.push(std::mem::take(&mut self.partial)),
                        _ => self.partial.push(byte),
                    }
                    self.after_carriage_return = byte == b'\r';
                }
            }
            _ => {}
        }
        lines
    }
}

#[derive(Default)]
pub struct Running {
    pub launch: Launch,
    pub sites: Vec<CallSite>,
    pub pid: Option<Pid>,
    /// Stdout and stderr, once it has started.
    pub streams: Vec<Stream>,
    /// How and when it ended.
    pub end: Option<(End, Duration)>,
    /// Whether the session has been told that it exited.
    pub announced: bool,
    /// Whether it has been reported. Its children's output is then thrown away.
    pub reported: bool,
    /// Whether the shim is known to be loaded, or not to be needed.
    pub shim_loaded: bool,
    pub log: Vec<RawLine>,
    pub calls: Vec<Call>,
    pub sleeps: Vec<Sleep>,
    pub early_exit: Option<EarlyExit>,
    pub footprint: Footprint,
    /// What the sandbox could not give it. This matters only if it then fails.
    pub handicap: Option<crate::trace::Limit>,
    events: u32,
    logged: usize,
}

impl Running {
    pub fn new(launch: Launch) -> Self {
        Self { launch, ..Self::default() }
    }

    pub fn next_order(&mut self) -> u32 {
        self.events += 1;
        self.events
    }

    pub fn has_open_pipes(&self) -> bool {
        self.streams.iter().any(|stream| stream.pipe.is_some())
    }

    /// The line of the workflow file that holds a line of the script.
    pub fn file_line(&self, script_line: u32) -> Option<u32> {
        self.launch
            .lines
            .get((script_line as usize).checked_sub(1)?)
            .or(self.launch.lines.last())
            .copied()
    }

    /// Reads once from a stream. Gives the size of the log so far.
    pub fn drain(&mut self, stream: usize, buffer: &mut [u8], now: Duration) -> u64 {
        let lines = self.streams[stream].read_lines(buffer);
        if self.reported {
            self.streams[stream].partial.clear();
            return 0;
        }
        lines.iter().for_each(|line| self.record(line, stream, now));
        (self.logged + self.streams[stream].partial.len()) as u64
    }

    /// Logs what was printed without a final newline.
    pub fn flush(&mut self, now: Duration) {
        for stream in 0..self.streams.len() {
            let line = std::mem::take(&mut self.streams[stream].partial);
            if !line.is_empty() {
                self.record(&line, stream, now);
            }
        }
    }

    fn record(&mut self, line: &[u8], stream: usize, at: Duration) {
        self.logged += line.len().max(LINE_WEIGHT);
        let order = self.next_order();
        self.log.push(RawLine {
            text: String::from_utf8_lossy(line).into_owned(),
            at,
            stderr: stream == 1,
            order,
        });
    }
}
