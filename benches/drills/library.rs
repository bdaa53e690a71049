//! One drill through the library on a warm worker, beside bash alone with fakes written in sh.

use stepdrill::{Drill, Error, Fault, Sandbox, Trace};

use crate::Result;
use crate::contender::{Contender, expect};
use crate::race::{race, skip};
use crate::retry::{ATTEMPTS, Retry, STEP, TAKES};

/// A worker cleans up after it has answered, and only the next drill in a row waits for that.
const BATCH: u32 = 10;

pub fn run() -> Result<()> {
    let retry = &Retry::prepare()?;
    let mut contenders = Vec::new();
    for level in [Sandbox::Full, Sandbox::Basic] {
        let name = format!("library, {level}");
        let drill = move || {
            Drill::open(&retry.workflow)?.step(STEP).fail("curl", Fault::Hang).sandbox(level).run()
        };
        match drill() {
            Err(Error::Sandbox(reason)) => skip(&name, &reason),
            _ => contenders.push(Contender::new(&name, move || Ok(drill()?), check)),
        }
    }
    contenders.push(Contender::new(
        "bash -e with sh fakes",
        || Ok(retry.among_fakes("/bin/bash").arg("-e").arg(&retry.script).output()?),
        |output| expect(output, 1, &ATTEMPTS),
    ));
    race(&contenders, BATCH)
}

fn check(trace: &Trace) -> Result<()> {
    trace.assert().try_makes_advertised_attempts()?.try_failure()?.try_takes(TAKES)?;
    Ok(())
}
