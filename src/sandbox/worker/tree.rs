//! The job's processes, as `/proc` shows them, and whether all of them are provably blocked.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use libc::c_long;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgid, getpid};

use super::notify::Question;
use super::wire;

/// Files of more tasks than this are not kept open.
const MAX_WATCHED: usize = 128;

/// The standby shell, which is the worker's child but belongs to no job. Zero if there is none.
static APART: AtomicI32 = AtomicI32::new(0);

pub fn set_apart(standby: Pid) {
    APART.store(standby.as_raw(), Relaxed);
}

pub fn apart() -> Option<Pid> {
    Some(APART.load(Relaxed)).filter(|&pid| pid != 0).map(Pid::from_raw)
}

pub struct Tree {
    /// The lists of children of the worker's threads: orphans, and the steps.
    own_children: Vec<File>,
    watched: HashMap<Pid, Task>,
    /// Whether any process has started a thread. Until then none needs a look at its `task` folder.
    pub has_threads: bool,
    /// Whether any has been sent a signal. Until then only the worker or a child can wake one that awaits its turn.
    pub has_signals: bool,
}

/// One thread's files.
struct Task {
    stat: File,
    syscall: File,
    schedstat: Option<File>,
    children: File,
}

impl Task {
    fn open(thread: Pid) -> Option<Self> {
        let open = |name| open_in_task(thread, name);
        Some(Self {
            stat: open("stat")?,
            syscall: open("syscall")?,
            children: open("children")?,
            schedstat: open("schedstat"),
        })
    }

    fn is_asleep(&self) -> bool {
        reread(&self.syscall).is_some_and(|call| !call.starts_with("running"))
    }

    /// Changes whenever the thread runs.
    fn run_counters(&self) -> Option<String> {
        self.schedstat.as_ref().and_then(reread)
    }
}

fn open_in_task(thread: Pid, name: &str) -> Option<File> {
    File::open(format!("/proc/{thread}/task/{thread}/{name}")).ok()
}

fn reread(file: &File) -> Option<String> {
    let mut buffer = [0; 8192];
    let count = file.read_at(&mut buffer, 0).ok()?;
    Some(String::from_utf8_lossy(&buffer[..count]).into_owned())
}

fn pids(list: &str) -> impl Iterator<Item = Pid> {
    let all = list.split_whitespace().filter_map(|pid| pid.parse().ok()).map(Pid::from_raw);
    all.filter(|&pid| apart() != Some(pid))
}

/// The state letter and the parent.
fn status(pid: Pid) -> Option<(char, Pid)> {
    status_in(&File::open(format!("/proc/{pid}/stat")).ok()?)
}

fn status_in(stat: &File) -> Option<(char, Pid)> {
    let stat = reread(stat)?;
    let (state, rest) = stat.rsplit_once(") ")?.1.split_once(' ')?;
    Some((state.chars().next()?, pids(rest).next()?))
}

fn threads(process: Pid) -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    entries.filter_map(|entry| pids(entry.file_name().to_str()?).next())
}

/// The processes below `top`, parents first.
pub fn descendants(top: Pid) -> Vec<Pid> {
    let mut found = vec![top];
    let mut visited = 0;
    while let Some(&process) = found.get(visited) {
        for thread in threads(process) {
            found.extend(pids(
                &fs::read_to_string(format!("/proc/{process}/task/{thread}/children"))
                    .unwrap_or_default(),
            ));
        }
        visited += 1;
    }
    found.split_off(1)
}

/// Whether a script started this process.
pub fn owns(pid: Pid) -> bool {
    let worker = getpid();
    apart() != Some(pid)
        && std::iter::successors(status(pid), |&(_, parent)| status(parent))
            .any(|(_, parent)| parent == worker)
}

/// A group lies within one session, and no script shares a session with anything else.
pub fn owns_group(group: Pid) -> bool {
    descendants(getpid()).into_iter().any(|pid| getpgid(Some(pid)) == Ok(group))
}

/// A child that has ended, with its exit status.
pub fn reap_one() -> Option<(Pid, i32)> {
    let (pid, status) = match waitpid(None, Some(WaitPidFlag::WNOHANG | WaitPidFlag::__WALL)) {
        Ok(WaitStatus::Exited(pid, status)) => (pid, status),
        Ok(WaitStatus::Signaled(pid, signal, _)) => (pid, 128 + signal as i32),
        _ => return None,
    };
    // Its number may now go to a script.
    let _ = APART.compare_exchange(pid.as_raw(), 0, Relaxed, Relaxed);
    Some((pid, status))
}

/// Kills and reaps every process of the job.
pub fn kill_all() {
    // Orphans go to the worker, so while any is alive, one is its child.
    while let left @ [_, ..] = &descendants(getpid())[..] {
        left.iter().for_each(|&pid| _ = kill(pid, Signal::SIGKILL));
        std::thread::yield_now();
        while reap_one().is_some() {}
    }
}

