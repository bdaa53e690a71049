//! The peak memory of a command and all that it starts.
//!
//! `getrusage` gives only the largest single process, which would hide a worker. So the tree is sampled in `/proc`,
//! in runs that are not timed.

use std::collections::HashMap;
use std::fs;
use std::process::{Command, Stdio};

use crate::Result;

const RUNS: usize = 15;

/// The greatest sum, over processes alive together, of their peak resident sizes in bytes.
#[derive(Default)]
pub struct Peak {
    /// Of the tool's own processes.
    pub own: u64,
    /// Of those, the shells and every other program.
    pub all: u64,
}

struct Sighting {
    pid: u32,
    name: String,
    peak: u64,
}

/// `own` names the tool's processes. A `wrapped` command's first process is not the tool's, and is left out.
pub fn peak(command: &mut Command, own: &[&str], wrapped: bool) -> Result<Peak> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut peak = Peak::default();
    for _ in 0..RUNS {
        let mut child = command.spawn()?;
        let mut samples: Vec<Vec<Sighting>> = Vec::new();
        while child.try_wait()?.is_none() {
            let pids = tree(child.id()).into_iter().skip(wrapped.into());
            samples.push(pids.filter_map(sight).collect());
        }
        // Until its `exec`, a new process shows its parent's memory a second time.
        let last_name: HashMap<u32, &str> =
            samples.iter().flatten().map(|seen| (seen.pid, seen.name.as_str())).collect();
        for sample in &samples {
            let settled = sample.iter().filter(|seen| last_name[&seen.pid] == seen.name);
            let tools = settled.clone().filter(|seen| own.contains(&seen.name.as_str()));
            peak.own = peak.own.max(tools.map(|seen| seen.peak).sum());
            peak.all = peak.all.max(settled.map(|seen| seen.peak).sum());
        }
    }
    Ok(peak)
}

/// A process, and then its descendants.
fn tree(pid: u32) -> Vec<u32> {
    let mut found = vec![pid];
    for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        found.extend(children.split_whitespace().flat_map(str::parse).flat_map(tree));
    }
    found
}

fn sight(pid: u32) -> Option<Sighting> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let field = |key| status.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
    let kibibytes: u64 = field("VmHWM:")?.strip_suffix(" kB")?.parse().ok()?;
    Some(Sighting { pid, name: field("Name:")?.into(), peak: kibibytes << 10 })
}
