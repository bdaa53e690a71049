//! Where there is no worker: the crate builds, and a drill says what to do.

use std::io::{self, PipeReader, PipeWriter};

pub enum Process {}

impl Process {
    pub fn start(_: PipeReader, _: PipeWriter) -> io::Result<Self> {
        Err(io::Error::other(
            "drills need Linux with glibc, on x86-64 or AArch64; use a Linux VM or container",
        ))
    }

    pub fn is_alive(&self) -> bool {
        match *self {}
    }

    pub fn wait(&self) {}

    pub fn on_exit(_: fn()) {}
}
