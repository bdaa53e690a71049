//! Keeps a short job on one core. Its processes and the worker take turns, and waking another core for each turn
//! makes a drill a third slower.

use std::time::{Duration, Instant};

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use nix::unistd::{Pid, getpid};

use super::tree;

/// A job that runs for longer gets every core back, in case another has settled on the same one.
const SHORT_JOB: Duration = Duration::from_millis(500);

/// A new child may otherwise wait on its parent's core while another is idle.
pub fn move_to_another_core(child: Pid) {
    let (Ok(allowed), Ok(current)) = (sched_getaffinity(child), sched_getcpu()) else { return };
    let mut others = allowed;
    let _ = others.unset(current).and_then(|()| sched_setaffinity(child, &others));
    let _ = sched_setaffinity(child, &allowed);
}

/// Speed is all that depends on it, so a refusal is ignored.
pub struct Pinning {
    threads: Vec<Pid>,
    allowed: CpuSet,
    since: Instant,
}

impl Pinning {
    pub fn to_current_core(spawner: Pid) -> Option<Self> {
        let threads: Vec<_> = [getpid(), spawner].into_iter().chain(tree::apart()).collect();
        let allowed = sched_getaffinity(threads[0]).ok()?;
        let mut one = CpuSet::new();
        one.set(sched_getcpu().ok()?).ok()?;
        threads.iter().for_each(|&thread| _ = sched_setaffinity(thread, &one));
        Some(Self { threads, allowed, since: Instant::now() })
    }

    pub fn is_overdue(&self) -> bool {
        self.since.elapsed() > SHORT_JOB
    }

    /// Ends it while the job goes on.
    pub fn release_scripts(mut self) {
        self.threads.extend(tree::descendants(getpid()));
    }
}

impl Drop for Pinning {
    fn drop(&mut self) {
        self.threads.iter().for_each(|&pid| _ = sched_setaffinity(pid, &self.allowed));
    }
}
