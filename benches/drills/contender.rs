//! One way of doing a subject's work, with the check that it really did it.

use std::ffi::OsStr;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use crate::Result;

/// The `PATH` of every contender. A longer one would slow each search for a program.
pub const PATH: &str = "/usr/bin:/bin";

pub struct Contender<'a> {
    pub name: String,
    /// Does the work once and gives the time taken. Fails if the result is wrong.
    pub run: Box<dyn Fn() -> Result<Duration> + 'a>,
}

impl<'a> Contender<'a> {
    /// Times `work`, and checks its result once the clock has stopped.
    pub fn new<T>(
        name: &str,
        work: impl Fn() -> Result<T> + 'a,
        check: impl Fn(&T) -> Result<()> + 'a,
    ) -> Self {
        let run = move || {
            let start = Instant::now();
            let result = work()?;
            let time = start.elapsed();
            check(&result).map(|()| time)
        };
        Self { name: name.into(), run: Box::new(run) }
    }
}

/// A command without cargo's environment, whose library path slows the start of every program.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", PATH);
    command
}

/// Fails unless a process exited with `status` and printed each of `texts`.
pub fn expect(output: &Output, status: i32, texts: &[&str]) -> Result<()> {
    let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    if output.status.code() == Some(status) && texts.iter().all(|text| printed.contains(text)) {
        return Ok(());
    }
    Err(format!("expected status {status} and {texts:?}, got {}: {printed}", output.status).into())
}
