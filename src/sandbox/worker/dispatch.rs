//! Answers each kind of question that a script's processes can ask.

use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::stat::{SFlag, stat};
use nix::unistd::{Pid, getpid};

use super::agenda::Turn;
use super::job::Job;
use super::launch::Running;
use super::notify::{Answer, Caller, Question};
use super::programs::{Image, ImageId};
use super::{filter, tree, wire};
use crate::fakes::base_name;
use crate::sandbox::RUN_START_EPOCH;
use crate::trace::{EarlyExit, ExitCause, Limit};

const MAX_PROCESSES: u32 = 512;
/// Processes are counted once in so many forks.
const FORKS_PER_COUNT: u32 = 64;
/// A script that reads a standing clock this often is waiting for it. Each further read takes a second.
const READS_BEFORE_WAITING: u32 = 1000;

impl Job<'_> {
    pub fn dispatch(&mut self, question: Question) -> nix::Result<Answer> {
        let answer = match question.call {
            libc::SYS_ioctl => self.on_request(question),
            libc::SYS_write | libc::SYS_writev => self.on_write(question),
            libc::SYS_clone => Ok(self.on_clone(question.args[0])),
            libc::SYS_socket => self.on_socket(),
            call if filter::SIGNALLING.contains(&call) => {
                self.tree.has_signals = true;
                on_signal(question)
            }
            _ => self.on_path_call(question),
        };
        if matches!(answer, Err(Errno::EPERM))
            && question.caller.read(0, &mut [0]) == Err(Errno::EPERM)
        {
            let advice = "this machine does not let a process inspect its children; kernel.yama.ptrace_scope must be 0 or 1";
            self.limit = Some(Limit::Sandbox(advice.into()));
        }
        answer
    }

    fn on_request(&mut self, question: Question) -> nix::Result<Answer> {
        let Question { caller, args: [_, _, request, a, b, c], .. } = question;
        match request {
            wire::EXEC => return self.on_exec(caller, a),
            wire::NEXT => return self.on_next(ImageId(a as u32), question),
            wire::NOW => return Ok(self.on_clock_read(ImageId(a as u32), question)),
            wire::SLEEP_UNTIL => {
                let due =
                    Duration::from_nanos(a).saturating_sub(Duration::from_secs(RUN_START_EPOCH));
                self.spend();
                self.agenda.park(question, Some(due), Turn::Wake);
                return Ok(Answer::Later);
            }
            wire::TIMER => {
                self.agenda.set_timer(
                    caller,
                    b as i32,
                    (a > 0).then(|| self.now.saturating_add(Duration::from_nanos(a))),
                );
            }
            wire::LEAVING => self.on_leaving(caller, a, caller.words(b)?, c),
            wire::LOCATE => {
                let folder = self.files.folder_to_enter(caller, &caller.path(a)?)?;
                write_path(caller, b, folder.as_os_str().as_bytes())?;
            }
            wire::HELLO => self
                .launches
                .values_mut()
                .filter(|l| l.pid == Some(caller.0))
                .for_each(|l| l.shim_loaded = true),
            _ => return Err(Errno::EINVAL),
        }
        Ok(Answer::Value(0))
    }

    /// Counts one call or sleep against the limit.
    pub fn spend(&mut self) {
        self.spent += 1;
        self.last_progress = Instant::now();
        if self.spent > self.limits.calls {
            self.limit = Some(Limit::Calls(self.limits.calls));
        }
    }

    /// Counts a read of the clock. True once its reader has made so many that it must be waiting.
    pub fn is_spinning(&mut self, image: ImageId) -> bool {
        let (reads, last) = self.clock_reads.entry(self.programs.clock_reader(image)).or_default();
        *reads = if *last == self.now { *reads + 1 } else { 1 };
        *last = self.now;
        *reads > READS_BEFORE_WAITING
    }

    fn on_clock_read(&mut self, image: ImageId, question: Question) -> Answer {
        if !self.is_spinning(image) {
            return self.time_of_day();
        }
        let due = self.now + Duration::from_secs(1);
        self.clock_reads.entry(self.programs.clock_reader(image)).or_default().1 = due;
        self.agenda.park(question, Some(due), Turn::Wake);
        Answer::Later
    }

    /// Nanoseconds since 1970.
    pub fn time_of_day(&self) -> Answer {
        let since_epoch = Duration::from_secs(RUN_START_EPOCH).saturating_add(self.now);
        Answer::Value(i64::try_from(since_epoch.as_nanos()).unwrap_or(i64::MAX))
    }

    /// Writes to the log take turns, which keeps its lines in one order from drill to drill.
    fn on_write(&mut self, question: Question) -> nix::Result<Answer> {
        let Question { caller, args: [descriptor, text, length, ..], .. } = question;
        if self.speaker == Some(caller) {
            return Ok(Answer::Proceed);
        }
        let Ok(target) = stat(&caller.link_to(descriptor as i32)) else {
            return Ok(Answer::Proceed);
        };
        let mut streams = self
            .launches
            .values()
            .filter(|running| !running.reported)
            .flat_map(|running| &running.streams);
        if target.st_mode & SFlag::S_IFMT.bits() != SFlag::S_IFIFO.bits()
            || !streams.any(|s| s.inode == target.st_ino)
        {
            return Ok(Answer::Proceed);
        }
        let [text, length] =
            if question.call == libc::SYS_writev { caller.words(text)? } else { [text, length] };
        let mut start = vec![0; length.min(256) as usize];
        caller.read(text, &mut start)?;
        self.agenda.park(question, Some(self.now), Turn::Print(start));
        Ok(Answer::Later)
    }

    fn on_clone(&mut self, flags: u64) -> Answer {
        self.tree.has_threads |= flags & libc::CLONE_THREAD as u64 != 0;
        self.forks += 1;
        if self.forks.is_multiple_of(FORKS_PER_COUNT)
            && tree::descendants(getpid()).len() > MAX_PROCESSES as usize
        {
            self.limit = Some(Limit::Processes(MAX_PROCESSES));
        }
        Answer::Proceed
    }

    fn on_socket(&mut self) -> nix::Result<Answer> {
        let refusal = "opens a network connection itself, which the sandbox refuses and no fake stands in for";
        self.launches
            .values_mut()
            .for_each(|running| running.footprint.was_refused_a_socket = true);
        self.files.noticed.handicap.get_or_insert_with(|| Limit::Sandbox(refusal.into()));
        Err(Errno::EACCES)
    }

    /// The codes are those of bash's `bashjmp.h`.
    fn on_leaving(&mut self, caller: Caller, code: u64, [line, source]: [u64; 2], command: u64) {
        let cause = match code {
            1 => ExitCause::ShellError,
            3 | 6 => ExitCause::Exit,
            4 => ExitCause::Errexit,
            _ => return,
        };
        let text =
            |at| self.files.plain(&String::from_utf8_lossy(&caller.string(at).unwrap_or_default()));
        let (line, source, command) = (line as u32, text(source), text(command));
        if let Some(Image { launch, script: Some(script), .. }) = self.programs.started_by(caller)
            && let Some(Running { footprint, .. }) = self.launches.get_mut(launch)
        {
            // It leaves each sourced file and an exit trap in turn, but the first departure is the cause.
            if self.last_to_leave.replace(caller) == Some(caller) {
                return;
            }
            let is_sourced = source.contains(['/', '.']) && base_name(&source) != base_name(script);
            let file = if is_sourced { self.files.sourced_name(&source) } else { script.clone() };
            footprint.script_exits.retain(|(known, _)| *known != file);
            return footprint
                .script_exits
                .push((file, EarlyExit { cause, line: Some(line), command }));
        }
        let Some(running) =
            self.launches.values_mut().find(|running| running.pid == Some(caller.0))
        else {
            self.subshell_exit = (cause != ExitCause::ShellError).then_some((line, command));
            return;
        };
        // When a subshell fails, the shell around it still has an earlier command in mind.
        let is_same_place =
            |(inner, _): &(u32, String)| *inner == line && cause == ExitCause::Errexit;
        let command =
            self.subshell_exit.take().filter(is_same_place).map_or(command, |(_, inner)| inner);
        if self.files.is_sourced(&source, &running.launch.argv) {
            let file = self.files.sourced_name(&source);
            let exit = EarlyExit { cause, line: Some(line), command };
            running.early_exit.get_or_insert(EarlyExit { line: None, ..exit.clone() });
            return running.footprint.script_exits.push((file, exit));
        }
        let site = running.sites.iter().find(|site| (site.lines.0..=site.lines.1).contains(&line));
        let line = running.file_line(site.map_or(line, |site| site.lines.0));
        // An exit trap may leave again, but the first departure is the cause.
        running.early_exit.get_or_insert(EarlyExit { cause, line, command });
    }
}

/// To a script, the machine has no processes but its own.
fn on_signal(question: Question) -> nix::Result<Answer> {
    let is_own = match question.args[0] as i32 {
        0 => question.call == libc::SYS_kill,
        pid @ 1.. => tree::owns(Pid::from_raw(pid)),
        -1 => false,
        group => tree::owns_group(Pid::from_raw(group.wrapping_neg())),
    };
    if is_own { Ok(Answer::Proceed) } else { Err(Errno::ESRCH) }
}

/// Puts a C string in a buffer of `PATH_MAX` bytes.
pub fn write_path(caller: Caller, address: u64, path: &[u8]) -> nix::Result<()> {
    if path.len() >= wire::PATH_MAX {
        Err(Errno::ENAMETOOLONG)
    } else {
        caller.write(address, &[path, &[0]].concat())
    }
}