/// Whether the thread sleeps in a system call that only another process, or the worker, can end. `None` if it is dead.
fn is_blocked(task: &Task) -> Option<bool> {
    // One that waits for the disk, or is half-way through being killed, still shows its last call.
    match status_in(&task.stat)?.0 {
        'S' => {}
        'Z' | 'X' => return None,
        state => return Some(state == 'T'),
    }
    let line = reread(&task.syscall)?;
    let mut fields = line.split_whitespace();
    let Some(Ok(call)) = fields.next().map(str::parse::<c_long>) else { return Some(false) };
    let args: Vec<u64> = fields
        .filter_map(|field| u64::from_str_radix(field.trim_start_matches("0x"), 16).ok())
        .collect();
    let is_null = |index: usize| args.get(index) == Some(&0);
    let is_negative = |index: usize| args.get(index).is_some_and(|&timeout| (timeout as i32) < 0);
    Some(match call {
        libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend | libc::SYS_flock => true,
        libc::SYS_ioctl => args.get(1) == Some(&wire::MAGIC.into()),
        libc::SYS_read
        | libc::SYS_readv
        | libc::SYS_write
        | libc::SYS_writev
        | libc::SYS_openat => true,
        libc::SYS_splice | libc::SYS_fcntl | libc::SYS_recvfrom | libc::SYS_recvmsg => true,
        libc::SYS_ppoll | libc::SYS_rt_sigtimedwait => is_null(2),
        libc::SYS_futex => is_null(3),
        libc::SYS_pselect6 => is_null(4),
        libc::SYS_epoll_pwait => is_negative(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_pause => true,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => is_negative(2),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_select => is_null(4),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => is_negative(3),
        _ => false,
    })
}

fn is_childless(process: Pid, task: Option<&Task>) -> bool {
    let children = match task {
        Some(task) => reread(&task.children),
        None => open_in_task(process, "children").as_ref().and_then(reread),
    };
    children.is_some_and(|list| list.is_empty())
}

impl Tree {
    pub fn new(spawner: Pid) -> std::io::Result<Self> {
        let worker = getpid();
        let lists = [worker, spawner]
            .map(|thread| File::open(format!("/proc/{worker}/task/{thread}/children")));
        let own_children = lists.into_iter().collect::<Result<_, _>>()?;
        Ok(Self { own_children, watched: HashMap::new(), has_threads: false, has_signals: false })
    }

    fn top_level(&self) -> Vec<Pid> {
        self.own_children
            .iter()
            .filter_map(reread)
            .flat_map(|list| pids(&list).collect::<Vec<_>>())
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.top_level().is_empty()
    }

    /// Whether there was a moment at which every process was blocked.
    ///
    /// Each is seen blocked twice with its run counters unchanged, so all were blocked between the two passes.
    pub fn is_still(&mut self, awaited_turn: impl Fn(Pid) -> Option<Question>) -> bool {
        let top_level = self.top_level();
        let mut previous = std::mem::take(&mut self.watched);
        let mut seen = Vec::new();
        let mut processes = top_level.clone();
        let mut still = true;
        while still && let Some(process) = processes.pop() {
            let is_undisturbed = !self.has_threads && !self.has_signals;
            if is_undisturbed
                && let Some(question) = awaited_turn(process)
                // Asked again, since it may have woken to reap its last child in between.
                && (question.is_from_leaf() || is_childless(process, previous.get(&process)) && awaited_turn(process).is_some())
            {
                self.watched.extend(previous.remove_entry(&process));
                continue;
            }
            let threads: Vec<Pid> =
                if self.has_threads { threads(process).collect() } else { vec![process] };
            still = !threads.is_empty();
            for thread in threads {
                let task = previous.remove(&thread).or_else(|| Task::open(thread));
                let counters = task.as_ref().and_then(Task::run_counters);
                match task.and_then(|task| Some((is_blocked(&task)?, task))) {
                    Some((blocked, task)) => {
                        still &= blocked;
                        processes.extend(pids(&reread(&task.children).unwrap_or_default()));
                        seen.push((thread, counters, (seen.len() < MAX_WATCHED).then_some(task)));
                    }
                    None => still &= matches!(status(thread), Some(('Z', _))),
                }
            }
        }
        // A process becomes a zombie and wakes its parent under the lock that a list of children takes. So after this
        // read, a parent that is going to react to one of the zombies seen has been woken.
        still = still && self.top_level() == top_level;
        for (thread, counters, task) in seen {
            let Some(task) = task.or_else(|| Task::open(thread)) else { return false };
            still = still && task.is_asleep() && task.run_counters() == counters;
            if self.watched.len() < MAX_WATCHED {
                self.watched.insert(thread, task);
            }
        }
        still
    }
}
