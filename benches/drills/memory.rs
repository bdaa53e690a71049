//! The peak memory of a command and all that it starts.
//!
//! `getrusage` gives only the largest single process, which would hide a worker. So the tree is sampled in `/proc`,
//! in runs that are not timed.

use std::collections::HashMap;
use std::fs;
use std::process::{Command, Stdio};

use crate::Result;

const RUNS: usize = 15;

/// Greatest sums over processes alive together, in bytes. Zero where nothing was seen.
#[derive(Default)]
pub struct Peak {
    /// The proportional sizes of the tool's own processes, in which a page that they share counts once.
    pub own_proportional: u64,
    /// The peak resident sizes of the tool's own processes.
    pub own: u64,
    /// The same, with the shells and every other program.
    pub all: u64,
}

struct Sighting {
    pid: u32,
    name: String,
    peak: u64,
    /// Read only for the tool's own processes.
    proportional: u64,
}

/// The median run's peaks. `own` names the tool's processes. A `wrapped` command's first process is left out.
pub fn peak(command: &mut Command, own: &[&str], wrapped: bool) -> Result<Peak> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let runs: Vec<Peak> = (0..RUNS).map(|_| watch(command, own, wrapped)).collect::<Result<_>>()?;
    let median = |figure: fn(&Peak) -> u64| {
        let mut figures: Vec<u64> = runs.iter().map(figure).collect();
        *figures.select_nth_unstable(RUNS / 2).1
    };
    Ok(Peak {
        // Only root may read a worker's map, and a sum without the worker would mislead.
        own_proportional: if is_root() { median(|run| run.own_proportional) } else { 0 },
        own: median(|run| run.own),
        all: median(|run| run.all),
    })
}

/// The peaks of one run, for a command that takes long.
pub fn once(command: &mut Command) -> Result<Peak> {
    watch(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()), &[], false)
}

fn watch(command: &mut Command, own: &[&str], wrapped: bool) -> Result<Peak> {
    let mut child = command.spawn()?;
    let mut samples: Vec<Vec<Sighting>> = Vec::new();
    while child.try_wait()?.is_none() {
        let pids = tree(child.id()).into_iter().skip(wrapped.into());
        samples.push(pids.filter_map(|pid| sight(pid, own)).collect());
    }
    // Until its `exec`, a new process shows its parent's memory a second time.
    let last_name: HashMap<u32, &str> =
        samples.iter().flatten().map(|seen| (seen.pid, seen.name.as_str())).collect();
    let mut peak = Peak::default();
    for sample in &samples {
        let settled = sample.iter().filter(|seen| last_name[&seen.pid] == seen.name);
        let tools = settled.clone().filter(|seen| own.contains(&seen.name.as_str()));
        let proportional = tools.clone().map(|seen| seen.proportional).sum();
        peak.own_proportional = peak.own_proportional.max(proportional);
        peak.own = peak.own.max(tools.map(|seen| seen.peak).sum());
        peak.all = peak.all.max(settled.map(|seen| seen.peak).sum());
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

fn sight(pid: u32, own: &[&str]) -> Option<Sighting> {
    let read = |file| fs::read_to_string(format!("/proc/{pid}/{file}")).ok();
    let status = read("status")?;
    let name = field(&status, "Name:")?;
    let rollup = own.contains(&name).then(|| read("smaps_rollup")).flatten();
    let proportional = rollup.and_then(|rollup| bytes(&rollup, "Pss:")).unwrap_or(0);
    Some(Sighting { pid, name: name.into(), peak: bytes(&status, "VmHWM:")?, proportional })
}

fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim)
}

fn bytes(text: &str, key: &str) -> Option<u64> {
    Some(field(text, key)?.strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

fn is_root() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    field(&status, "Uid:").is_some_and(|ids| ids.starts_with("0\t"))
}
